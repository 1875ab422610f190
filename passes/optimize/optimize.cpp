#include "passes/optimize/optimize.h"

#include "passes/layout/transposes.h"

namespace graphferry::passes {
namespace {

/// Sinks transposes only if fewer are left afterwards, because moving one past a value with several
/// users duplicates it.
void reduce_transposes(Graph& graph, const Folding& folding) {
  const int64_t before = count_nodes(graph, Op::Transpose);
  if (before < 2) return;
  Graph moved = cancel_transposes(graph, folding);
  eliminate_common_subexpressions(moved);
  if (count_nodes(moved, Op::Transpose) < before) graph = simplify(moved, folding);
}

}  // namespace

Pipeline optimization_passes(const Folding& folding) {
  return {
      rebuilding_pass("simplify", simplify, folding),
      {"cse", eliminate_common_subexpressions},
      rebuilding_pass("fuse-functions", fuse_functions, folding),
      {"reduce-transposes", [=](Graph& graph) { reduce_transposes(graph, folding); }},
      rebuilding_pass("fuse-linear", fuse_linear, folding),
  };
}

}  // namespace graphferry::passes
