#pragma once

#include "ir/schema.h"

namespace graphferry::evaluator {

/// Counts the work of a run, and throws `Unsupported` before an operator would exceed the limit. A
/// work unit is one read or write of an element, which takes about a nanosecond.
class Work {
 public:
  /// The constant cost of a node, regardless of its operands.
  static constexpr double kWorkPerNode = 2000;
  /// The extra work allowed per byte of weights, because users expect large models to take longer.
  static constexpr double kWorkPerWeightByte = 64;

  explicit Work(double max_work) : max_work_(max_work) {}

  void add(double units);
  /// Adds a kernel's cost, estimated from its actual operands.
  void add(const ir::Signature& in, const ir::Inferred& results);

 private:
  double max_work_;
  double units_ = 0;
};

}  // namespace graphferry::evaluator
