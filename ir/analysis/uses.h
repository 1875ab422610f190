#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Records the producer and the use count of each value. The graph must outlive it unchanged.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// Returns the value's producer if that is an `op` and the value is its first output, or else
  /// null.
  const Node* producer_if(Op op, Value value) const;
  /// Whether the value has exactly one use. Being a result of the graph or a region counts as a
  /// use.
  bool is_read_once(Value value) const { return reads_[value.id()] == 1; }

 private:
  void count(const Region& region);

  std::vector<const Node*> producers_;
  std::vector<int64_t> reads_;
};

}  // namespace graphferry::ir
