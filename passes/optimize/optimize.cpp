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

/// Skips a pass unless the graph has one of the operators that it starts from.
Pass only_with(std::vector<Op> ops, const Pass& pass) {
  return {pass.name, [ops = std::move(ops), run = pass.run](Graph& graph) {
            bool is_needed = false;
            for_each_node(graph.body,
                          [&](const Node& node) { is_needed |= contains(ops, node.op); });
            if (is_needed) run(graph);
          }};
}

}  // namespace

Pipeline optimization_passes(const Folding& folding, Use use) {
  const auto merge =
      use == Use::Training ? eliminate_common_nodes : eliminate_common_subexpressions;
  return {
      rebuilding_pass("simplify", simplify, folding),
      {"cse", merge},
      rebuilding_pass("fuse-functions", fuse_functions, folding),
      {"reduce-transposes", [=](Graph& graph) { reduce_transposes(graph, folding, merge); }},
      only_with({Op::Conv, Op::ConvTranspose, Op::MatMul},
                {"fuse-linear", [=](Graph& graph) { graph = fuse_linear(graph, folding, use); }}),
  };
}

}  // namespace graphferry::passes
