#pragma once

#include "ir/build/layout.h"

namespace graphferry::ir {

/// Complex numbers, stored as one tensor for each part. The IR has no complex element type.
struct Complex {
  /// Splits a tensor whose last axis holds the real and the imaginary part.
  static Complex unpack(Value pairs) { return {gather(pairs, 0, -1), gather(pairs, 1, -1)}; }
  static Complex polar(Value magnitude, Value angle);

  Value pack() const { return stack({real, imaginary_or_zeros()}, -1); }
  Value imaginary_or_zeros() const { return imaginary ? imaginary : filled_like(real, 0); }
  /// Applies a linear function with real coefficients, such as a transpose, to each part.
  Complex each_part(const std::function<Value(Value)>& linear) const;

  Value real;
  /// This is absent if the numbers are known to be real.
  Value imaginary;
};

/// Extends a product of real tensors, such as a matmul, to complex ones.
Complex complex_product(const Complex& a, const Complex& b,
                        const std::function<Value(Value, Value)>& product);
Complex operator*(const Complex& a, const Complex& b);
Complex operator/(const Complex& a, const Complex& b);
Value magnitude(const Complex& z);

/// Whether the sign bit is set, which it is for -0 too. NaN counts as positive.
Value has_sign_bit(Value x);
/// Returns the angle of the point (x, y), as in C.
Value atan2(Value y, Value x);

}  // namespace graphferry::ir
