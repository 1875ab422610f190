#pragma once

#include <vector>

#include "ir/graph.h"

namespace graphferry::backends::paddle {

/// Where the values of a graph come from and go to. It is valid while the graph stays as it is.
class Flow {
 public:
  explicit Flow(const ir::Graph& graph) : values_(graph.value_count()) {
    for (ir::Value result : graph.body.results) ++values_[result.id()].uses;
    for_each_node(graph.body, [&](const ir::Node& node) { note(node); });
  }

  /// Null for a constant or an argument.
  const ir::Node* producer(ir::Value value) const { return values_[value.id()].producer; }
  int64_t use_count(ir::Value value) const { return values_[value.id()].uses; }
  /// The node that takes the value as an operand, if that is its only use.
  const ir::Node* only_user(ir::Value value) const {
    return use_count(value) == 1 ? values_[value.id()].user : nullptr;
  }

 private:
  struct Entry {
    const ir::Node* producer = nullptr;
    const ir::Node* user = nullptr;
    int64_t uses = 0;
  };

  void note(const ir::Node& node) {
    for (ir::Value output : node.outputs) values_[output.id()].producer = &node;
    for (ir::Value input : node.inputs) {
      if (!input) continue;
      values_[input.id()].user = &node;
      ++values_[input.id()].uses;
    }
    for (const ir::Region& region : node.regions) {
      for (ir::Value result : region.results) ++values_[result.id()].uses;
    }
  }

  std::vector<Entry> values_;
};

}  // namespace graphferry::backends::paddle
