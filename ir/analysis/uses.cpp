#include "ir/analysis/uses.h"

namespace graphferry::ir {

Uses::Uses(const Graph& graph) : producers_(graph.value_count()), reads_(graph.value_count()) {
  count(graph.body);
}

void Uses::count(const Region& region) {
  for (const Node& node : region.nodes) {
    for (Value input : node.inputs) {
      if (input) ++reads_[input.id()];
    }
    for (const Region& inner : node.regions) count(inner);
    if (!node.outputs.empty()) producers_[node.outputs[0].id()] = &node;
  }
  for (Value result : region.results) ++reads_[result.id()];
}

const Node* Uses::producer_if(Op op, Value value) const {
  const Node* producer = value ? producers_[value.id()] : nullptr;
  return producer != nullptr && producer->op == op ? producer : nullptr;
}

}  // namespace graphferry::ir
