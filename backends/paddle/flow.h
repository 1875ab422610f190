#pragma once

#include <vector>

#include "ir/graph.h"

namespace graphferry::backends::paddle {

/// Use-def analysis: the producer and users of each value. Changing the graph invalidates it.
class Flow {
 public:
  explicit Flow(const ir::Graph& graph);

  /// Returns the node that computes the value, or null for a constant or an argument.
  const ir::Node* producer(ir::Value value) const { return values_[value.id()].producer; }
  int64_t use_count(ir::Value value) const { return values_[value.id()].uses; }
  /// The node that takes the value as an operand, if that is its only use.
  const ir::Node* only_user(ir::Value value) const {
    return use_count(value) == 1 ? values_[value.id()].user : nullptr;
  }
  /// Whether no element of an integer tensor can be negative, overflow aside.
  bool is_nonnegative(ir::Value value) const;

 private:
  struct Entry {
    const ir::Node* producer = nullptr;
    const ir::Node* user = nullptr;
    int64_t uses = 0;
    bool is_nonnegative = false;
  };

  void note(const ir::Node& node);
  bool is_output_nonnegative(const ir::Node& node, size_t output) const;

  std::vector<Entry> values_;
};

}  // namespace graphferry::backends::paddle
