#pragma once

#include "evaluator/simd/routines.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// SIMD vectors as wide as the compiler's target allows, and elementwise functions on them.
//
// Nothing here may have external linkage, or come from the standard library: the linker would keep
// one copy of it, perhaps in instructions that the processor lacks.
namespace graphferry::evaluator::simd {
namespace {  // NOLINT(cert-dcl59-cpp, google-build-namespaces, misc-anonymous-namespace-in-header)

inline constexpr int64_t kLanes = GRAPHFERRY_LANES;
static_assert(kLanes <= kSlack);

using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;
using Bits [[gnu::vector_size(kLanes * sizeof(float))]] = uint32_t;
using Integers [[gnu::vector_size(kLanes * sizeof(float))]] = int32_t;

inline constexpr float kInfinity = __builtin_inff();
inline constexpr uint32_t kSignBit = 0x80000000;

inline int64_t min_of(int64_t a, int64_t b) { return a < b ? a : b; }

/// Copies `x` to every lane. Subtracting zero keeps the sign of -0, which adding would lose.
inline Vector splat(float x) { return x - Vector{}; }

inline Vector load(const void* from) {
  Vector x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

inline void store(Vector x, float* to) { __builtin_memcpy(to, &x, sizeof x); }

/// Loads up to `count` lanes, and sets the others to `fill`.
inline Vector load(const void* from, int64_t count, float fill = 0) {
  if (count >= kLanes) return load(from);
  Vector x = splat(fill);
  for (int64_t i = 0; i < count; ++i) x[i] = static_cast<const Unaligned*>(from)[i].value;
  return x;
}

inline void store(Vector x, float* to, int64_t count) {
  if (count >= kLanes) return store(x, to);
  for (int64_t i = 0; i < kLanes; ++i) {
    if (i < count) to[i] = x[i];
  }
}

inline Bits bits_of(Vector x) { return __builtin_bit_cast(Bits, x); }
inline Vector from_bits(Bits bits) { return __builtin_bit_cast(Vector, bits); }
inline Vector magnitude(Vector x) { return from_bits(bits_of(x) & ~kSignBit); }

/// Returns `x`, which must not be negative, with the sign of `sign`.
inline Vector with_sign_of(Vector sign, Vector x) {
  return from_bits(bits_of(x) | (bits_of(sign) & kSignBit));
}

/// Takes each lane as two int16, and returns the sum of their two products, which wraps.
inline Bits multiply_pairs(Bits a, Bits b) {
  // NOLINTBEGIN(portability-simd-intrinsics): compilers don't find this instruction by themselves.
#if defined(__AVX512BW__) && GRAPHFERRY_LANES == 16
  return __builtin_bit_cast(
      Bits, _mm512_madd_epi16(__builtin_bit_cast(__m512i, a), __builtin_bit_cast(__m512i, b)));
#elif defined(__AVX2__) && GRAPHFERRY_LANES == 8
  return __builtin_bit_cast(
      Bits, _mm256_madd_epi16(__builtin_bit_cast(__m256i, a), __builtin_bit_cast(__m256i, b)));
#else
  const auto high = [](Bits x) {
    return __builtin_bit_cast(Bits, __builtin_bit_cast(Integers, x) >> 16);
  };
  return high(a << 16) * high(b << 16) + high(a) * high(b);
#endif
  // NOLINTEND(portability-simd-intrinsics)
}

/// These clamp `x`, and propagate NaN from it.
inline Vector at_least(Vector x, Vector low) { return x < low ? low : x; }
inline Vector at_most(Vector x, Vector high) { return x > high ? high : x; }
inline Vector clamp(Vector x, float low, float high) {
  return at_most(at_least(x, splat(low)), splat(high));
}

/// Evaluates a polynomial. The constant term comes first.
template <typename... Rest>
Vector polynomial(Vector x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(first);
  } else {
    return polynomial(x, rest...) * x + first;
  }
}

// The coefficients below are minimax fits, each within 5e-9 of its function on the stated range.

/// e^x = 2^n e^r, where |r| <= ln(2) / 2.
inline Vector exp(Vector x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves an integer in the low bits.
  constexpr float kLog2High = 0.693359375F, kLog2Low = -2.12194440e-4F;
  x = clamp(x, -105, 89);
  const Vector shifted = x * 1.44269504F + kRounder;  // NOLINT(modernize-use-std-numbers)
  const Vector n = shifted - kRounder;
  const Vector r = x - n * kLog2High - n * kLog2Low;
  const Vector rest =
      polynomial(r, 0.5F, 0.166665196F, 0.041666206F, 0.00836888142F, 0.00139504706F);
  // 2^n comes in two factors, so that results overflow and underflow gradually.
  const Bits whole = bits_of(shifted) - bits_of(splat(kRounder));
  const auto half = __builtin_bit_cast(Bits, __builtin_bit_cast(Integers, whole) >> 1);
  return (rest * r * r + r + 1) * from_bits((half + 127) << 23) *
         from_bits((whole - half + 127) << 23);
}

inline Vector erf(Vector x) {
  const Vector size = magnitude(x);
  const Vector below_one =
      size * polynomial(x * x, 1.12837911F, -0.37612626F, 0.112836003F, -0.0268544443F,
                        0.00518953521F, -0.000802084105F, 7.8891193e-05F);
  const Vector log_complement =  // From 1 to 4, beyond which the result rounds to 1.
      polynomial(at_most(size, splat(4)) - 1, -1.84960556F, -2.63896561F, -0.843135357F,
                 -0.0414245799F, 0.00974940229F, -0.00171366229F, 0.000154241716F);
  return with_sign_of(x, size < 1 ? below_one : 1 - exp(log_complement));
}

inline Vector tanh(Vector x) {
  const Vector size = magnitude(x), square = x * x;
  const Vector near_zero = size + size * square *
                                      polynomial(square, -0.333332837F, 0.133315146F,
                                                 -0.0537451431F, 0.0206552185F, -0.00572163006F);
  return with_sign_of(x, size < 0.625F ? near_zero : 1 - 2 / (exp(size + size) + 1));
}

/// sin(x + shift pi), where `shift` is 0 or 1/2. It reduces the angle in doubles, so that the
/// result keeps its digits next to a zero. That holds up to `kLargestAngle`.
inline constexpr float kLargestAngle = 1e6F;
[[gnu::always_inline]] inline Vector shifted_sine(Vector x, float shift) {
  // Adding this rounds to a whole number. The high part of pi is exact in products with those.
  constexpr float kRounder = 0x1.8p23F;
  constexpr double kPiHigh = 0x1.921fb544p1, kPiLow = 0x1.0b4611a626331p-33;
  const Vector shifted = x * static_cast<float>(1 / kPiHigh) + shift + kRounder;
  const Vector turns = shifted - kRounder - shift;
  Vector r = {};
  for (int64_t i = 0; i < kLanes; ++i)
    r[i] = static_cast<float>(x[i] - turns[i] * kPiHigh - turns[i] * kPiLow);
  // Taylor's series is within 1e-8 up to 1.8, which leaves room for the rounding of `turns`.
  const Vector rest = polynomial(r * r, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880,
                                 -1.0F / 39916800, 1.0F / 6227020800.0F);
  return from_bits(bits_of(r + r * r * r * rest) ^ (bits_of(shifted) << 31));
}

}  // namespace
}  // namespace graphferry::evaluator::simd
