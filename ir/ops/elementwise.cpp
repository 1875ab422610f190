#include "ir/ops/families.h"

namespace graphferry::ir {
namespace {

Type broadcast_operands(const Signature& in, DType dtype) {
  Shape shape;
  bool ranked = true;
  std::optional<int64_t> largest_rank = 0;
  for (size_t input = 0; input < in.input_count(); ++input) {
    const Type& type = in.type(input);
    ranked &= type.has_rank();
    if (ranked) shape = broadcast(shape, type.shape());
    largest_rank = largest_rank && type.largest_rank() ? std::max(largest_rank, type.largest_rank())
                                                       : std::nullopt;
  }
  return ranked ? Type(dtype, shape) : Type::unranked(dtype, largest_rank);
}

/// Applies `op` to two symbolic elements of a shape, if the result is still an expression.
std::optional<Dim> combine(Op op, const Dim& a, const Dim& b) {
  // Huge bounds, as in "slice to the largest integer", also get here and must not overflow.
  const auto is_huge = [](const Dim& dim) {
    return dim.is_constant() && (dim.value() > INT32_MAX / 2 || dim.value() < INT32_MIN / 2);
  };
  if (is_huge(a) || is_huge(b)) return std::nullopt;
  if (op == Op::Add) return a + b;
  if (op == Op::Sub) return a - b;
  if (op == Op::Mul) return a * b;
  const bool is_at_least = (a - b).is_provably_nonnegative(),
             is_at_most = (b - a).is_provably_nonnegative();
  const bool is_above = (a - b - 1).is_provably_nonnegative(),
             is_below = (b - a - 1).is_provably_nonnegative();
  if ((op == Op::Max || op == Op::Min) && (is_at_least || is_at_most))
    return is_at_least == (op == Op::Max) ? a : b;
  if (op == Op::Equal && (a == b || is_above || is_below)) return a == b ? 1 : 0;
  if (op == Op::Less && (is_below || is_at_least)) return is_below ? 1 : 0;
  if (op == Op::Greater && (is_above || is_at_most)) return is_above ? 1 : 0;
  if (op == Op::Div && b.is_constant() && b.value() > 0 && a.is_provably_nonnegative()) {
    return floor_divide(a, b.value());
  }
  return std::nullopt;
}

bool is_shape_dtype(DType dtype) { return dtype == DType::Int32 || dtype == DType::Int64; }

std::optional<Contents> combined_contents(const Signature& in) {
  const std::optional<Contents> a = in.contents(0);
  const std::optional<Contents> b = in.has(1) ? in.contents(1) : std::nullopt;
  if (!is_shape_dtype(in.dtype(0)) || !a || !b || a->empty() || b->empty()) return std::nullopt;
  Contents contents(std::max(a->size(), b->size()));
  for (size_t i = 0; i < contents.size(); ++i) {
    const std::optional<Dim>& left = (*a)[i % a->size()];
    const std::optional<Dim>& right = (*b)[i % b->size()];
    if (left && right) contents[i] = combine(in.op(), *left, *right);
  }
  return contents;
}

Inferred infer_arithmetic(const Signature& in) {
  in.require_same_dtype();
  return {{broadcast_operands(in, in.dtype(0)), combined_contents(in)}};
}

Inferred infer_bitwise(const Signature& in) {
  in.require_integer(0);
  return infer_arithmetic(in);
}

Inferred infer_comparison(const Signature& in) {
  in.require_same_dtype();
  // A comparison of sizes is folded if it is decided for every element.
  const std::optional<Contents> decided = combined_contents(in);
  return {
      {broadcast_operands(in, DType::Bool), constant_contents(decided) ? decided : std::nullopt}};
}

Inferred infer_logical(const Signature& in) {
  require(in.dtype(0) == DType::Bool, "{} needs booleans", name_of(in.op()));
  return infer_comparison(in);
}

Inferred infer_float_test(const Signature& in) {
  in.require_float();
  return infer_comparison(in);
}

Inferred infer_where(const Signature& in) {
  require(in.dtype(0) == DType::Bool, "the condition is {}, not bool", name_of(in.dtype(0)));
  in.require_same_dtype(1);
  Facts result = broadcast_operands(in, in.dtype(1));
  const Tensor& condition = in.facts(0).constant;
  const std::optional<Contents> a = in.contents(1), b = in.contents(2);
  if (is_shape_dtype(in.dtype(1)) && condition && a && b && in.shape(0) == result.type.shape() &&
      condition.rank() <= 1) {
    result.contents = map(iota(0, condition.size()), [&](int64_t i) {
      const Contents& chosen = condition.to_ints()[i] != 0 ? *a : *b;
      return chosen[i % chosen.size()];
    });
  }
  return {result};
}

Inferred infer_same(const Signature& in) { return {in.type(0)}; }

Inferred infer_same_float(const Signature& in) {
  in.require_float();
  return {in.type(0)};
}

Inferred infer_gelu(const Signature& in) {
  in.choice("approximate", {"none", "tanh"});
  return infer_same_float(in);
}

Inferred infer_identity(const Signature& in) { return {{in.type(0), in.contents(0)}}; }

Inferred infer_cast(const Signature& in) {
  const DType to = in["to"].dtype();
  std::optional<Contents> contents = is_shape_dtype(to) ? in.contents(0) : std::nullopt;
  for (size_t i = 0; contents && to == DType::Int32 && i < contents->size(); ++i) {
    std::optional<Dim>& element = (*contents)[i];
    if (element && element->is_constant()) element = static_cast<int32_t>(element->value());
  }
  return {{in.type(0).with_dtype(to), contents}};
}

Inferred infer_clip(const Signature& in) {
  in.require_same_dtype();
  in.require_shape(1, {});
  in.require_shape(2, {});
  return {in.type(0)};
}

/// Checks the operands (x, scale, zero point). The last two are scalars, or vectors along "axis".
void check_quantization(const Signature& in) {
  in.require_float(1);
  if (in.type(1).rank() > 0) in.require_shape(1, {in.shape(0)[in.axis()]});
  in.require_shape(2, in.shape(1));
}

Inferred infer_quantize(const Signature& in) {
  check_quantization(in);
  in.require_same_dtype(0, 2);
  const DType to = in.has(2) ? in.dtype(2) : DType::UInt8;
  if (to != DType::Int8 && to != DType::UInt8) refuse("can't quantize to {}", name_of(to));
  return {in.type(0).with_dtype(to)};
}

Inferred infer_dequantize(const Signature& in) {
  check_quantization(in);
  in.require_integer(0);
  return {in.type(0).with_dtype(in.dtype(1))};
}

}  // namespace

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    Dim& dim = result[a.size() - b.size() + i];
    if (provably_differ(dim, b[i]) && dim != 1 && b[i] != 1) {
      fail("the shapes {} and {} don't broadcast", to_string(a), to_string(b));
    }
    dim = broadcast(dim, b[i]);
  }
  return result;
}

