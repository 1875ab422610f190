#pragma once

#include <optional>

#include "ir/build/builder.h"
#include "support/os/staged_file.h"

namespace graphferry::backends::onnx {

inline constexpr int64_t kLowestOpset = 7;
inline constexpr int64_t kDefaultOpset = 17;
inline constexpr int64_t kHighestOpset = 21;

struct Options {
  /// The opset to write. If unset, the default opset is used, or the lowest newer one that works.
  std::optional<int64_t> opset;
  ir::Folding folding;
  std::string producer_version;
  /// Runs CSE after the decompositions, and fuses MatMul and bias into Gemm.
  bool optimize = false;
  /// Allows a newer opset than `opset` if the model needs one.
  bool raises_opset = false;
  /// Protobuf's size limit. A larger model stores its weights in a `DataFile`.
  int64_t max_file_bytes = INT32_MAX;
};

/// The file for external data. It is opened only if the model needs it.
struct DataFile {
  /// The file name that the model refers to, relative to the model's folder.
  std::string name;
  std::function<support::StagedFile&()> open;
};

struct Written {
  int64_t opset;
  int64_t node_count;
  support::Strings warnings;
};

/// Legalizes the graph, encodes it, runs ONNX's checker, and writes the model to `file`.
Written write(const ir::Graph& graph, const Options& options, support::StagedFile& file,
              const DataFile& data = {});

}  // namespace graphferry::backends::onnx
