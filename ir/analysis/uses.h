#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Who computes and who reads each value of a graph, which must outlive it unchanged.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// Null unless the value is the first output of that operator.
  const Node* made_by(Op op, Value value) const;
  /// A result of the graph or of a region counts as read.
  bool is_read_once(Value value) const { return reads_[value.id()] == 1; }

 private:
  void count(const Region& region);

  std::vector<const Node*> producers_;
  std::vector<int64_t> reads_;
};

}  // namespace graphferry::ir
