#pragma once

#include "evaluator/kernel.h"

namespace graphferry::evaluator {

inline const simd::Unaligned* floats_of(const Tensor& tensor) {
  return tensor.data<simd::Unaligned>();
}

/// Packs the right matrix into panels, starting at `row` and `column`.
using Packer = std::function<void(int64_t row, int64_t column, const simd::Panels& panels)>;

/// Returns the packer for a row-major matrix.
Packer matrix_packer(const simd::Routines& routines, const simd::Unaligned* b, int64_t stride);

/// One GEMM: c = a b + bias. `c` is row-major. `bias` has one number per row, or is null.
struct Gemm {
  const simd::Unaligned* a;
  int64_t a_row_stride;
  int64_t a_column_stride;
  Packer b;
  float* c;
  const simd::Unaligned* bias = nullptr;
  /// The right matrix, if it is row-major and likely not to be in the cache.
  const simd::Unaligned* prefetched_b = nullptr;
};

/// How a GEMM adds up its products.
enum class Sums {
  Floats,
  /// Exactly, and `c` holds int32. Both matrices come from `in_pairs`, and there is no bias.
  Integers,
};

/// Packs each two neighbours along an axis of int16 or int32 into one element, as two int16. The
/// axis gets half as long, rounded up. The result is typed float32, so that the routines that move
/// floats move it too. It is absent if an element doesn't fit in int16.
Tensor in_pairs(const Tensor& integers, int64_t axis);

/// The sizes of a batch of `count` matmuls of [m, k] by [k, n].
struct GemmSizes {
  int64_t count;
  int64_t m;
  int64_t k;
  int64_t n;
};

/// Runs a batch of GEMMs. The order of summation doesn't depend on the number of threads.
void multiply(Processor& processor, const GemmSizes& sizes,
              const std::function<Gemm(int64_t index)>& gemm_at, Sums sums = Sums::Floats);

}  // namespace graphferry::evaluator
