#include "support/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace graphferry::support {
namespace {

/// The natural logarithm, from basic arithmetic. The last bit of std::log depends on the library.
double logarithm(double x) {
  int exponent = 0;
  double fraction = std::frexp(x, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  // log(f) = 2 atanh(s). Since |s| < 0.18, eleven terms of that series reach full precision.
  const double s = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int power = 21; power > 0; power -= 2) sum = sum * (s * s) + 1.0 / power;
  return 2 * s * sum + exponent * std::numbers::ln2;
}

}  // namespace

int64_t Random::integer(int64_t min, int64_t max) {
  const uint64_t span = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  uint64_t offset = 0;
  if (span > UINT32_MAX) {
    do {
      offset = uint64_t{bits()} << 32;
      offset = (offset | bits()) >> std::countl_zero(span);
    } while (offset > span);
  } else {
    // Lemire's method: take the high half of a product, and reject the few that would bias it.
    const uint64_t count = span + 1, biased = (uint64_t{1} << 32) % count;
    do {
      offset = bits() * count;
    } while ((offset & UINT32_MAX) < biased);
    offset >>= 32;
  }
  return static_cast<int64_t>(static_cast<uint64_t>(min) + offset);
}

double Random::uniform(double min, double max) {
  const double low = bits();
  const double high = bits();
  constexpr double kBelowOne = 1 - 0x1p-53;  // The sum may round up to 1.
  return std::min((low + high * 0x1p32) * 0x1p-64, kBelowOne) * (max - min) + min;
}

// Marsaglia's polar method.
double Random::normal() {
  if (const std::optional<double> spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  for (;;) {
    const double x = uniform(-1, 1);
    const double y = uniform(-1, 1);
    const double square = x * x + y * y;
    if (square > 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * logarithm(square) / square);
    spare_normal_ = x * scale;
    return y * scale;
  }
}

}  // namespace graphferry::support
