#pragma once

#include "evaluator/kernel.h"

namespace graphferry::evaluator {

inline const simd::Unaligned* floats_of(const Tensor& tensor) {
  return tensor.data<simd::Unaligned>();
}

/// Fills panels with a right factor's elements from `row` and `column` on.
using Packer = std::function<void(int64_t row, int64_t column, const simd::Panels& panels)>;

/// For a row-major matrix.
Packer matrix_packer(const simd::Routines& routines, const simd::Unaligned* b, int64_t stride);

/// c = a b + bias, where c is row-major, and the bias has a number for each row or is null.
struct Product {
  const simd::Unaligned* a;
  int64_t a_row_stride;
  int64_t a_column_stride;
  Packer b;
  float* c;
  const simd::Unaligned* bias = nullptr;
};

/// `count` products of [m, k] by [k, n].
struct ProductSizes {
  int64_t count;
  int64_t m;
  int64_t k;
  int64_t n;
};

/// Each sum is taken in one order, however the threads share the work.
void multiply(Processor& processor, const ProductSizes& sizes,
              const std::function<Product(int64_t index)>& product_at);

}  // namespace graphferry::evaluator
