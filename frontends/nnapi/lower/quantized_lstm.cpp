#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <cmath>

#include "frontends/nnapi/lowerings.h"
#include "support/fixed_point.h"

namespace graphferry::frontends::nnapi {
namespace {

// Lowers the quantized LSTMs, which are defined by their fixed-point arithmetic. A float version
// differs by many quantization steps in the 16-bit state, so every integer operation is reproduced
// here in int64.

constexpr int64_t power_of_two(int64_t exponent) { return int64_t{1} << exponent; }

Value to_int64(Value x) { return cast(x, DType::Int64); }

Value saturated(Value x, DType dtype) {
  return clip(x, range_of(dtype).lowest, range_of(dtype).highest);
}

/// Divides by a power of two, and rounds ties away from zero.
Value rounded_quotient(Value x, Term divisor) {
  const Value by = scalar_like(x, divisor);
  return (x + where(x < 0, -(by / 2), by / 2)) / by;
}

/// Multiplies two fixed-point numbers with `bits` fractional bits, and rounds ties up.
Value fixed_point_multiply(Value a, Term b, int bits = 31) {
  return floored_quotient(a * b + power_of_two(bits - 1), power_of_two(bits));
}

Value scaled(Value x, double factor, int further_exponent = 0) {
  require(factor >= 0 && factor < 0x1p16, "the scales give a factor of {}", factor);
  const FixedPointFactor fixed(factor);
  const int exponent = fixed.exponent + further_exponent;
  const Value multiplied =
      fixed_point_multiply(x * power_of_two(std::max(exponent, 0)), fixed.mantissa);
  return rounded_quotient(multiplied, power_of_two(std::max(-exponent, 0)));
}

/// Looks up a function of an int16, in a table of all its values.
Value tabulated(Value x, int16_t (*function)(int16_t)) {
  const Ints table = map(iota(INT16_MIN, INT16_MAX + 1),
                         [&](int64_t i) -> int64_t { return function(static_cast<int16_t>(i)); });
  return to_int64(
      gather(x.builder().constant(Tensor::of(table).cast(DType::Int16)), x - INT16_MIN));
}

/// Computes the sigmoid of an int16 with 3 integer bits. The result has no integer bits.
int16_t logistic_of(int16_t x) {
  return gemmlowp::logistic(gemmlowp::FixedPoint<int16_t, 3>::FromRaw(x)).raw();
}

/// Computes the tanh of an int16 with `Bits` integer bits. The result has no integer bits.
template <int Bits>
int16_t tanh_of(int16_t x) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, Bits>::FromRaw(x)).raw();
}

/// Applies the sigmoid to several gates at once, so that they share one lookup table.
Values logistics(const Values& gates) {
  return unstack(tabulated(stack(gates, 0), logistic_of), std::ssize(gates), 0);
}

Value centred(const Context& op, const std::string& name) {
  require(op.type(name).is_quantized, "the operand '{}' must be quantized", name);
  return cast(op.stored(name, 2), DType::Int32) - op.type(name).zero_point;
}

Value matmul_transposed(Value x, Value weights) {
  return to_int64(matmul(x, transpose(weights, {1, 0})));
}

Value bias_of(const Context& op, const std::string& gate) {
  require(op.has_operand(gate + "_bias"), "the operand '{}_bias' has no value", gate);
  return to_int64(op.stored(gate + "_bias", 1));
}

