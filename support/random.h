#pragma once

#include <cstdint>
#include <optional>
#include <random>

namespace graphferry::support {

/// Seeded random numbers that are the same on every platform. The C++ standard fixes the output of
/// its engines, but leaves the distributions to each library.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  /// Draws an integer from `min` to `max` inclusive.
  int64_t integer(int64_t min, int64_t max);
  /// Draws a real number from `min` up to, but not including, `max`.
  double uniform(double min, double max);
  /// Draws from the standard normal distribution.
  double normal();

 private:
  uint32_t bits() { return static_cast<uint32_t>(engine_()); }

  std::mt19937 engine_;
  /// Normal numbers come in pairs.
  std::optional<double> spare_normal_;
};

}  // namespace graphferry::support
