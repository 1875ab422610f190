#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "ir/schema.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns X and Y, promoted to one type and aligned for broadcasting. `axis` is the axis of the
/// higher-rank operand at which the lower-rank one starts.
Values aligned_operands(Context& op) {
  const DType dtype = promoted(op.input("X").dtype(), op.input("Y").dtype());
  Values operands = {cast(op.input("X"), dtype), cast(op.input("Y"), dtype)};
  const int64_t axis = op.has("axis") ? op["axis"].integer() : -1;
  if (axis == -1) return operands;
  const bool x_is_lower = operands[0].rank() < operands[1].rank();
  Value& lower = operands[x_is_lower ? 0 : 1];
  const int64_t rank = operands[x_is_lower ? 1 : 0].rank();
  require(0 <= axis && axis <= rank, "axis is {}, but the operands have {} axes", axis, rank);
  // Fluid allows extra trailing dimensions of 1, and ignores `axis` if the shapes are equal.
  while (lower.rank() > rank - axis && lower.dim(-1) == 1 &&
         operands[0].shape() != operands[1].shape()) {
    lower = squeeze(lower, {-1});
  }
  lower = unsqueeze_back(lower, rank - axis);
  return operands;
}

Values lower_binary(Context& op) { return {emit(function_of(op), aligned_operands(op))}; }

Values lower_equal(Context& op) {
  const Values v = aligned_operands(op);
  return {nearly_equal(op, v[0], v[1])};
}

Values lower_not_equal(Context& op) { return {~lower_equal(op)[0]}; }

/// Whether shape inference knows every element as an expression of dimensions.
bool is_shape_arithmetic(Value x) {
  const std::optional<Contents> known = contents_of(x.facts());
  return known && !contains(*known, std::nullopt);
}

Values lower_floor_divide(Context& op) {
  const Values v = aligned_operands(op);
  const bool truncates = op["truncates"].flag();
  if (is_float(v[0].dtype())) return {floored_quotient(v[0], v[1])};
  if (truncates) return {v[0] / v[1]};
  // Shape inference can follow this form, but it overflows near the limits of the type.
  if (std::ranges::all_of(v, is_shape_arithmetic)) return {floored_quotient(v[0], v[1])};
  const Value quotient = v[0] / v[1];
  const Value rounded_up = ~equal(v[0] - quotient * v[1], floored_remainder(v[0], v[1]));
  return {quotient - cast(rounded_up, quotient.dtype())};
}

Values lower_remainder(Context& op) {
  const Values v = aligned_operands(op);
  return {op["truncates"].flag() ? emit(Op::Mod, v, {{"fmod", 1}}) : floored_remainder(v[0], v[1])};
}

/// Computes the maximum or minimum. If one operand is NaN, the result is the other operand.
Values lower_extreme_of_numbers(Context& op) {
  const Values v = aligned_operands(op);
  const Value extreme = emit(function_of(op), v);
  if (!is_float(extreme.dtype())) return {extreme};
  return {where(emit(Op::IsNaN, {v[0]}), v[1], where(emit(Op::IsNaN, {v[1]}), v[0], extreme))};
}

Values lower_logical(Context& op) {
  Values operands = {op.input("X")};
  if (function_of(op) != Op::Not) operands.push_back(op.input("Y"));
  return {emit(function_of(op), map(operands, [](Value x) { return cast(x, DType::Bool); }))};
}

Values lower_bitwise(Context& op) {
  const Values v = aligned_operands(op);
  const std::string logical = op["function"].text();
  return {emit(find_op(v[0].dtype() == DType::Bool ? logical : "Bitwise" + logical).value(), v)};
}

Values lower_bitwise_not(Context& op) {
  const Value x = op.input("X");
  return {x.dtype() == DType::Bool ? ~x : -1 - x};
}

Values lower_add_all(Context& op) {
  Value total;
  for (Value term : op.inputs("X")) total = total ? total + term : term;
  return {total};
}

/// Lowers `scale`. The factor and the bias are first cast to the tensor's type, so they are
/// truncated for an integer tensor.
Values lower_scale(Context& op) {
  const Value x = op.input("X");
  const Term factor = term_of(op, "scale", x.dtype());
  const Term bias = term_of(op, "bias", x.dtype());
  return {op["bias_after_scale"].flag() ? x * factor + bias : (x + bias) * factor};
}

Values lower_increment(Context& op) {
  return {op.input("X") + term_of(op, "step", op.input("X").dtype())};
}

Values lower_clip(Context& op) {
  const Value x = op.input("X");
  const auto bound = [&](const char* name) {
    const Value value = op.scalar(name, is_float(x.dtype()) ? x.dtype() : DType::Float64);
    if (is_float(x.dtype())) return value;
    // A bound outside the integer type's range means that there is no bound.
    const std::optional<double> number = number_in(value);
    const IntegerRange range = range_of(x.dtype());
    if (number && (*number <= static_cast<double>(range.lowest) - 1 ||
                   *number >= static_cast<double>(range.highest) + 1))
      return Value();
    return op.scalar(name, x.dtype());
  };
  return {clip(x, bound("min"), bound("max"))};
}

Values lower_cast(Context& op) { return {cast(op.input("X"), op.dtype("dtype"))}; }

Values lower_square(Context& op) { return {op.input("X") * op.input("X")}; }

Values lower_rsqrt(Context& op) { return {emit(Op::Reciprocal, {sqrt(op.input("X"))})}; }

