#include "ir/build/math.h"

#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

Value binary(Op op, Term a, Term b, const Attributes& attributes = {}) {
  const Value model = a.value() ? a.value() : b.value();
  return emit(op, {scalar_like(model, a), scalar_like(model, b)}, attributes);
}

}  // namespace

Value Term::as(Builder& builder, DType dtype) const {
  if (real_) return builder.scalar(dtype, *real_);
  return integer_ ? builder.constant(Tensor::of(Ints{*integer_}, {}).cast(dtype)) : value_;
}

bool Term::is_number(double number) const {
  return integer_ ? static_cast<double>(*integer_) == number : real_ == number;
}

Value emit(Op op, const Values& inputs, const Attributes& attributes) {
  const auto present = std::ranges::find_if(inputs, [](Value input) { return bool(input); });
  require(present != inputs.end(), "{} has no operand", name_of(op));
  return present->builder().emit(op, inputs, attributes)[0];
}

Value scalar_like(Value model, Term number) { return number.as(model.builder(), model.dtype()); }

Value cast(Value x, DType dtype) {
  return x.dtype() == dtype ? x : emit(Op::Cast, {x}, {{"to", dtype}});
}

std::optional<double> number_in(Value x) {
  if (!x || !x.constant() || x.constant().size() != 1) return std::nullopt;
  return x.constant().to_floats()[0];
}

Value operator+(Term a, Term b) { return b.is_number(0) ? a.value() : binary(Op::Add, a, b); }
Value operator-(Term a, Term b) { return b.is_number(0) ? a.value() : binary(Op::Sub, a, b); }
Value operator*(Term a, Term b) { return b.is_number(1) ? a.value() : binary(Op::Mul, a, b); }
Value operator/(Term a, Term b) { return b.is_number(1) ? a.value() : binary(Op::Div, a, b); }
Value operator-(Value x) { return emit(Op::Neg, {x}); }

Value floored_remainder(Term a, Term b) {
  if (!is_float((a.value() ? a : b).value().dtype())) return binary(Op::Mod, a, b);
  const Value truncated = binary(Op::Mod, a, b, {{"fmod", 1}});
  const Value divisor = scalar_like(truncated, b);
  const Value signs_differ = ((truncated < 0) & (divisor > 0)) | ((truncated > 0) & (divisor < 0));
  return where(signs_differ, truncated + divisor, truncated);
}

Value floored_quotient(Term a, Term b) {
  if (!is_float((a.value() ? a : b).value().dtype())) return (a - floored_remainder(a, b)) / b;
  // This follows Python, because a / b itself can round up to a whole number.
  return emit(Op::Round, {(a - floored_remainder(a, b)) / b});
}

Value power(Term base, Term exponent) { return binary(Op::Pow, base, exponent); }
Value minimum(Term a, Term b) { return binary(Op::Min, a, b); }
Value maximum(Term a, Term b) { return binary(Op::Max, a, b); }

Value clip(Value x, Term low, Term high) {
  return emit(Op::Clip, {x, scalar_like(x, low), scalar_like(x, high)});
}

Value operator<(Term a, Term b) { return binary(Op::Less, a, b); }
Value operator<=(Term a, Term b) { return binary(Op::LessOrEqual, a, b); }
Value operator>(Term a, Term b) { return binary(Op::Greater, a, b); }
Value operator>=(Term a, Term b) { return binary(Op::GreaterOrEqual, a, b); }
Value equal(Term a, Term b) { return binary(Op::Equal, a, b); }
Value operator&(Value a, Value b) { return emit(Op::And, {a, b}); }
Value operator|(Value a, Value b) { return emit(Op::Or, {a, b}); }
Value operator~(Value x) { return emit(Op::Not, {x}); }

Value where(Value condition, Term a, Term b) {
  const Value model = a.value() ? a.value() : b.value();
  return emit(Op::Where, {condition, scalar_like(model, a), scalar_like(model, b)});
}

Value round_half_away(Value x) {
  // Adding 0.5 would round up the float just below 0.5, and some large odd numbers.
  const double almost_half = x.dtype() == DType::Float64   ? 0.5 - 0x1p-54
                             : x.dtype() == DType::Float32 ? 0.5 - 0x1p-25
                                                           : 0.5 - 0x1p-12;
  return emit(Op::Sign, {x}) * floor(abs(x) + almost_half);
}

Value reduce(Op op, Value x, const Ints& axes, bool keep_axes) {
  if (x.type().has_rank() && x.rank() == 0) return x;
  return emit(op, {x}, {{"axes", axes}, {"keepdims", keep_axes}});
}

Value sum(Value x, const Ints& axes, bool keep_axes) {
  return reduce(Op::ReduceSum, x, axes, keep_axes);
}

Value mean(Value x, const Ints& axes, bool keep_axes) {
  return reduce(Op::ReduceMean, x, axes, keep_axes);
}

Value any(Value x, const Ints& axes, bool keep_axes) {
  return sum(cast(x, DType::Int32), axes, keep_axes) > 0;
}

Value count(Value x, const Ints& axes, bool keep_axes) {
  return cast(sum(cast(x, DType::Int32), axes, keep_axes), DType::Int64);
}

Value argmax(Value x, int64_t axis, bool keep_axis) {
  return emit(Op::ArgMax, {x}, {{"axis", axis}, {"keepdims", keep_axis}});
}

Value cumulative_sum(Value x, int64_t axis, bool exclusive) {
  return emit(Op::CumSum, {x}, {{"axis", axis}, {"exclusive", exclusive}});
}

Ranked top_k(Value x, Term k, int64_t axis, bool largest) {
  const Values outputs = x.builder().emit(Op::TopK, {x, index_vector(x.builder(), {k})},
                                          {{"axis", axis}, {"largest", largest}});
  return {outputs[0], outputs[1]};
}

}  // namespace graphferry::ir
