#pragma once

#include <functional>

#include "ir/build/builder.h"
#include "ir/graph.h"
#include "support/limits.h"

namespace graphferry::evaluator {

/// What the tuned kernels run on. `Plain` turns them off, which leaves the loops that they are
/// tested against.
enum class Instructions { Plain, Baseline, Avx2, Avx512 };

/// The best that this processor has. It has all those before them too.
Instructions best_instructions();

struct Options {
  /// Going past a limit is an `Unsupported` error. The trips of all loops count together.
  int64_t max_loop_iterations = support::limits::kLoopIterations;
  int64_t max_tensor_bytes = support::limits::kTensorBytes;
  /// Sees each tensor that a node of the graph's own body computes, in order, and may replace it.
  std::function<void(const ir::Node&, ir::Value, ir::Tensor&)> observe = {};
  /// Of all the tensors that the run has computed and still needs.
  int64_t max_live_bytes = support::limits::kTensorBytes;
  /// Of all nodes together: see work.h. A graph may take 64 more for each byte of its constants.
  double max_work = support::limits::kWork;
  Instructions instructions = best_instructions();
  /// 0 means one for each core. Results don't depend on it.
  int threads = 0;
  /// Hears the share of the graph's own nodes that have run.
  std::function<void(double)> progress = {};
};

/// Runs a graph on the CPU. Each result is also held against the type that was inferred for it.
ir::Tensors evaluate(const ir::Graph& graph, const ir::Tensors& inputs,
                     const Options& options = {});

/// Runs one operator that has no regions and takes no sequence. Its attributes must be complete.
ir::Tensors evaluate(ir::Op op, const ir::Attributes& attributes, const ir::Tensors& inputs,
                     const Options& options = {});

/// Constant folding by this evaluator, for operands of up to `limit` elements. Where it can, it
/// defers a large result, which is then computed in pieces as it is written.
ir::Folding folding(int64_t limit = ir::Folding::kSmall);

}  // namespace graphferry::evaluator
