#include "ir/analysis/use_def.h"

namespace graphferry::ir {

UseDef::UseDef(const Graph& graph) : entries_(graph.value_count()) { index(graph.body); }

void UseDef::index(const Region& region) {
  for (const Node& node : region.nodes) {
    for (Value input : node.inputs) {
      if (!input) continue;
      entries_[input.id()].last_user = &node;
      ++entries_[input.id()].use_count;
    }
    for (const Region& inner : node.regions) index(inner);
    for (Value output : node.outputs) entries_[output.id()].producer = &node;
  }
  for (Value result : region.results) ++entries_[result.id()].use_count;
}

}  // namespace graphferry::ir
