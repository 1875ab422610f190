#include "passes/optimize/optimize.h"

#include "passes/layout/transposes.h"

namespace graphferry::passes {
namespace {

int64_t count_transposes(const Graph& graph) {
  int64_t count = 0;
  for_each_node(graph.body, [&](const Node& node) { count += node.op == Op::Transpose ? 1 : 0; });
  return count;
}

}  // namespace

Graph optimize(const Graph& graph, const Folding& folding) {
  Graph result = simplify(graph, folding);
  eliminate_common_subexpressions(result);
  result = fuse_functions(result, folding);
  // Moving a transpose past a value with several users duplicates it, so the result is kept only if
  // it has fewer transposes.
  if (const int64_t before = count_transposes(result); before > 1) {
    Graph moved = cancel_transposes(result, folding);
    eliminate_common_subexpressions(moved);
    if (count_transposes(moved) < before) result = simplify(moved, folding);
  }
  return fuse_linear(result, folding);
}

}  // namespace graphferry::passes
