#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// The producer and the uses of each value. Being a result of the graph or of a region counts as a
/// use. The graph must outlive the index unchanged.
class UseDef {
 public:
  explicit UseDef(const Graph& graph);

  /// Returns the node that computes the value, or null for a constant or an argument.
  const Node* producer(Value value) const { return entries_[value.id()].producer; }
  int64_t use_count(Value value) const { return entries_[value.id()].use_count; }
  bool has_one_use(Value value) const { return use_count(value) == 1; }
  /// Returns the node that takes the value as an operand if that is its only use, or else null.
  const Node* only_user(Value value) const {
    return has_one_use(value) ? entries_[value.id()].last_user : nullptr;
  }

 private:
  struct Entry {
    const Node* producer = nullptr;
    const Node* last_user = nullptr;
    int64_t use_count = 0;
  };

  void index(const Region& region);

  std::vector<Entry> entries_;
};

}  // namespace graphferry::ir
