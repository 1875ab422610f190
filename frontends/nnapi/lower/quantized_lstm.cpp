#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <cmath>

#include "frontends/nnapi/context.h"
#include "support/fixed_point.h"

namespace graphferry::frontends::nnapi {
namespace {

// These cells are defined by their fixed-point arithmetic: a float version is many steps off in
// the 16-bit state. So each operation on integers is spelled out here, in int64.

constexpr int64_t power_of_two(int64_t exponent) { return int64_t{1} << exponent; }

Value wide(Value x) { return cast(x, DType::Int64); }

Value saturated(Value x, DType dtype) {
  return clip(x, range_of(dtype).first, range_of(dtype).second);
}

/// Halves go away from zero. The divisor is a power of two.
Value rounded_quotient(Value x, Term divisor) {
  const Value by = scalar_like(x, divisor);
  return (x + where(x < 0, -(by / 2), by / 2)) / by;
}

/// The product of two fractions with `bits` binary places. Halves go up.
Value fraction_product(Value a, Term b, int bits = 31) {
  return floored_quotient(a * b + power_of_two(bits - 1), power_of_two(bits));
}

Value scaled(Value x, double factor, int further_exponent = 0) {
  require(factor >= 0 && factor < 0x1p16, "the scales give a factor of {}", factor);
  const FixedPointFactor fixed(factor);
  const int exponent = fixed.exponent + further_exponent;
  const Value product = fraction_product(x * power_of_two(std::max(exponent, 0)), fixed.mantissa);
  return rounded_quotient(product, power_of_two(std::max(-exponent, 0)));
}

/// Looks up a function of an int16, in a table of all its values.
Value tabulated(Value x, int16_t (*function)(int16_t)) {
  const Ints table = map(iota(INT16_MIN, INT16_MAX + 1),
                         [&](int64_t i) -> int64_t { return function(static_cast<int16_t>(i)); });
  return wide(gather(x.builder().constant(Tensor::of(table).cast(DType::Int16)), x - INT16_MIN));
}

/// It takes an int16 with 3 bits before the point, and gives one with none.
int16_t logistic_of(int16_t x) {
  return gemmlowp::logistic(gemmlowp::FixedPoint<int16_t, 3>::FromRaw(x)).raw();
}

/// The same, with `Bits` before the point.
template <int Bits>
int16_t tanh_of(int16_t x) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, Bits>::FromRaw(x)).raw();
}

/// Gates side by side share one table.
Values logistics(const Values& gates) {
  return unstack(tabulated(stack(gates, 0), logistic_of), std::ssize(gates), 0);
}

Value centred(const Context& op, const std::string& name) {
  require(op.type(name).kind->is_quantized(), "the operand '{}' must be quantized", name);
  return cast(op.stored(name, 2), DType::Int32) - op.type(name).zero_point;
}

Value product(Value x, Value weights) { return wide(matmul(x, transpose(weights, {1, 0}))); }

Value bias_of(const Context& op, const std::string& gate) {
  require(op.has(gate + "_bias"), "the operand '{}_bias' has no value", gate);
  return wide(op.stored(gate + "_bias", 1));
}

/// Android joins the input and then the last output, but the recurrent weights and then those of
/// the input. Its own test data relies on that.
Values lower_quantized_16bit_lstm(const Context& op) {
  require(std::abs(std::log2(op.type("cell_state").scale) + 11) < 1e-3,
          "the cell state's scale must be 2^-11");
  const Value joined = concat({centred(op, "input"), centred(op, "output_state")}, 1);
  const auto gate = [&](const std::string& name) {
    const Value weights =
        concat({centred(op, "recurrent_to_" + name), centred(op, "input_to_" + name)}, 1);
    const double factor = 4096 * static_cast<float>(op.type("input_bias").scale);
    return saturated(scaled(product(joined, weights) + bias_of(op, name), factor), DType::Int16);
  };
  const Values open = logistics({gate("input"), gate("forget"), gate("output")});
  const Value added =
      rounded_quotient(fraction_product(open[0], tabulated(gate("cell"), tanh_of<3>), 15), 16);
  const Value cell = saturated(
      added + fraction_product(open[1], wide(op.stored("cell_state", 2)), 15), DType::Int16);
  const Value output =
      fraction_product(open[2], tabulated(saturated(cell * 2, DType::Int16), tanh_of<3>), 15);
  return {cast(cell, DType::Int16),
          cast(saturated(rounded_quotient(output, 256), DType::Int8) + 128, DType::UInt8)};
}

