// Elementwise operators, and operators that lower to a matmul.

#include <cmath>
#include <numbers>

#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"
#include "ir/build/matrices.h"
#include "ir/lazy_tensor.h"

namespace graphferry::frontends::onnx {
namespace {

// No kernel computes in uint64, so these work on its bits as int64.
Value unsigned_less(Value a, Value b) { return a + INT64_MIN < b + INT64_MIN; }
Value unsigned_half(Value x) {
  return floored_quotient(x, 2) + cast(x < 0, DType::Int64) * INT64_MIN;
}

Value combined(Op op, Value a, Value b) {
  if (a.dtype() != DType::UInt64 || op == Op::Add) return emit(op, {a, b});
  const Value x = cast(a, DType::Int64), y = cast(b, DType::Int64), is_less = unsigned_less(x, y);
  if (op != Op::Min && op != Op::Max) return cast(emit(op, {x, y}), a.dtype());
  return cast(op == Op::Min ? where(is_less, x, y) : where(is_less, y, x), a.dtype());
}

Values lower_variadic(OpView& op) {
  const Values terms = op.inputs("rest");
  require(!terms.empty(), "it has no operands");
  const bool averages = op.row().is_on("averages");
  const auto operand = [&](Value term) { return averages ? at_least_float32(term) : term; };
  Value y = operand(terms[0]);
  for (Value term : sublist(terms, 1)) y = combined(function_of(op), y, operand(term));
  return {averages ? cast(y / terms.size(), terms[0].dtype()) : y};
}

/// The exponent's type may differ from the base's, and the exponent must not be rounded to it.
Values lower_pow(OpView& op) {
  const Value base = op.input("X"), exponent = op.input("Y");
  DType dtype = base.dtype();
  if (!is_float(dtype)) {
    if (is_float(exponent.dtype())) dtype = DType::Float64;
  } else if (exponent.dtype() != dtype && exponent.dtype() != DType::Float16 &&
             !(exponent.constant() && casts_exactly(exponent.constant(), dtype))) {
    const bool fits_float32 = dtype == DType::Float16 && exponent.dtype() == DType::Float32;
    dtype = fits_float32 ? DType::Float32 : DType::Float64;
  }
  return {cast(power(cast(base, dtype), cast(exponent, dtype)), base.dtype())};
}

Values lower_cast_like(OpView& op) { return {cast(op.input("X"), op.input("model").dtype())}; }

Values lower_celu(OpView& op) {
  const double alpha = op["alpha"].real();
  const Value x = op.input("X");
  if (alpha < 0) return {where(x > 0, x, (exp(x / alpha) - 1) * alpha)};
  return {emit(Op::Elu, {x / alpha}) * alpha};
}

Values lower_mish(OpView& op) {
  const Value x = op.input("X");
  return {x * tanh(emit(Op::Softplus, {x}))};
}

Values lower_thresholded_relu(OpView& op) {
  const Value x = op.input("X");
  return {where(x > op["alpha"].real(), x, 0)};
}

Values lower_shrink(OpView& op) {
  const Value given = op.input("X");
  const Value x = is_float(given.dtype()) ? given : cast(given, DType::Float64);
  const double bound = op["lambd"].real(), bias = op["bias"].real();
  return {cast(where(x < -bound, x + bias, where(x > bound, x - bias, 0)), given.dtype())};
}

Values lower_is_infinite(OpView& op) {
  const Value x = op.input("X");
  const auto is = [&](const char* flag, double infinity) {
    return equal(x, op[flag].flag() ? infinity : NAN);
  };
  return {is("detect_positive", INFINITY) | is("detect_negative", -INFINITY)};
}

Values lower_bitwise_not(OpView& op) {
  return {cast(-1 - cast(op.input("X"), DType::Int64), op.input("X").dtype())};
}

Values lower_shift(OpView& op) {
  const Value x = cast(op.input("A"), DType::Int64), amount = cast(op.input("B"), DType::Int64);
  if (op["direction"].text() == "LEFT") return {cast(x * power(2, amount), op.input("A").dtype())};
  const Value shifted =
      op.input("A").dtype() == DType::UInt64
          ? where(amount > 0, unsigned_half(x) / power(2, maximum(amount - 1, 0)), x)
          : x / power(2, amount);
  return {cast(shifted, op.input("A").dtype())};
}

Values lower_mod(OpView& op) {
  if (op.input("A").dtype() != DType::UInt64)
    return {emit(Op::Mod, {op.input("A"), op.input("B")}, op.attributes_for(Op::Mod))};
  op.skip("fmod");
  const Value x = cast(op.input("A"), DType::Int64), divisor = cast(op.input("B"), DType::Int64);
  const Value rest = where(divisor < 0, x, x - unsigned_half(x) / divisor * 2 * divisor);
  return {cast(where(unsigned_less(rest, divisor), rest, rest - divisor), DType::UInt64)};
}

Values lower_cast(OpView& op) {
  op.skip(kNarrowType);
  return {emit(Op::Cast, {op.input("X")}, op.attributes_for(Op::Cast))};
}

struct FloatLayout {
  explicit FloatLayout(DType dtype)
      : mantissa_bits(dtype == DType::Float16   ? 10
                      : dtype == DType::Float32 ? 23
                                                : 52),
        bias(dtype == DType::Float16   ? 15
             : dtype == DType::Float32 ? 127
                                       : 1023),
        sign(static_cast<int64_t>(~uint64_t{0} << (8 * size_of(dtype) - 1))) {}

  int64_t unit() const { return int64_t{1} << mantissa_bits; }