Schemas elementwise_schemas() {
  using enum Op;
  using enum Trait;
  const Operands x = {data("x")};
  const Operands a_b = {data("a"), data("b")};
  const Operands division = {data("dividend"), data("divisor")};
  const Operands bounded = {data("x"), optional(data("low")), optional(data("high"))};
  const Operands quantized = {data("x"), parameter("scale"), optional(parameter("zero_point"))};
  // clang-format off
  return {
      {Abs, "The absolute value of x.",
       x, {Elementwise, Fp16Safe, ExactlyRounded, NonNegative}, infer_same},
      {Acos, "acos(x)", x, {Elementwise}, infer_same_float},
      {Acosh, "acosh(x)", x, {Elementwise}, infer_same_float},
      {Add, "a + b", a_b, {Elementwise, Commutative, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {And, "a and b", a_b, {Elementwise, Commutative}, infer_logical},
      {Asin, "asin(x)", x, {Elementwise}, infer_same_float},
      {Asinh, "asinh(x)", x, {Elementwise}, infer_same_float},
      {Atan, "atan(x)", x, {Elementwise}, infer_same_float},
      {Atanh, "atanh(x)", x, {Elementwise}, infer_same_float},
      {BitwiseAnd, "a and b, bit by bit.", a_b, {Elementwise, Commutative}, infer_bitwise},
      {BitwiseOr, "a or b, bit by bit.", a_b, {Elementwise, Commutative}, infer_bitwise},
      {BitwiseXor, "a xor b, bit by bit.", a_b, {Elementwise, Commutative}, infer_bitwise},
      {Cast, "Converts x to the element type `to`.",
       x, {Elementwise, ExactlyRounded}, infer_cast, {{"to", 0, kRequired}}},
      {Ceil, "Rounds x up.", x, {Elementwise, ExactlyRounded}, infer_same_float},
      {Clip, "min(max(x, low), high), with scalar bounds.",
       bounded, {Elementwise, Fp16Safe, ExactlyRounded}, infer_clip},
      {Cos, "cos(x)", x, {Elementwise}, infer_same_float},
      {Cosh, "cosh(x)", x, {Elementwise}, infer_same_float},
      {DequantizeLinear, "(x - zero_point) * scale, for the whole tensor or along `axis`.",
       quantized, {Elementwise}, infer_dequantize, {{"axis", 1}}},
      {Div, "dividend / divisor. Integers round toward zero.",
       division, {Elementwise, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {Elu, "x if x > 0, or else alpha * (exp(x) - 1).",
       x, {Elementwise, Fp16Safe}, infer_same_float, {{"alpha", 1.0}}},
      {Equal, "a == b", a_b, {Elementwise, Commutative}, infer_comparison},
      {Erf, "erf(x)", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Exp, "exp(x)", x, {Elementwise}, infer_same_float},
      {Floor, "Rounds x down.", x, {Elementwise, ExactlyRounded}, infer_same_float},
      {Gelu, "x * (1 + erf(x / sqrt(2))) / 2, or its approximation by tanh.",
       x, {Elementwise, Fp16Safe}, infer_gelu, {{"approximate", "none"}}},
      {Greater, "a > b", a_b, {Elementwise}, infer_comparison},
      {GreaterOrEqual, "a >= b", a_b, {Elementwise}, infer_comparison},
      {HardSigmoid, "clip(alpha * x + beta, 0, 1)",
       x, {Elementwise, Fp16Safe}, infer_same_float, {{"alpha", 0.2}, {"beta", 0.5}}},
      {HardSwish, "x * clip(x / 6 + 0.5, 0, 1)", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Identity, "x, which may be a sequence.",
       x, {Elementwise, MovesData, Reshapes}, infer_identity},
      {IsNaN, "Whether x is NaN.", x, {Elementwise}, infer_float_test},
      {LeakyRelu, "x if x >= 0, or else alpha * x.",
       x, {Elementwise, Fp16Safe}, infer_same_float, {{"alpha", 0.01}}},
      {Less, "a < b", a_b, {Elementwise}, infer_comparison},
      {LessOrEqual, "a <= b", a_b, {Elementwise}, infer_comparison},
      {Log, "The natural logarithm of x.", x, {Elementwise}, infer_same_float},
      {Max, "max(a, b). Unlike ONNX's, it takes exactly two operands.",
       a_b, {Elementwise, Commutative, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {Min, "min(a, b). Unlike ONNX's, it takes exactly two operands.",
       a_b, {Elementwise, Commutative, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {Mod, "The remainder, with the divisor's sign, or with `fmod` the dividend's.",
       division, {Elementwise}, infer_arithmetic, {{"fmod", 0}}},
      {Mul, "a * b", a_b, {Elementwise, Commutative, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {Neg, "-x", x, {Elementwise, Fp16Safe, ExactlyRounded}, infer_same},
      {Not, "not x", x, {Elementwise}, infer_logical},
      {Or, "a or b", a_b, {Elementwise, Commutative}, infer_logical},
      {Pow, "Raises base to exponent. Unlike in ONNX, both have one type.",
       {data("base"), data("exponent")}, {Elementwise}, infer_arithmetic},
      {PRelu, "x if x >= 0, or else slope * x.",
       {data("x"), data("slope")}, {Elementwise, Fp16Safe}, infer_arithmetic},
      {QuantizeLinear, "round(x / scale) + zero_point, saturated to 8 bits.",
       quantized, {Elementwise}, infer_quantize, {{"axis", 1}}},
      {RandomNormalLike, "Draws normally distributed numbers, in the type and shape of `like`.",
       {parameter("like")}, {Random}, infer_same_float, {{"mean", 0.0}, {"scale", 1.0}}},
      {RandomUniformLike, "Draws uniformly distributed numbers, in the type and shape of `like`.",
       {parameter("like")}, {Random}, infer_same_float, {{"low", 0.0}, {"high", 1.0}}},
      {Reciprocal, "1 / x", x, {Elementwise, ExactlyRounded}, infer_same_float},
      {Relu, "max(x, 0)", x, {Elementwise, Fp16Safe, ExactlyRounded}, infer_same},
      {Round, "Rounds x to the nearest integer, with ties to even.",
       x, {Elementwise, ExactlyRounded}, infer_same_float},
      {Selu, "gamma * Elu(x, alpha)",
       x, {Elementwise, Fp16Safe}, infer_same_float,
       {{"alpha", 1.6732632423543772}, {"gamma", 1.0507009873554805}}},
      {Sigmoid, "1 / (1 + exp(-x))", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Sign, "The sign of x, as -1, 0 or 1.", x, {Elementwise, ExactlyRounded}, infer_same},
      {Sin, "sin(x)", x, {Elementwise}, infer_same_float},
      {Sinh, "sinh(x)", x, {Elementwise}, infer_same_float},
      {Softplus, "log(1 + exp(x))", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Softsign, "x / (1 + abs(x))", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Sqrt, "sqrt(x)", x, {Elementwise, ExactlyRounded}, infer_same_float},
      {Sub, "a - b", a_b, {Elementwise, Fp16Safe, ExactlyRounded}, infer_arithmetic},
      {Tan, "tan(x)", x, {Elementwise}, infer_same_float},
      {Tanh, "tanh(x)", x, {Elementwise, Fp16Safe}, infer_same_float},
      {Where, "a where the condition holds, and b elsewhere.",
       {data("condition"), data("a"), data("b")}, {Elementwise, MovesData}, infer_where},
      {Xor, "a xor b", a_b, {Elementwise, Commutative}, infer_logical},
  };
  // clang-format on
}

}  // namespace graphferry::ir
