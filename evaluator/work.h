#pragma once

#include "ir/schema.h"

namespace graphferry::evaluator {

/// Counts the work of a run, and refuses what would pass its limit before it is done. A step is the
/// reading or writing of one element, which takes about a nanosecond.
class Work {
 public:
  /// What a node costs whatever its operands are.
  static constexpr double kWorkPerNode = 2000;
  /// Large models take more work, and their owners expect it.
  static constexpr double kWorkPerWeightByte = 64;

  explicit Work(double max_work) : max_work_(max_work) {}

  void add(double steps);
  /// What a kernel will take, as far as its real operands tell.
  void add(const ir::Signature& in, const ir::Inferred& results);

 private:
  double max_work_;
  double steps_ = 0;
};

}  // namespace graphferry::evaluator
