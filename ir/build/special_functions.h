#pragma once

#include "ir/build/layout.h"

// Special functions that no target has. Each takes and returns float64.
namespace graphferry::ir {

/// Returns the logarithm of the gamma function's magnitude.
Value log_gamma(Value x);
/// Returns the derivative of `log_gamma` of order `order` + 1. Order 0 is the digamma function.
Value polygamma(Value x, int64_t order);
/// Returns the regularized upper incomplete gamma function, for positive arguments.
Value upper_incomplete_gamma(Value a, Value x);
/// Returns exp(-|x|) times the modified Bessel function of the first kind, of order 0 or 1.
Value scaled_bessel_i(Value x, int64_t order);
/// Returns the inverse of erf, for magnitudes below 1. It takes float32 too.
Value inverse_erf(Value y);

}  // namespace graphferry::ir
