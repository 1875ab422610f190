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
  if (op == Op::Div && b.is_constant() && b.value() > 0 && a.is_provably_nonnegative()) {
    return floor_divide(a, b.value());
  }
  return std::nullopt;
}

bool is_shape_dtype(DType dtype) { return dtype == DType::Int32 || dtype == DType::Int64; }

Inferred infer_arithmetic(const Signature& in) {
  in.require_same_dtype();
  Facts result = broadcast_operands(in, in.dtype(0));
  const std::optional<Contents> a = in.contents(0);
  const std::optional<Contents> b = in.contents(1);
  if (is_shape_dtype(in.dtype(0)) && a && b && !a->empty() && !b->empty()) {
    Contents contents(std::max(a->size(), b->size()));
    for (size_t i = 0; i < contents.size(); ++i) {
      const std::optional<Dim>& left = (*a)[i % a->size()];
      const std::optional<Dim>& right = (*b)[i % b->size()];
      if (left && right) contents[i] = combine(in.op(), *left, *right);
    }
    result.contents = std::move(contents);
  }
  return {result};
}

Inferred infer_bitwise(const Signature& in) {
  in.require_integer(0);
  return infer_arithmetic(in);
}

Inferred infer_comparison(const Signature& in) {
  in.require_same_dtype();
  return {broadcast_operands(in, DType::Bool)};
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
  return {broadcast_operands(in, in.dtype(1))};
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
  Schemas schemas = {
      {Cast, 1, 1, infer_cast, {{"to", 0, kRequired}}},
      {Clip, 1, 3, infer_clip},
      {DequantizeLinear, 2, 3, infer_dequantize, {{"axis", 1}}},
      {Elu, 1, 1, infer_same_float, {{"alpha", 1.0}}},
      {Gelu, 1, 1, infer_gelu, {{"approximate", "none"}}},
      {HardSigmoid, 1, 1, infer_same_float, {{"alpha", 0.2}, {"beta", 0.5}}},
      {Identity, 1, 1, infer_identity},
      {IsNaN, 1, 1, infer_float_test},
      {LeakyRelu, 1, 1, infer_same_float, {{"alpha", 0.01}}},
      {Mod, 2, 2, infer_arithmetic, {{"fmod", 0}}},
      {Not, 1, 1, infer_logical},
      {QuantizeLinear, 2, 3, infer_quantize, {{"axis", 1}}},
      {RandomNormalLike, 1, 1, infer_same_float, {{"mean", 0.0}, {"scale", 1.0}}},
      {RandomUniformLike, 1, 1, infer_same_float, {{"low", 0.0}, {"high", 1.0}}},
      {Selu,
       1,
       1,
       infer_same_float,
       {{"alpha", 1.6732632423543772}, {"gamma", 1.0507009873554805}}},
      {Where, 3, 3, infer_where},
  };
  for (Op op : {Abs, Neg, Relu, Sign}) schemas.push_back({op, 1, 1, infer_same});
  for (Op op : {Acos,    Acosh, Asin, Asinh,    Atan,      Atanh, Ceil,       Cos,
                Cosh,    Erf,   Exp,  Floor,    HardSwish, Log,   Reciprocal, Round,
                Sigmoid, Sin,   Sinh, Softplus, Softsign,  Sqrt,  Tan,        Tanh}) {
    schemas.push_back({op, 1, 1, infer_same_float});
  }
  // Unlike ONNX's, Max and Min take exactly two operands, and Pow's have one type.
  for (Op op : {Add, Div, Max, Min, Mul, Pow, PRelu, Sub}) {
    schemas.push_back({op, 2, 2, infer_arithmetic});
  }
  for (Op op : {BitwiseAnd, BitwiseOr, BitwiseXor}) schemas.push_back({op, 2, 2, infer_bitwise});
  for (Op op : {Equal, Greater, GreaterOrEqual, Less, LessOrEqual}) {
    schemas.push_back({op, 2, 2, infer_comparison});
  }
  for (Op op : {And, Or, Xor}) schemas.push_back({op, 2, 2, infer_logical});
  return schemas;
}

}  // namespace graphferry::ir
