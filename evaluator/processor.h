#pragma once

#include <functional>
#include <memory>

#include "evaluator/evaluator.h"
#include "evaluator/simd/routines.h"

namespace graphferry::evaluator {

/// The SIMD routines and the thread pool of one evaluation. Threads start on demand, and the
/// destructor joins them.
class Processor {
 public:
  explicit Processor(const Options& options);
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  ~Processor();

  /// Whether the fast kernels are enabled. Otherwise `routines` must not be called.
  bool is_fast() const { return routines_ != nullptr; }
  const simd::Routines& routines() const { return *routines_; }

  /// Returns the number of threads to use for work that takes about `cycles` on one thread.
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
  std::unique_ptr<ThreadPool> pool_;
};

}  // namespace graphferry::evaluator
