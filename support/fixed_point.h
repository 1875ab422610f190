#pragma once

#include <cmath>
#include <cstdint>

namespace graphferry::support {

/// A fixed-point multiplier as in Android's integer kernels: `mantissa` / 2^31 * 2^`exponent`.
struct FixedPointFactor {
  explicit FixedPointFactor(double factor) {
    mantissa = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
    if (mantissa == int64_t{1} << 31) {
      mantissa /= 2;
      ++exponent;
    }
    if (exponent < -31) mantissa = exponent = 0;
  }

  int64_t mantissa = 0;
  int exponent = 0;
};

}  // namespace graphferry::support
