#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "passes/pipeline.h"
#include "support/os/staged_file.h"

namespace graphferry::backends::common {

struct Options {
  ir::Folding folding;
  std::string producer_version;
  /// Whether the backend's own passes may fuse and merge operators.
  bool optimize = false;
  /// Whether the user has asked for fp16.
  bool fp16 = false;

  // These apply only to ONNX.

  /// The opset to write. If unset, the default opset is used, or the lowest newer one that works.
  std::optional<int64_t> opset = {};
  /// Allows a newer opset than `opset` if the model needs one.
  bool raises_opset = false;
  /// Protobuf's size limit. A larger model stores its weights in a file of their own.
  int64_t max_file_bytes = INT32_MAX;
  /// The name of a table in mappings/targets/, or "" for the default one.
  std::string runtime = {};
};

struct Files {
  support::StagedFile& graph;
  /// The name of the weights file, relative to the graph's folder.
  std::string weights_name = {};
  /// Opens the weights file. It is called only if the model needs that file.
  std::function<support::StagedFile&()> open_weights = {};
};

struct Written {
  /// A readable name, such as "ONNX opset 17".
  std::string format;
  /// 0 unless the format is ONNX.
  int64_t opset;
  int64_t node_count;
  support::Strings warnings;
  /// The quantization step of each computed tensor that has one, by its name in the file.
  std::map<std::string, float> steps = {};
};

/// Writes one model in one format. driver/staged_model.cpp lists the backends.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Whether users train the written model, so that the optimizer must keep its weights apart.
  virtual bool is_trainable() const { return false; }
  /// Whether the runtimes have fp16 kernels. If not, the backend stores only the weights in fp16.
  virtual bool has_fp16_kernels() const { return true; }
  /// Whether the runtimes compute quantized layers on uint8 tensors.
  virtual bool has_uint8_kernels() const { return true; }
  /// Tells the backend the opset of an ONNX source. Returns whether it writes that opset for the
  /// source's own runtime, so that fused operators can stay as they are.
  virtual bool follow_source(int64_t /*opset*/) { return false; }
  /// Returns the passes that make a graph legal for the format. They refer to this backend.
  virtual passes::Pipeline passes() = 0;
  /// Encodes `legal`, which the passes have made from `source`. It rewrites nothing.
  virtual Written write(const ir::Graph& legal, const ir::Graph& source, const Files& files) = 0;
};

}  // namespace graphferry::backends::common
