// Elementwise operators, quantization, and operators that lower to a matmul.

#include <cmath>
#include <numbers>

#include "frontends/onnx/lower/lowering.h"
#include "ir/lazy_tensor.h"

namespace graphferry::frontends::onnx {
namespace {

Values lower_variadic(OpView& op) {
  const Values terms = op.inputs("rest");
  require(!terms.empty(), "it has no operands");
  const bool averages = op.row().is_on("averages");
  const auto operand = [&](Value term) { return averages ? at_least_float32(term) : term; };
  Value y = operand(terms[0]);
  for (Value term : sublist(terms, 1)) y = emit(function_of(op), {y, operand(term)});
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

Value as_int64(Value x) {
  if (x.dtype() == DType::UInt64) refuse("arithmetic on uint64 is not supported");
  return cast(x, DType::Int64);
}

Values lower_bitwise_not(OpView& op) {
  return {cast(-1 - as_int64(op.input("X")), op.input("X").dtype())};
}

Values lower_shift(OpView& op) {
  const Value x = as_int64(op.input("A"));
  const Value factor = power(2, as_int64(op.input("B")));
  return {cast(op["direction"].text() == "LEFT" ? x * factor : x / factor, op.input("A").dtype())};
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

/// Reads a scale or a zero point. If its shape is [1], it applies to the whole tensor regardless of
/// `axis`. onnxruntime's quantizer writes that shape for biases.
Value quantization_parameter(OpView& op, const std::string& slot) {
  const Value parameter = slot == "scale" ? op.input(slot) : op.optional_input(slot);
  return op["block_size"].integer() == 0 ? scalar_if_single(parameter) : parameter;
}

/// A scale or a zero point, shaped to broadcast against `x`.
Value per_element(OpView& op, Value parameter, Value x) {
  const int64_t block = op["block_size"].integer();
  if (block == 0 && parameter.rank() == 0) return parameter;
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  if (block == 0) return unsqueeze_back(parameter, x.rank() - axis);
  return gather(parameter, positions(dim_size(x, axis)) / block, axis);
}

Values lower_quantize(OpView& op) {
  const Value x = op.input("X"), scale = quantization_parameter(op, "scale");
  Value zero = quantization_parameter(op, "zero_point");
  if (const int64_t asked = op["output_dtype"].integer(); asked != 0 && !zero)
    zero = cast(filled_like(scale, 0), dtype_from_number(asked));
  const DType dtype = zero ? zero.dtype() : DType::UInt8;
  if (size_of(dtype) == 1 && op["block_size"].integer() == 0)
    return {
        emit(Op::QuantizeLinear, {cast(x, scale.dtype()), scale, zero}, {{"axis", op["axis"]}})};
  require(is_integer(dtype) && size_of(dtype) <= 2, "it can't quantize to {}", name_of(dtype));
  Value quantized =
      emit(Op::Round, {cast(x, DType::Float32) / cast(per_element(op, scale, x), DType::Float32)});
  if (zero) quantized = quantized + cast(per_element(op, zero, x), DType::Float32);
  const int64_t levels = int64_t{1} << 8 * size_of(dtype);
  const int64_t lowest = dtype == DType::Int8 || dtype == DType::Int16 ? -levels / 2 : 0;
  return {cast(clip(quantized, lowest, lowest + levels - 1), dtype)};
}

Value centred(Value x, Value zero, DType dtype) {
  return zero ? cast(x, dtype) - cast(zero, dtype) : cast(x, dtype);
}

Values lower_dequantize(OpView& op) {
  const Value x = op.input("X"), scale = quantization_parameter(op, "scale"),
              zero = quantization_parameter(op, "zero_point");
  if (size_of(x.dtype()) != 2 && op["block_size"].integer() == 0)
    return {emit(Op::DequantizeLinear, {x, scale, zero}, {{"axis", op["axis"]}})};
  const Value quantized = centred(x, zero ? per_element(op, zero, x) : zero, DType::Float32);
  return {cast(quantized * cast(per_element(op, scale, x), DType::Float32), scale.dtype())};
}

Values lower_dynamic_quantize(OpView& op) {
  const Value x = op.input("X");
  const Value low = minimum(reduce(Op::ReduceMin, x), 0),
              high = maximum(reduce(Op::ReduceMax, x), 0);
  const Value scale = where(high > low, (high - low) / 255, 1);
  const Value zero = cast(emit(Op::Round, {clip(-(low / scale), 0, 255)}), DType::UInt8);
  return {emit(Op::QuantizeLinear, {x, scale, zero}), scale, zero};
}

/// Shapes a quantization parameter of a matmul's left operand. A vector has one entry per row.
Value by_row(Value parameter) {
  parameter = scalar_if_single(parameter);
  return parameter && parameter.rank() == 1 ? unsqueeze(parameter, {1}) : parameter;
}

Value integer_matmul(OpView& op) {
  return matmul(
      centred(op.input("A"), by_row(op.optional_input("a_zero")), DType::Int32),
      centred(op.input("B"), scalar_if_single(op.optional_input("b_zero")), DType::Int32));
}

Values lower_integer_matmul(OpView& op) { return {integer_matmul(op)}; }

Values lower_quantized_matmul(OpView& op) {
  const auto scale = [&](const char* slot) { return cast(op.input(slot), DType::Float32); };
  const Value factor =
      by_row(scale("a_scale")) * scalar_if_single(scale("b_scale")) / by_row(scale("y_scale"));
  const Value quantized = cast(integer_matmul(op), DType::Float32) * factor;
  return {emit(Op::QuantizeLinear,
               {quantized, scalar_like(quantized, 1), reshape(op.input("y_zero"), {})})};
}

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

Values lower_einsum(OpView& op) { return {einsum(op["equation"].text(), op.inputs("rest"))}; }

/// Computes a cosine with Sin, because runtimes have a float64 Sin but no float64 Cos.
Value cosine(Value angle) { return emit(Op::Sin, {angle + std::numbers::pi / 2}); }

/// Computes the Fourier transform of [..., samples, 1 or 2] as a float64 matmul.
Value fourier(Value x, Value length, bool is_one_sided, bool is_inverse) {
  const Value signal = cast(slice(x, -2, 0, length), DType::Float64);
  const Value turns =
      floored_remainder(unsqueeze(positions(is_one_sided ? length / 2 + 1 : length), {1}) *
                            positions(dim_size(signal, -2)),
                        length);
  const Value count = cast(length, DType::Float64);
  const Value angles = cast(turns, DType::Float64) *
                       (is_inverse ? 2 * std::numbers::pi : -2 * std::numbers::pi) / count;
  if (!x.dim(-1).is_constant()) refuse("whether its signal is complex depends on the data");
  const Value even = matmul(cosine(angles), signal), odd = matmul(emit(Op::Sin, {angles}), signal);
  const Value y = x.dim(-1) == 1 ? concat({even, odd}, -1)
                                 : even + concat({-slice(odd, -1, 1, 2), slice(odd, -1, 0, 1)}, -1);
  return cast(is_inverse ? y / count : y, x.dtype());
}

Values lower_fourier(OpView& op) {
  const Value x = op.input("X");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  const bool is_one_sided = op["onesided"].flag(), is_inverse = op["inverse"].flag();
  if (is_one_sided && is_inverse) refuse("a one-sided inverse is not supported");
  const Value length = op.has("length") ? op.scalar("length") : dim_size(x, axis);
  return {move_axis(fourier(move_axis(x, axis, -2), length, is_one_sided, is_inverse), -2, axis)};
}

Values lower_short_time_fourier(OpView& op) {
  const Value x = unsqueeze_back(op.input("X"), 3), window = op.optional_input("window");
  const Value step = op.scalar("step");
  const Value length = window && !op.has("length") ? dim_size(window, 0) : op.scalar("length");
  const Value starts = positions((dim_size(x, 1) - length) / step + 1) * step;
  const Value frames = gather(x, unsqueeze(starts, {1}) + positions(length), 1);
  return {fourier(window ? frames * unsqueeze(window, {1}) : frames, length, op["onesided"].flag(),
                  false)};
}

Values lower_cosine_window(OpView& op) {
  const Value size = cast(op.input("X"), DType::Float64);
  const Value angles = cast(positions(op.input("X")), DType::Float64) * (2 * std::numbers::pi) /
                       (op["periodic"].flag() ? size : size - 1);
  const Floats terms = op["terms"].reals();
  return {cast(terms[0] - cosine(angles) * terms[1] + cosine(angles * 2) * terms[2],
               op["output_datatype"].dtype())};
}

}  // namespace

Value at_least_float32(Value x) {
  return x.dtype() == DType::Float16 ? cast(x, DType::Float32) : x;
}

Value scalar_if_single(Value x) {
  return x && x.type().has_rank() && x.rank() > 0 && element_count(x.shape()) == 1 ? reshape(x, {})
                                                                                   : x;
}

Lowerings arithmetic_lowerings() {
  return {
      {"bitwise_not", lower_bitwise_not},
      {"cast_like", lower_cast_like},
      {"celu", lower_celu},
      {"cosine_window", lower_cosine_window},
      {"dequantize", lower_dequantize},
      {"dropout", lower_dropout},
      {"dynamic_quantize", lower_dynamic_quantize},
      {"einsum", lower_einsum},
      {"fourier", lower_fourier},
      {"gemm", lower_gemm},
      {"integer_matmul", lower_integer_matmul},
      {"is_infinite", lower_is_infinite},
      {"mish", lower_mish},
      {"pow", lower_pow},
      {"quantize", lower_quantize},
      {"quantized_matmul", lower_quantized_matmul},
      {"random", lower_random},
      {"shift", lower_shift},
      {"short_time_fourier", lower_short_time_fourier},
      {"shrink", lower_shrink},
      {"thresholded_relu", lower_thresholded_relu},
      {"variadic", lower_variadic},
  };
}

}  // namespace graphferry::frontends::onnx
