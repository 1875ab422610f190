#include "passes/pipeline.h"

namespace graphferry::passes {

Pass rebuilding_pass(std::string name, Graph (*rebuild)(const Graph&, const Folding&),
                     const Folding& folding) {
  return {std::move(name), [=](Graph& graph) { graph = rebuild(graph, folding); }};
}

Pass only_with(std::vector<Op> ops, const Pass& pass) {
  return {pass.name, [ops = std::move(ops), run = pass.run](Graph& graph) {
            bool is_needed = false;
            for_each_node(graph.body,
                          [&](const Node& node) { is_needed |= contains(ops, node.op); });
            if (is_needed) run(graph);
          }};
}

bool run(const Pipeline& pipeline, Graph& graph, const PassObserver& observer) {
  for (const Pass& pass : pipeline) {
    pass.run(graph);
    if (observer && !observer(pass, graph)) return false;
  }
  return true;
}

}  // namespace graphferry::passes
