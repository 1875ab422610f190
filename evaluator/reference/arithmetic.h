#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

// Scalar arithmetic that is defined for every input: integers wrap, and min and max propagate NaN.
namespace graphferry::evaluator {

template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

inline constexpr auto kAdd = []<typename T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
};
inline constexpr auto kSubtract = []<typename T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
};
inline constexpr auto kMultiply = []<typename T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
};
inline constexpr auto kMaximum = []<typename T>(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
};
inline constexpr auto kMinimum = []<typename T>(T a, T b) {
  return a < b || std::isnan(a) ? a : b;
};

template <typename T>
T logistic(T x) {
  return 1 / (1 + std::exp(-x));
}

}  // namespace graphferry::evaluator
