#pragma once

#include <functional>

#include "ir/base/limits.h"
#include "ir/build/builder.h"
#include "ir/graph.h"

namespace graphferry::evaluator {

struct Options {
  /// Going past a limit is an `Unsupported` error. The trips of all loops count together.
  int64_t most_loop_trips = ir::limits::kLoopTrips;
  int64_t most_tensor_bytes = ir::limits::kTensorBytes;
  /// Sees each tensor that a node of the graph's own body computes, in order, and may replace it.
  std::function<void(const ir::Node&, ir::Value, ir::Tensor&)> observe = {};
};

/// Runs a graph on the CPU. Each result is also held against the type that was inferred for it.
ir::Tensors evaluate(const ir::Graph& graph, const ir::Tensors& inputs,
                     const Options& options = {});

/// Runs one operator that has no regions and takes no sequence. Its attributes must be complete.
ir::Tensors evaluate(ir::Op op, const ir::Attributes& attributes, const ir::Tensors& inputs,
                     const Options& options = {});

/// Constant folding by this evaluator, for operands of up to `limit` elements.
ir::Folding folding(int64_t limit = ir::Folding::kSmall);

}  // namespace graphferry::evaluator