/// Lowers QUANTIZED_16BIT_LSTM. Android concatenates the input before the previous output, but the
/// recurrent weights before the input weights. Its own test data relies on this mismatch.
Values lower_quantized_16bit_lstm(const Context& op) {
  require(std::abs(std::log2(op.type("cell_state").scale) + 11) < 1e-3,
          "the cell state's scale must be 2^-11");
  const Value joined = concat({centred(op, "input"), centred(op, "output_state")}, 1);
  const auto gate = [&](const std::string& name) {
    const Value weights =
        concat({centred(op, "recurrent_to_" + name), centred(op, "input_to_" + name)}, 1);
    const double factor = 4096 * static_cast<float>(op.type("input_bias").scale);
    return saturated(scaled(matmul_transposed(joined, weights) + bias_of(op, name), factor),
                     DType::Int16);
  };
  const Values gates = logistics({gate("input"), gate("forget"), gate("output")});
  const Value added =
      rounded_quotient(fixed_point_multiply(gates[0], tabulated(gate("cell"), tanh_of<3>), 15), 16);
  const Value cell =
      saturated(added + fixed_point_multiply(gates[1], to_int64(op.stored("cell_state", 2)), 15),
                DType::Int16);
  const Value output =
      fixed_point_multiply(gates[2], tabulated(saturated(cell * 2, DType::Int16), tanh_of<3>), 15);
  return {cast(cell, DType::Int16),
          cast(saturated(rounded_quotient(output, 256), DType::Int8) + 128, DType::UInt8)};
}

/// Computes x / sqrt(variance) with five Newton iterations on the variance scaled into [1/4, 1).
Value divide_by_sqrt(Value x, Value variance) {
  Builder& builder = x.builder();
  const Value powers = builder.integers(map(iota(0, 32), power_of_two));
  const Value is_large = to_int64(variance >= power_of_two(29));
  const Value reduced = variance / (is_large * 3 + 1);
  const Value limits =
      builder.integers(map(iota(0, 14), [](int64_t i) { return power_of_two(2 * i + 1); }));
  const Value pairs = count(reduced < limits, {1}, true);
  const Value half = rounded_quotient(reduced * gather(powers, pairs * 2) / 2, 2);
  Value root = scalar_like(x, power_of_two(28));
  for (int iteration = 0; iteration < 5; ++iteration) {
    const Value cube =
        minimum(fixed_point_multiply(fixed_point_multiply(root, root), root) * 64, INT32_MAX);
    root =
        (fixed_point_multiply(root, 3 * power_of_two(27)) - fixed_point_multiply(half, cube)) * 8;
  }
  constexpr int64_t kHalfRootOfTwo = 1518500250;
  const Value shift = where(variance > 1, is_large + 11 - pairs, 0);
  const Value mantissa =
      fixed_point_multiply(root, kHalfRootOfTwo) * gather(powers, maximum(-shift, 0));
  return rounded_quotient(fixed_point_multiply(x, where(variance > 1, mantissa, INT32_MAX)),
                          gather(powers, maximum(shift, 0)));
}

/// Applies layer normalization. The mean has ten fractional bits.
Value normalized(const Context& op, Value x, const std::string& gate) {
  const Value units = dim_size(x, 1);
  const Value average = sum(x, {1}, true) * 1024 / units;
  const Value variance =
      (sum(x * x, {1}, true) * (power_of_two(20) / units) - average * average) / power_of_two(20);
  const Value y = divide_by_sqrt(x * 1024 - average, maximum(variance, 1)) *
                      to_int64(op.stored(gate + "_norm", 1)) +
                  bias_of(op, gate);
  return saturated(scaled(rounded_quotient(y, 1024), op.type(gate + "_norm").scale, 12),
                   DType::Int16);
}

/// Clips `x` to plus or minus `clip_at`, which is in real units. 0 means no clipping.
Value clipped(Value x, double clip_at, double scale, DType dtype) {
  const double bound = std::min<double>(static_cast<float>(clip_at) / static_cast<float>(scale),
                                        range_of(dtype).highest);
  return bound >= 1 ? clip(x, -static_cast<int64_t>(bound), static_cast<int64_t>(bound)) : x;
}

/// Returns a * b / over in float32, as Android computes rescaling factors.
double ratio(double a, double b, double over) {
  return static_cast<float>(a) * static_cast<float>(b) / static_cast<float>(over);
}

