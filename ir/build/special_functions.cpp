#include "ir/build/special_functions.h"

#include <array>
#include <cmath>
#include <numbers>

namespace graphferry::ir {
namespace {

using std::numbers::pi;

/// The Bernoulli numbers B2, B4, ..., which all the asymptotic series of the gamma family have.
constexpr std::array kBernoulli = {1.0 / 6,   -1.0 / 30, 1.0 / 42,
                                   -1.0 / 30, 5.0 / 66,  -691.0 / 2730};
/// Those series are accurate for an argument that recurrences have raised by this much.
constexpr int64_t kShift = 12;

Value constant(Value model, const Floats& values) {
  return model.builder().constant(Tensor::of(values));
}

/// Evaluates a polynomial, given its coefficients from the constant term up.
Value polynomial(Value x, const Floats& coefficients) {
  Value y = scalar_like(x, coefficients.back());
  for (int64_t i = std::ssize(coefficients) - 2; i >= 0; --i) y = y * x + coefficients[i];
  return y;
}

/// Returns the sum of B(n) * weight(n) / z^n over n = 2, 4, ...
Value bernoulli_series(Value z, const std::function<double(double)>& weight) {
  Floats coefficients = {0};
  for (double number : kBernoulli)
    coefficients.push_back(number * weight(2 * static_cast<double>(coefficients.size())));
  return polynomial(1 / (z * z), coefficients);
}

/// Returns x, x + 1, ... along a new last axis, up to just before x + kShift.
Value shifted_arguments(Value x) {
  return unsqueeze(x, {-1}) + cast(x.builder().integers(iota(0, kShift)), x.dtype());
}

/// Returns x minus the nearest integer, from which periodic functions are computed accurately.
Value reduced(Value x) { return x - floor(x + 0.5); }

Value digamma(Value x) {
  const Value positive = where(x < 0, 1 - x, x), z = positive + kShift;
  const Value y = log(z) - 0.5 / z - bernoulli_series(z, [](double n) { return 1 / n; }) -
                  sum(1 / shifted_arguments(positive), {-1});
  const Value angle = reduced(x) * pi;
  const Value reflected = y - emit(Op::Cos, {angle}) / emit(Op::Sin, {angle}) * pi;
  // At the negative integers, the limits from the two sides differ.
  return where(x < 0, where(abs(angle) > 0, reflected, NAN), where(abs(x) > 0, y, -1 / x));
}

/// Returns the sum of (x + k)^-s over all k from 0, by the Euler-Maclaurin formula, for x >= 0.
Value hurwitz_zeta(double s, Value x) {
  const Value z = x + kShift;
  const auto weight = [&](double n) {
    double rising = 1;
    for (int k = 1; k < n; ++k) rising *= (s + k - 1) / (k + 1);
    return rising;
  };
  return sum(power(shifted_arguments(x), -s), {-1}) +
         power(z, 1 - s) * (bernoulli_series(z, weight) + 0.5 / z + 1 / (s - 1));
}

}  // namespace

Value log_gamma(Value x) {
  const Value positive = where(x < 0, 1 - x, x), z = positive + kShift;
  const Value stirling = (z - 0.5) * log(z) - z + std::log(2 * pi) / 2 +
                         z * bernoulli_series(z, [](double n) { return 1 / (n * (n - 1)); });
  const Value y = stirling - sum(log(shifted_arguments(positive)), {-1});
  const Value reflected = log(pi / abs(emit(Op::Sin, {reduced(x) * pi}))) - y;
  return where(equal(abs(x), HUGE_VAL), HUGE_VAL, where(x < 0, reflected, y));
}

Value polygamma(Value x, int64_t order) {
  if (order == 0) return digamma(x);
  const auto s = static_cast<double>(order + 1);
  const double sign = order % 2 == 0 ? -1 : 1;
  // The terms with x + k < 0 are the difference of two sums over positive numbers.
  const Value fraction = x - floor(x);
  const Value arguments = stack({where(x < 0, fraction, abs(x)), 1 - fraction, abs(x) + 1}, 0);
  const Values sums = unstack(hurwitz_zeta(s, arguments), 3, 0);
  return (sums[0] + where(x < 0, (sums[1] - sums[2]) * sign, 0)) * (sign * std::tgamma(s));
}

Value upper_incomplete_gamma(Value a, Value x) {
  constexpr int64_t kMaxTerms = 1'000'000;  // About 8 sqrt(a) are needed.
  constexpr double kPrecision = 1e-14;
  // The lower function's power series converges quickly below a + 1. From there on, the upper
  // one's continued fraction does, which Lentz's method evaluates.
  const Value gap = x + 1 - a, takes_series = gap < 2;
  const Value ones = filled_like(gap, 1), first = where(takes_series, 1, gap);
  const auto add_term = [&](Value index, const Values& state) -> Iteration {
    const Value n = cast(index + 1, x.dtype());
    const Value term = where(takes_series, state[0] * x / (a + n), 0), series = state[1] + term;
    const Value numerator = where(takes_series, 0, n * (a - n)), denominator = first + n * 2;
    const Value c = denominator + numerator / state[2];
    const Value d = 1 / (denominator + numerator * state[3]);
    const Values next = {term, series, c, d, state[4] * c * d};
    return {map(next, [&](Value each) { return reshape(each, {shape_of(gap)}); }),
            {},
            any((term > series * kPrecision) | (abs(c * d - 1) > kPrecision))};
  };
  const Values done =
      x.builder().loop(Term(kMaxTerms).as(x.builder(), DType::Int64), {},
                       {ones, ones, ones * HUGE_VAL, 1 / first, 1 / first}, add_term);
  const Value factor = exp(a * log(x) - x - log_gamma(a));
  return where(takes_series, 1 - factor * done[1] / a, factor * done[4]);
}

Value scaled_bessel_i(Value x, int64_t order) {
  constexpr double kAsymptoticFrom = 30;
  constexpr int kNodes = 24, kTerms = 12;
  // The midpoint rule converges exponentially on Poisson's integral, which is periodic.
  Floats exponents, weights;
  for (int i = 0; i < kNodes; ++i) {
    const double angle = (i + 0.5) * pi / kNodes;
    exponents.push_back(std::cos(angle) - 1);
    weights.push_back(std::pow(std::sin(angle), 2 * order) / kNodes);
  }
  const Value size = abs(x);
  const Value integral =
      sum(exp(unsqueeze(size, {-1}) * constant(x, exponents)) * constant(x, weights), {-1});
  Floats coefficients = {1};
  for (int64_t k = 1; k < kTerms; ++k) {
    const int64_t numerator = (2 * k - 1) * (2 * k - 1) - 4 * order * order;
    coefficients.push_back(coefficients.back() * static_cast<double>(numerator) /
                           static_cast<double>(8 * k));
  }
  const Value asymptotic = polynomial(1 / size, coefficients) / sqrt(size * (2 * pi));
  if (order == 0) return where(size < kAsymptoticFrom, integral, asymptotic);
  return where(size < kAsymptoticFrom, integral * x, asymptotic * emit(Op::Sign, {x}));
}

Value inverse_erf(Value y) {
  // Winitzki's approximation is refined by Newton's method.
  constexpr double kShape = 0.147;
  const Value logarithm = log(1 - y * y);
  const Value middle = logarithm / 2 + 2 / (pi * kShape);
  Value x =
      emit(Op::Sign, {y}) * sqrt(maximum(sqrt(middle * middle - logarithm / kShape) - middle, 0));
  for (int step = 0; step < (y.dtype() == DType::Float64 ? 3 : 2); ++step)
    x = x - (emit(Op::Erf, {x}) - y) * exp(x * x) * (1 / std::numbers::inv_sqrtpi / 2);
  return x;
}

}  // namespace graphferry::ir
