#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

/// Lowers CAST, which converts the stored values without applying their scale, and saturates to
/// uint8.
Values lower_cast(const Context& op) {
  const Value x = op.stored("x");
  const DType to = op.output_type().kind->dtype;
  return {cast(to == DType::UInt8 && x.dtype() != to ? clip(x, 0, 255) : x, to)};
}

/// Lowers DIV. Integer division rounds down, and gives 0 for a divisor of 0.
Values lower_divide(const Context& op) {
  const Value a = op.real("a");
  const Value b = op.real("b");
  if (is_float(a.dtype())) return {op.activated(a / b)};
  // In 64 bits, neither subtracting the remainder nor dividing by -1 can overflow.
  const Value divisor = cast(b, DType::Int64);
  const Value is_zero = equal(divisor, 0);
  const Value quotient = floored_quotient(cast(a, DType::Int64), where(is_zero, 1, divisor));
  return {op.activated(cast(where(is_zero, 0, quotient), a.dtype()))};
}

Values lower_elu(const Context& op) {
  return {emit(Op::Elu, {op.real("x")}, {{"alpha", op.number("alpha")}})};
}

Values lower_not_equal(const Context& op) { return {~equal(op.real("a"), op.real("b"))}; }

/// Lowers PRELU. Unlike ONNX's PRelu, it also broadcasts the input to the shape of the slopes.
Values lower_prelu(const Context& op) {
  const Value alpha = op.real("alpha");
  return {emit(Op::PRelu, {expand(op.real("x"), {shape_of(alpha)}), alpha})};
}

Values lower_rsqrt(const Context& op) { return {emit(Op::Reciprocal, {sqrt(op.real("x"))})}; }

Values lower_select(const Context& op) {
  return {where(op.stored("condition"), op.in_output_type("a"), op.in_output_type("b"))};
}

}  // namespace

Lowerings elementwise_lowerings() {
  return {{"cast", lower_cast},           {"divide", lower_divide}, {"elu", lower_elu},
          {"not_equal", lower_not_equal}, {"prelu", lower_prelu},   {"rsqrt", lower_rsqrt},
          {"select", lower_select}};
}

}  // namespace graphferry::frontends::nnapi