/// Returns X, cast to float32 if it isn't a float. Exponentials and logarithms of integers are
/// float32, whatever the file declares (phi/kernels/funcs/activation_functor.h).
Value real_operand(Context& op) {
  const Value x = op.input("X");
  return is_float(x.dtype()) ? x : cast(x, DType::Float32);
}

Values lower_real_function(Context& op) { return {emit(function_of(op), {real_operand(op)})}; }

Values lower_logarithm(Context& op) {
  return {log(real_operand(op)) / std::log(op["base"].real())};
}

Values lower_log1p(Context& op) {
  const Value x = real_operand(op);
  const Value sum = x + 1;
  // Near zero, the factor x / (sum - 1) corrects the rounding error of the sum.
  return {where(equal(sum, 1), x, where(abs(x) < 0.5, log(sum) * (x / (sum - 1)), log(sum)))};
}

/// Computes exp(x) - 1 in a form that avoids cancellation near zero.
Values lower_expm1(Context& op) {
  const Value x = real_operand(op);
  return {tanh(x / 2) * (exp(x) + 1)};
}

Values lower_logit(Context& op) {
  const double epsilon = op["eps"].real();
  const Value p = epsilon > 0 ? clip(op.input("X"), epsilon, 1 - epsilon) : op.input("X");
  return {log(p / (1 - p))};
}

/// Lowers floor and ceil, which leave integers unchanged.
Values lower_to_whole(Context& op) {
  const Value x = op.input("X");
  return {is_float(x.dtype()) ? emit(function_of(op), {x}) : x};
}

Value truncated(Value x) { return is_float(x.dtype()) ? where(x < 0, ceil(x), floor(x)) : x; }

Values lower_trunc(Context& op) { return {truncated(op.input("X"))}; }

Values lower_truncated_divide(Context& op) {
  return {truncated(emit(Op::Div, aligned_operands(op)))};
}

Values lower_round(Context& op) {
  const Value x = op.input("X");
  const double decimals = op["decimals"].real();
  const bool away = op["halves_away"].flag();
  if (!is_float(x.dtype()) && decimals >= 0) return {x};
  const auto round = [&](Value value) {
    return away ? round_half_away(value) : emit(Op::Round, {value});
  };
  const double unit = std::pow(10, std::abs(decimals));
  return {decimals >= 0 ? round(x * unit) / unit : round(x / unit) * unit};
}

Values lower_atan2(Context& op) {
  const DType dtype = is_float(op.input("X1").dtype()) ? op.input("X1").dtype() : DType::Float64;
  return {atan2(cast(op.input("X1"), dtype), cast(op.input("X2"), dtype))};
}

Values lower_lerp(Context& op) {
  const Value x = op.input("X");
  return {x + op.input("Weight") * (op.input("Y") - x)};
}

Values lower_classify(Context& op) {
  const Value x = op.input("X");
  const std::string kind = op["kind"].text();
  if (!is_float(x.dtype()))
    return {expand(op.builder().scalar(DType::Bool, kind == "finite" ? 1 : 0), {shape_of(x)})};
  if (kind == "not a number") return {emit(Op::IsNaN, {x})};
  return {kind == "finite" ? abs(x) < HUGE_VAL : equal(abs(x), HUGE_VAL)};
}

Values lower_is_close(Context& op) {
  const auto tolerance = [&](const char* name) {
    const bool is_text = op.tensors(name).empty() && op[name].is_text();
    return is_text
               ? op.builder().scalar(DType::Float64, std::strtod(op[name].text().c_str(), nullptr))
               : op.scalar(name, DType::Float64);
  };
  const Value a = cast(op.input("Input"), DType::Float64);
  const Value b = cast(op.input("Other"), DType::Float64);
  const Value gap = abs(a - b);
  Value close =
      equal(a, b) | ((gap <= tolerance("atol") + tolerance("rtol") * abs(b)) & (gap < HUGE_VAL));
  if (op["equal_nan"].flag()) close = close | (emit(Op::IsNaN, {a}) & emit(Op::IsNaN, {b}));
  return {op["all"].flag() ? ~any(~close) : close};
}

}  // namespace

Lowerings arithmetic_lowerings() {
  return {
      {"add_all", lower_add_all},
      {"atan2", lower_atan2},
      {"binary", lower_binary},
      {"bitwise", lower_bitwise},
      {"bitwise_not", lower_bitwise_not},
      {"cast", lower_cast},
      {"classify", lower_classify},
      {"clip", lower_clip},
      {"equal", lower_equal},
      {"expm1", lower_expm1},
      {"extreme_of_numbers", lower_extreme_of_numbers},
      {"floor_divide", lower_floor_divide},
      {"increment", lower_increment},
      {"is_close", lower_is_close},
      {"lerp", lower_lerp},
      {"log1p", lower_log1p},
      {"logarithm", lower_logarithm},
      {"logical", lower_logical},
      {"logit", lower_logit},
      {"not_equal", lower_not_equal},
      {"real_function", lower_real_function},
      {"remainder", lower_remainder},
      {"round", lower_round},
      {"rsqrt", lower_rsqrt},
      {"scale", lower_scale},
      {"square", lower_square},
      {"to_whole", lower_to_whole},
      {"trunc", lower_trunc},
      {"truncated_divide", lower_truncated_divide},
  };
}

}  // namespace graphferry::frontends::paddle
