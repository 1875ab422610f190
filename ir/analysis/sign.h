#pragma once

#include <vector>

#include "ir/graph.h"

namespace graphferry::ir {

/// Finds the integer tensors that have no negative element. It assumes that arithmetic on 32 or 64
/// bits doesn't overflow.
class SignAnalysis {
 public:
  explicit SignAnalysis(const Graph& graph);

  bool is_nonnegative(Value value) const;

 private:
  bool is_output_nonnegative(const Node& node, size_t output) const;

  std::vector<bool> is_nonnegative_;
};

}  // namespace graphferry::ir
