#pragma once

#include <functional>

#include "ir/build/builder.h"
#include "ir/graph.h"
#include "support/limits.h"

namespace graphferry::evaluator {

/// The instruction set for the fast kernels. `Plain` turns them off, so that only the reference
/// kernels run.
enum class Instructions { Plain, Baseline, Avx2, Avx512 };

/// Returns the best instruction set of this CPU, which also supports all earlier ones.
Instructions best_instructions();

struct Options {
  /// Exceeding a limit is an `Unsupported` error. The iterations of all loops count together.
  int64_t max_loop_iterations = support::limits::kLoopIterations;
  int64_t max_tensor_bytes = support::limits::kTensorBytes;
  /// Called in order with each tensor computed in the top-level region. It may replace the tensor.
  std::function<void(const ir::Node&, ir::Value, ir::Tensor&)> observe = {};
  /// The limit on the total size of the computed tensors that are still needed.
  int64_t max_live_bytes = support::limits::kTensorBytes;
  /// The limit on the work units of all nodes together: see work.h. A graph is allowed 64 more for
  /// each byte of its constants.
  double max_work = support::limits::kWork;
  Instructions instructions = best_instructions();
  /// The number of threads, or 0 for one per core. Results don't depend on it.
  int threads = 0;
  /// Called with the fraction of the top-level nodes that have run.
  std::function<void(double)> progress = {};
  /// Like `observe`, for the tensors that are computed within branches and loops.
  std::function<void(const ir::Node&, ir::Value, ir::Tensor&)> observe_nested = {};
  /// Called after a branch or an iteration has run, with its results. `is_taken` is false if it ran
  /// only because of `runs_anyway`. A sequence is an absent tensor.
  std::function<void(const ir::Node&, const ir::Region&, const ir::Tensors&, bool is_taken)>
      observe_region = {};
  /// Whether to run a region that its If or Loop skips. Its results and its errors are dropped.
  std::function<bool(const ir::Region&)> runs_anyway = {};
  /// Called with the operands of an operator that fails.
  std::function<void(const ir::Tensors&)> observe_failure = {};
  /// May return the results of a top-level node, which then doesn't run.
  std::function<std::optional<ir::Tensors>(const ir::Node&)> supply = {};
};

/// Runs a graph on the CPU. Each result is also checked against its inferred type.
ir::Tensors evaluate(const ir::Graph& graph, const ir::Tensors& inputs,
                     const Options& options = {});

/// Runs one operator that has no regions and takes no sequence. Its attributes must be complete.
ir::Tensors evaluate(ir::Op op, const ir::Attributes& attributes, const ir::Tensors& inputs,
                     const Options& options = {});

/// Returns a constant folder that uses this evaluator, for operands of up to `limit` elements.
/// Where possible, a large result is a lazy tensor, which is computed in chunks as it is written.
ir::Folding folding(int64_t limit = ir::Folding::kSmall);

}  // namespace graphferry::evaluator