Value gate_input(const Context& op, const std::string& gate, Value cell, int cell_exponent) {
  const double scale = op.number(gate + "_scale");
  const bool normalizes = op.has_operand(gate + "_norm");
  const Tensor& bias = bias_of(op, gate).constant();
  if (!normalizes && !(bias && all_equal(bias.to_ints(), 0))) {
    refuse(
        "without layer normalization, its gates' biases must be constant zeros: Android's "
        "documentation adds them, and its CPU code drops them");
  }
  const auto share = [&](const std::string& source, const std::string& weights) {
    return scaled(matmul_transposed(centred(op, source), centred(op, weights)),
                  ratio(op.type(weights).scale, op.type(source).scale, scale));
  };
  Value x = saturated(share("input", "input_to_" + gate), DType::Int16);
  x = saturated(x + share("output_state", "recurrent_to_" + gate), DType::Int16);
  if (const std::string peephole = "cell_to_" + gate; op.has_operand(peephole)) {
    const double factor = ratio(std::ldexp(1, cell_exponent), op.type(peephole).scale, scale);
    x = saturated(x + scaled(to_int64(op.stored(peephole, 1)) * cell, factor), DType::Int16);
  }
  return normalizes ? normalized(op, x, gate) : x;
}

Values lower_quantized_lstm(const Context& op) {
  constexpr std::array kTanhs = {tanh_of<0>, tanh_of<1>, tanh_of<2>, tanh_of<3>,
                                 tanh_of<4>, tanh_of<5>, tanh_of<6>};
  const double cell_scale = op.type("cell_state").scale;
  const double exponent = std::round(std::log2(cell_scale));
  require(std::abs(std::log2(cell_scale) - exponent) < 1e-3 && exponent >= -15 && exponent <= -9,
          "the cell state's scale must be a power of two from 2^-15 to 2^-9");
  const auto cell_exponent = static_cast<int>(exponent);
  const Value before = to_int64(op.stored("cell_state", 2));
  const auto gate = [&](const std::string& name, Value cell) {
    return gate_input(op, name, cell, cell_exponent);
  };

  Values gates = {gate("forget", before)};
  if (op.has_operand("input_to_input")) gates.push_back(gate("input", before));
  gates = logistics(gates);
  const Value input_gate = gates.size() == 2 ? gates[1] : INT16_MAX - gates[0];
  const Value added = rounded_quotient(input_gate * tabulated(gate("cell", before), tanh_of<3>),
                                       power_of_two(30 + cell_exponent));
  const Value sum =
      saturated(rounded_quotient(gates[0] * before, power_of_two(15)) + added, DType::Int16);
  const Value cell = clipped(sum, op.number("cell_clip"), cell_scale, DType::Int16);

  const Value hidden =
      tabulated(gate("output", cell), logistic_of) * tabulated(cell, kTanhs.at(cell_exponent + 15));
  const int64_t hidden_zero = op.integer("hidden_zero_point");
  // Android subtracts this zero point, although it adds the others.
  Value output = saturated(
      scaled(hidden, static_cast<float>(0x1p-30 / op.number("hidden_scale"))) - hidden_zero,
      DType::Int8);
  if (op.has_operand("projection")) {
    const TensorType& state = op.type("output_state");
    const double weight_scale = op.type("projection").scale;
    Value sums =
        matmul_transposed(cast(output + hidden_zero, DType::Int32), centred(op, "projection"));
    if (op.has_operand("projection_bias")) sums = sums + bias_of(op, "projection");
    output = saturated(scaled(sums, ratio(weight_scale, op.number("hidden_scale"), state.scale)) +
                           state.zero_point,
                       DType::Int8);
    output = clipped(output, op.number("projection_clip"), weight_scale, DType::Int8);
  }
  output = cast(output, DType::Int8);
  return {output, cast(cell, DType::Int16), output};
}

}  // namespace

Lowerings quantized_lstm_lowerings() {
  return {{"quantized_16bit_lstm", lower_quantized_16bit_lstm},
          {"quantized_lstm", lower_quantized_lstm}};
}

}  // namespace graphferry::frontends::nnapi
