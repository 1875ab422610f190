#pragma once

#include <optional>

#include "ir/build/builder.h"
#include "support/os/staged_file.h"

namespace graphferry::backends::onnx {

inline constexpr int64_t kLowestOpset = 7;
inline constexpr int64_t kDefaultOpset = 17;
inline constexpr int64_t kHighestOpset = 21;

struct Options {
  /// Exactly this opset. Without it: the default, or the lowest above that which the graph needs.
  std::optional<int64_t> opset;
  ir::Folding folding;
  std::string producer_version;
  /// Merges what decompositions compute twice, and biases into their products.
  bool optimize = false;
  /// `opset` is only the lowest to try.
  bool raises_opset = false;
  /// Protobuf's limit. A larger model has its weights in a `DataFile`.
  int64_t max_file_bytes = INT32_MAX;
};

/// Where external data goes, should there be any.
struct DataFile {
  /// What the model calls it, in its own folder.
  std::string name;
  std::function<support::StagedFile&()> open;
};

struct Written {
  int64_t opset;
  int64_t node_count;
  support::Strings warnings;
};

Written write(const ir::Graph& graph, const Options& options, support::StagedFile& file,
              const DataFile& data = {});

}  // namespace graphferry::backends::onnx
