// Elementary functions in float64, built from the few float64 operators that runtimes have.

#include <cmath>
#include <numbers>

#include "ir/build/layout.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

using std::numbers::pi;

/// Above this, x and sqrt(x^2 + 1) are the same float64.
constexpr double kLarge = 1e9;

Value sin(Value x) { return emit(Op::Sin, {x}); }
Value cos(Value x) { return emit(Op::Cos, {x}); }
Value sign(Value x) { return emit(Op::Sign, {x}); }

Value expm1(Value x) { return tanh(x / 2) * (exp(x) + 1); }

/// Corrects log(1 + x) for the rounding of the sum.
Value log1p(Value x) {
  const Value sum = x + 1;
  return where(abs(x) < 1, log(sum) - ((sum - 1) - x) / sum, log(sum));
}

/// Refines the float32 arctangent. The correction is the tangent of the error, which equals the
/// error to float64 precision.
Value atan(Value x) {
  const Value rough = cast(emit(Op::Atan, {cast(x, DType::Float32)}), DType::Float64);
  const Value finite = clip(x, -1e30, 1e30), sine = sin(rough), cosine = cos(rough);
  return rough + (finite * cosine - sine) / (cosine + finite * sine);
}

/// Squares exp(|x| / 2), since exp(|x|) overflows before the result does.
Value cosh(Value x) {
  const Value root = exp(abs(x) / 2);
  return root / 2 * root + exp(-abs(x)) / 2;
}

struct Quadrature {
  Floats nodes, weights;
};

/// The positive half of the Gauss-Legendre rule with `count` nodes, by Newton's method.
Quadrature gauss_legendre(int count) {
  Quadrature rule;
  for (int i = 0; i < count / 2; ++i) {
    double t = std::cos(pi * (i + 0.75) / (count + 0.5)), slope = 0;
    for (int iteration = 0; iteration < 8; ++iteration) {
      double polynomial = 1, previous = 0;
      for (int degree = 1; degree <= count; ++degree) {
        const double next = ((2 * degree - 1) * t * polynomial - (degree - 1) * previous) / degree;
        previous = std::exchange(polynomial, next);
      }
      slope = count * (t * polynomial - previous) / (t * t - 1);
      t -= polynomial / slope;
    }
    rule.nodes.push_back(t);
    rule.weights.push_back(2 / ((1 - t * t) * slope * slope));
  }
  return rule;
}

/// Computes erf by quadrature. Beyond 6 the result rounds to 1, and up to there 40 nodes are exact.
Value erf(Value x) {
  static const Quadrature rule = gauss_legendre(40);
  const Value points = unsqueeze(x, {-1}) * x.builder().constant(Tensor::of(rule.nodes));
  const Value terms = exp(-(points * points)) * x.builder().constant(Tensor::of(rule.weights));
  return where(abs(x) > 6, sign(x), x * sum(terms, {x.rank()}) * (2 / std::sqrt(pi)));
}

}  // namespace

Value decompose_function(Op op, Value x, const Attributes& attributes) {
  const auto number = [&](const char* name) { return attributes[name].real(); };
  switch (op) {
    case Op::Acos:
      return atan(sqrt((1 - x) / (x + 1))) * 2;
    case Op::Acosh:
      return where(x > kLarge, log(x) + std::numbers::ln2,
                   log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
    case Op::Asin:
      return atan(x / sqrt((1 - x) * (x + 1)));
    case Op::Asinh:
      return sign(x) * where(abs(x) > kLarge, log(abs(x)) + std::numbers::ln2,
                             log1p(abs(x) + x * x / (sqrt(x * x + 1) + 1)));
    case Op::Atan:
      return atan(x);
    case Op::Atanh:
      return (log1p(x) - log1p(-x)) / 2;
    case Op::Cosh:
      return cosh(x);
    case Op::Elu:
      return where(x < 0, expm1(x) * number("alpha"), x);
    case Op::Erf:
      return erf(x);
    case Op::HardSigmoid:
      return clip(x * number("alpha") + number("beta"), 0, 1);
    case Op::LeakyRelu:
      return where(x < 0, x * number("alpha"), x);
    case Op::Selu:
      return where(x < 0, expm1(x) * number("alpha"), x) * number("gamma");
    case Op::Sinh:
      return tanh(x) * cosh(x);
    case Op::Softplus:
      return maximum(x, 0) + log1p(exp(-abs(x)));
    case Op::Softsign:
      return x / (abs(x) + 1);
    case Op::Tan:
      return sin(x) / cos(x);
    default:
      return {};
  }
}

}  // namespace graphferry::passes
