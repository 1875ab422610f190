#pragma once

#include <optional>

#include "ir/base/staged_file.h"
#include "ir/build/builder.h"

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
};

struct Written {
  int64_t opset;
  int64_t node_count;
  ir::Strings warnings;
};

Written write(const ir::Graph& graph, const Options& options, ir::StagedFile& file);

}  // namespace graphferry::backends::onnx
