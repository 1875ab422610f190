#pragma once

#include "ir/schema.h"

namespace graphferry::evaluator {

/// Counts the work of a run, and throws `Unsupported` before an operator would exceed the limit. A
/// work unit is one read or write of an element, which takes about a nanosecond.
class Work {
 public:
  /// The constant cost of a node, regardless of its operands.
  static constexpr double kWorkPerNode = 2000;

  explicit Work(double max_work) : max_work_(max_work) {}

  void add(double units);
  /// Adds a kernel's cost, estimated from its actual operands.
  void add(const ir::Signature& in, const ir::Inferred& results);

 private:
  double max_work_;
  double units_ = 0;
};

/// The work that a run may do beyond its limit, because users expect large models to take longer.
double work_allowed_for_weights(const ir::Graph& graph);

}  // namespace graphferry::evaluator
