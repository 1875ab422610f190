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
  /// Exactly, and `c` holds int32. Both matrices must hold whole numbers of at most
  /// `kLargestLevel` in magnitude, and there is no bias.
  Integers,
};

/// A float32 holds any sum of `kMaxExactTerms` products of whole numbers up to `kLargestLevel`.
inline constexpr int32_t kLargestLevel = 256;
inline constexpr int64_t kMaxExactTerms = 256;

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
