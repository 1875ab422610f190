#include "passes/optimize/optimize.h"

#include "passes/layout/transposes.h"

namespace graphferry::passes {
namespace {

/// Sinks transposes only if fewer are left afterwards, because moving one past a value with several
/// users duplicates it.
void reduce_transposes(Graph& graph, const Folding& folding, void (*merge)(Graph&)) {
  const int64_t before = count_nodes(graph, Op::Transpose);
  if (before < 2) return;
  Graph moved = cancel_transposes(graph, folding);
  merge(moved);
  if (count_nodes(moved, Op::Transpose) < before) graph = simplify(moved, folding);
}

}  // namespace

Pipeline optimization_passes(const Folding& folding, Use use) {
  const auto merge =
      use == Use::Training ? eliminate_common_nodes : eliminate_common_subexpressions;
  return {
      rebuilding_pass("simplify", simplify, folding),
      {"cse", merge},
      {"fuse-functions", [=](Graph& graph) { fuse_functions(graph, folding); }},
      {"reduce-transposes", [=](Graph& graph) { reduce_transposes(graph, folding, merge); }},
      only_with({Op::Conv, Op::ConvTranspose, Op::MatMul},
                {"fuse-linear", [=](Graph& graph) { graph = fuse_linear(graph, folding, use); }}),
  };
}

}  // namespace graphferry::passes
