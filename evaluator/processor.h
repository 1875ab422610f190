#pragma once

#include <functional>
#include <memory>

#include "evaluator/evaluator.h"
#include "evaluator/simd/routines.h"

namespace graphferry::evaluator {

/// The instructions and the threads of one evaluation. Threads start when there is work for them,
/// and end with this.
class Processor {
 public:
  explicit Processor(const Options& options);
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  ~Processor();

  /// Whether there are `routines`, or only plain loops.
  bool is_fast() const { return routines_ != nullptr; }
  const simd::Routines& routines() const { return *routines_; }

  /// How many threads share work that takes one of them about that many `cycles`.
  int64_t threads_for(double cycles) const;
  /// Runs `task(i)` for each i below `count`, in any order.
  void for_each(int64_t count, double cycles, const std::function<void(int64_t)>& task);
  /// Runs `task(begin, end)` on ranges that cover `count` items. No item's result may depend on
  /// where the ranges end.
  void for_ranges(int64_t count, int64_t cycles_per_item,
                  const std::function<void(int64_t, int64_t)>& task);

 private:
  class ThreadPool;

  const simd::Routines* routines_;
  int threads_;
  std::unique_ptr<ThreadPool> team_;
};

}  // namespace graphferry::evaluator
