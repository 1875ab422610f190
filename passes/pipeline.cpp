#include "passes/pipeline.h"

namespace graphferry::passes {

Pass rebuilding_pass(std::string name, Graph (*rebuild)(const Graph&, const Folding&),
                     const Folding& folding) {
  return {std::move(name), [=](Graph& graph) { graph = rebuild(graph, folding); }};
}

bool run(const Pipeline& pipeline, Graph& graph, const PassObserver& observer) {
  for (const Pass& pass : pipeline) {
    pass.run(graph);
    if (observer && !observer(pass, graph)) return false;
  }
  return true;
}

}  // namespace graphferry::passes
