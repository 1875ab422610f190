#include "evaluator/gemm.h"

#include <dnnl.h>
#include <omp.h>

#include <exception>
#include <new>

namespace graphferry::evaluator {
namespace {

/// Below this many multiplications, waking the other threads costs more than it saves.
constexpr int64_t kWorthThreads = 1 << 20;

}  // namespace

void multiply_add(int64_t m, int64_t n, int64_t k, MatrixView a, MatrixView b, float* c,
                  int64_t c_stride) {
  if (m == 0 || n == 0 || k == 0) return;
  // Left to itself, oneDNN would split the sums among threads, in a way that depends on their
  // number.
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const dnnl_status_t status = dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', m, n,
                                          k, 1, a.data, a.stride, b.data, b.stride, 1, c, c_stride);
  omp_set_num_threads(threads);
  if (status != dnnl_success) throw std::bad_alloc();  // The arguments are valid, so it is memory.
}

void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t)>& task) {
  std::exception_ptr failure;  // An exception can't leave a parallel region.
#pragma omp parallel for schedule(dynamic) if (cost >= kWorthThreads)
  for (int64_t i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graphferry::evaluator