  int64_t mantissa_bits, bias;
  /// The sign bit, extended to 64 bits.
  int64_t sign;
};

/// Returns the bits of floats as a signed integer. Every NaN becomes the usual quiet one.
Value bits_of(Value given) {
  const FloatLayout layout(given.dtype());
  const Value x = cast(given, DType::Float64), is_finite = abs(x) < HUGE_VAL;
  const Value size = where(is_finite, abs(x), 1),
              smallest = scalar_like(x, std::ldexp(1, 1 - static_cast<int>(layout.bias)));
  const Value guess =
      minimum(emit(Op::Round, {log(maximum(size, smallest)) / std::numbers::ln2}), layout.bias);
  const Value exponent = maximum(where(size < power(2, guess), guess - 1, guess), 1 - layout.bias);
  const Value finite = cast(exponent + (layout.bias - 1), DType::Int64) * layout.unit() +
                       cast(size / power(2, exponent) * layout.unit(), DType::Int64);
  const Value special = cast(emit(Op::IsNaN, {x}), DType::Int64) * (layout.unit() / 2) +
                        (2 * layout.bias + 1) * layout.unit();
  return where(is_finite, finite, special) +
         cast((x < 0) | (1 / x < 0), DType::Int64) * layout.sign;
}

Value float_from(Value bits, DType dtype) {
  const FloatLayout layout(dtype);
  const Value magnitude = where(bits < 0, bits - layout.sign, bits),
              field = magnitude / layout.unit();
  const Value mantissa = magnitude - field * layout.unit();
  const Value fraction =
      cast(where(field > 0, mantissa + layout.unit(), mantissa), DType::Float64) / layout.unit();
  const Value size =
      where(field <= 2 * layout.bias,
            fraction * power(2, cast(maximum(field, 1) - layout.bias, DType::Float64)),
            where(mantissa > 0, scalar_like(fraction, NAN), HUGE_VAL));
  return cast(size * cast(where(bits < 0, scalar_like(bits, -1), 1), DType::Float64), dtype);
}

/// Reinterprets bits by arithmetic, since few runtimes can do it directly.
Values lower_bit_cast(OpView& op) {
  const Value x = op.input("X");
  const DType to = op["to"].dtype();
  require(size_of(to) == size_of(x.dtype()), "{} and {} differ in size", name_of(x.dtype()),
          name_of(to));
  if (is_float(x.dtype()) == is_float(to)) return {cast(x, to)};
  if (!is_float(to)) return {cast(bits_of(x), to)};
  const DType with_sign = size_of(to) == 2   ? DType::Int16
                          : size_of(to) == 4 ? DType::Int32
                                             : DType::Int64;
  return {float_from(cast(cast(x, with_sign), DType::Int64), to)};
}

Values lower_swish(OpView& op) {
  return {op.input("X") * sigmoid(op.input("X") * op["alpha"].real())};
}

Values lower_determinant(OpView& op) {
  return {cast(determinant(cast(op.input("X"), DType::Float64)), op.input("X").dtype())};
}

Values lower_dropout(OpView& op) {
  if (op.has("training_mode") && op["training_mode"].flag()) refuse("it is in training mode");
  const Value x = op.input("X");
  if (op.output_count("mask") == 0) return {x};
  return {x, cast(filled_like(x, 1), DType::Bool)};
}

Values lower_random(OpView& op) {
  Value like = op.optional_input("X");
  const DType dtype = op.has("dtype") ? op["dtype"].dtype() : op.input("X").dtype();
  like = like ? cast(like, dtype)
              : expand(op.builder().scalar(dtype, 0), to_terms(op["shape"].ints()));
  return {emit(function_of(op), {like}, op.attributes_for(function_of(op)))};
}

Values lower_einsum(OpView& op) { return {einsum(op["equation"].text(), op.inputs("rest"))}; }

}  // namespace

Values lower_gemm(OpView& op) {
  const double alpha = op["alpha"].real(), beta = op["beta"].real();
  const DType dtype = op.input("A").dtype();
  if (!is_float(dtype) && (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
    refuse("alpha or beta is a fraction, and ONNX doesn't say how to round integers after scaling");
  // The matmul may overflow fp16 before alpha scales it down.
  const auto operand = [&](Value x) { return alpha == 1 ? x : at_least_float32(x); };
  const auto factor = [&](const char* slot, const char* flag) {
    return operand(op[flag].flag() ? transpose(op.input(slot), {1, 0}) : op.input(slot));
  };
  const Value product = matmul(factor("A", "transA"), factor("B", "transB")) * alpha;
  const Value c = op.optional_input("C");
  // As in BLAS, a beta of 0 leaves C unread, even if it holds NaN.
  return {cast(c && beta != 0 ? product + operand(c) * beta : product, dtype)};
}

Value at_least_float32(Value x) {
  return x.dtype() == DType::Float16 ? cast(x, DType::Float32) : x;
}

Value scalar_if_single(Value x) {
  return x && x.type().has_rank() && x.rank() > 0 && element_count(x.shape()) == 1 ? reshape(x, {})
                                                                                   : x;
}

Lowerings arithmetic_lowerings() {
  return {
      {"bit_cast", lower_bit_cast}, {"bitwise_not", lower_bitwise_not},
      {"cast", lower_cast},         {"cast_like", lower_cast_like},
      {"celu", lower_celu},         {"determinant", lower_determinant},
      {"dropout", lower_dropout},   {"einsum", lower_einsum},
      {"gemm", lower_gemm},         {"is_infinite", lower_is_infinite},
      {"mish", lower_mish},         {"mod", lower_mod},
      {"pow", lower_pow},           {"random", lower_random},
      {"shift", lower_shift},       {"shrink", lower_shrink},
      {"swish", lower_swish},       {"thresholded_relu", lower_thresholded_relu},
      {"variadic", lower_variadic},
  };
}

}  // namespace graphferry::frontends::onnx