/// x / sqrt(variance), by five Newton steps on the variance scaled into [1/4, 1).
Value over_root(Value x, Value variance) {
  Builder& builder = x.builder();
  const Value powers = builder.integers(map(iota(0, 32), power_of_two));
  const Value is_large = wide(variance >= power_of_two(29));
  const Value reduced = variance / (is_large * 3 + 1);
  const Value limits =
      builder.integers(map(iota(0, 14), [](int64_t i) { return power_of_two(2 * i + 1); }));
  const Value pairs = count(reduced < limits, {1}, true);
  const Value half = rounded_quotient(reduced * gather(powers, pairs * 2) / 2, 2);
  Value root = scalar_like(x, power_of_two(28));
  for (int step = 0; step < 5; ++step) {
    const Value cube =
        minimum(fraction_product(fraction_product(root, root), root) * 64, INT32_MAX);
    root = (fraction_product(root, 3 * power_of_two(27)) - fraction_product(half, cube)) * 8;
  }
  constexpr int64_t kHalfRootOfTwo = 1518500250;
  const Value shift = where(variance > 1, is_large + 11 - pairs, 0);
  const Value mantissa =
      fraction_product(root, kHalfRootOfTwo) * gather(powers, maximum(-shift, 0));
  return rounded_quotient(fraction_product(x, where(variance > 1, mantissa, INT32_MAX)),
                          gather(powers, maximum(shift, 0)));
}

/// The mean has ten binary places.
Value normalized(const Context& op, Value x, const std::string& gate) {
  const Value units = dim_size(x, 1);
  const Value average = sum(x, {1}, true) * 1024 / units;
  const Value variance =
      (sum(x * x, {1}, true) * (power_of_two(20) / units) - average * average) / power_of_two(20);
  const Value y =
      over_root(x * 1024 - average, maximum(variance, 1)) * wide(op.stored(gate + "_norm", 1)) +
      bias_of(op, gate);
  return saturated(scaled(rounded_quotient(y, 1024), op.type(gate + "_norm").scale, 12),
                   DType::Int16);
}

/// `clip_at` is in real units, and 0 for none.
Value clipped(Value x, double clip_at, double scale, DType dtype) {
  const double steps = std::min<double>(static_cast<float>(clip_at) / static_cast<float>(scale),
                                        range_of(dtype).second);
  return steps >= 1 ? clip(x, -static_cast<int64_t>(steps), static_cast<int64_t>(steps)) : x;
}

/// Android computes the factors between scales in float32.
double ratio(double a, double b, double over) {
  return static_cast<float>(a) * static_cast<float>(b) / static_cast<float>(over);
}

Value gate_input(const Context& op, const std::string& gate, Value cell, int cell_exponent) {
  const double scale = op.number(gate + "_scale");
  const bool normalizes = op.has(gate + "_norm");
  const Tensor& bias = bias_of(op, gate).constant();
  if (!normalizes && !(bias && all_equal(bias.to_ints(), 0))) {
    refuse(
        "without layer normalization, its gates' biases must be constant zeros: Android's "
        "documentation adds them, and its CPU code drops them");
  }
  const auto share = [&](const std::string& source, const std::string& weights) {
    return scaled(product(centred(op, source), centred(op, weights)),
                  ratio(op.type(weights).scale, op.type(source).scale, scale));
  };
  Value x = saturated(share("input", "input_to_" + gate), DType::Int16);
  x = saturated(x + share("output_state", "recurrent_to_" + gate), DType::Int16);
  if (const std::string peephole = "cell_to_" + gate; op.has(peephole)) {
    const double factor = ratio(std::ldexp(1, cell_exponent), op.type(peephole).scale, scale);
    x = saturated(x + scaled(wide(op.stored(peephole, 1)) * cell, factor), DType::Int16);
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
  const Value before = wide(op.stored("cell_state", 2));
  const auto gate = [&](const std::string& name, Value cell) {
    return gate_input(op, name, cell, cell_exponent);
  };

  Values gates = {gate("forget", before)};
  if (op.has("input_to_input")) gates.push_back(gate("input", before));
  gates = logistics(gates);
  const Value admit = gates.size() == 2 ? gates[1] : INT16_MAX - gates[0];
  const Value added = rounded_quotient(admit * tabulated(gate("cell", before), tanh_of<3>),
                                       power_of_two(30 + cell_exponent));
  const Value sum =
      saturated(rounded_quotient(gates[0] * before, power_of_two(15)) + added, DType::Int16);
  const Value cell = clipped(sum, op.number("cell_clip"), cell_scale, DType::Int16);

  const Value hidden =
      tabulated(gate("output", cell), logistic_of) * tabulated(cell, kTanhs.at(cell_exponent + 15));
  const int64_t hidden_zero = op.integer("hidden_zero_point");
  // Android subtracts this zero point, where others are added.
  Value output = saturated(
      scaled(hidden, static_cast<float>(0x1p-30 / op.number("hidden_scale"))) - hidden_zero,
      DType::Int8);
  if (op.has("projection")) {
    const OperandType& state = op.type("output_state");
    const double weight_scale = op.type("projection").scale;
    Value sums = product(cast(output + hidden_zero, DType::Int32), centred(op, "projection"));
    if (op.has("projection_bias")) sums = sums + bias_of(op, "projection");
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
