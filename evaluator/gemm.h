#pragma once

#include <cstdint>
#include <functional>

namespace graphferry::evaluator {

/// A row-major matrix within a larger array.
struct MatrixView {
  const float* data;
  int64_t stride;
  bool transposed = false;
};

/// c[m, n] += a[m, k] b[k, n], on one thread, by oneDNN, which picks its instructions at run time.
void multiply_add(int64_t m, int64_t n, int64_t k, MatrixView a, MatrixView b, float* c,
                  int64_t c_stride);

/// Runs `task(i)` for each i below `count`, on all cores if the `cost` of the whole, in
/// multiplications, is worth it. Tasks have fixed bounds, so results don't depend on the cores.
void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t)>& task);

}  // namespace graphferry::evaluator
