#pragma once

#include "ir/build/complex.h"

// Discrete Fourier transforms along the last axis, as matmuls, which every runtime has. None of
// them normalizes. The exponent is negative unless `is_inverse` is set.
namespace graphferry::ir {

/// Returns the first `bins` bins of the transform of `length` points. Missing points are zeros.
Complex fourier_transform(const Complex& x, Value length, Value bins, bool is_inverse);

/// Transforms the first half of a conjugate-symmetric sequence of `length` points, which gives real
/// numbers.
Value hermitian_transform(const Complex& half, Value length, bool is_inverse);

/// Cuts the last axis into [frames, `length`], with a frame every `hop` elements.
Value frames_of(Value x, int64_t length, int64_t hop);
/// Adds up [frames, length] into one axis, with a frame every `hop` elements.
Value overlap_add(Value frames, int64_t hop);

}  // namespace graphferry::ir
