#include "frontends/paddle/lower/lowering.h"
#include "ir/lazy_tensor.h"

namespace graphferry::frontends::paddle {
namespace {

/// The parameters of a symmetric quantization. Paddle stores the range, which is the real value of
/// the highest level, instead of the step between levels.
struct Grid {
  /// A scalar, or a vector along `axis`.
  Value range;
  int64_t axis;
  int64_t highest;

  bool fits_int8() const { return highest <= INT8_MAX && range.dtype() == DType::Float32; }
  /// Reshapes a value that has the shape of `range` so that it broadcasts against x.
  Value spread(Value per_channel, Value x) const {
    return range.rank() == 0 ? per_channel : along_axis(per_channel, x, axis);
  }

  Value linear(Op op, Value x, Value step) const {
    const Value zero = expand(x.builder().scalar(DType::Int8, 0), {shape_of(step)});
    return emit(op, {x, step, zero}, step.rank() == 0 ? Attributes{} : Attributes{{"axis", axis}});
  }
};

int64_t highest_level(int64_t bits) {
  require(1 <= bits && bits <= 16, "the bit length {} is not from 1 to 16", bits);
  return (int64_t{1} << (bits - 1)) - 1;
}

/// Reads an operator's quantization parameters. A negative `axis` means per-tensor quantization.
Grid grid_of(Context& op, Value range, int64_t axis) {
  int64_t highest = highest_level(op["bit_length"].integer());
  if (op.has("qmax")) highest = op["qmax"].integer();
  if (highest < 1 || highest > INT16_MAX || (highest & (highest + 1)) != 0)
    refuse("levels up to {} are not those of an integer type", highest);
  return {axis < 0 ? reshape(range, {}) : flatten(range), axis, highest};
}

/// Quantizes x. Returns the levels as int8 if they fit, and as floats otherwise.
Value quantize(Context& op, Value x, const Grid& grid, bool halves_away) {
  halves_away &= x.constant() || !op.translator().options().dequantizes;
  const Value range =
      where(grid.range <= 1e-30, grid.range + 1e-6, grid.range);  // Paddle's guard against 0.
  const Value step = range / grid.highest;
  if (grid.fits_int8() && grid.highest == INT8_MAX && !halves_away && !x.constant())
    return grid.linear(Op::QuantizeLinear, x, step);

  // QuantizeLinear rounds halves to even and saturates to [-128, 127]. Any other rounding or
  // clipping is applied before it.
  const Value factor = grid.spread(grid.highest * (1 / range), x);
  const Value limit = grid.spread(grid.range, x);
  const Value levels =
      halves_away ? round_half_away((limit.rank() == 0 ? clip(x, -limit, limit)
                                                       : minimum(maximum(x, -limit), limit)) *
                                    factor)
                  : clip(emit(Op::Round, {x * factor}), -grid.highest - 1, grid.highest);
  if (!grid.fits_int8()) return levels;
  return x.constant() ? cast(levels, DType::Int8)
                      : grid.linear(Op::QuantizeLinear, levels * grid.spread(step, x), step);
}

Value dequantize(Value levels, const Grid& grid) {
  const Value step = grid.range / grid.highest;
  if (levels.dtype() == DType::Int8 && step.dtype() == DType::Float32)
    return grid.linear(Op::DequantizeLinear, levels, step);
  return cast(levels, step.dtype()) * grid.spread(step, levels);
}

/// Converts int8 levels to floats, because Paddle passes quantized values between operators as
/// floats.
Value as_floats(Context& op, Value levels) {
  if (levels.dtype() != DType::Int8) return levels;
  Builder& builder = op.builder();
  const Value floats = emit(Op::DequantizeLinear, {levels, builder.scalar(DType::Float32, 1),
                                                   builder.scalar(DType::Int8, 0)});
  op.notes(floats).integers = levels;
  return floats;
}

/// Undoes as_floats: returns x as int8 if it is known to hold only int8 values.
Value as_levels(Context& op, Value x) {
  if (op.notes(x).integers) return op.notes(x).integers;
  if (!x.constant() || !casts_exactly(x.constant(), DType::Int8)) return x;
  return op.builder().weight(x.name(), lazy_cast(x.constant(), DType::Int8));
}

Values lower_quantize_linear(Context& op) {
  const Value x = op.input("X");
  const Grid grid = grid_of(op, op.input("Scale"), op["quant_axis"].integer());
  const bool halves_away = op["round_type"].flag();
  if (op["only_observer"].flag()) {
    op.skip("is_test");
    return {x};
  }
  require_inference(op);
  return {as_floats(op, quantize(op, x, grid, halves_away))};
}

Values lower_dequantize_linear(Context& op) {
  const Value x = op.input("X");
  const Grid grid = grid_of(op, op.input("Scale"), op["quant_axis"].integer());
  return {op["only_observer"].flag() ? x : dequantize(as_levels(op, x), grid)};
}

/// Lowers fake quantization. The range is the input InScale or a stored scale. Without one, it is
/// the maximum absolute value, per tensor or per channel.
Values lower_fake_quantize(Context& op) {
  const Value x = op.input("X");
  const int64_t axis =
      op.has("quant_axis") ? normalize_axis(op["quant_axis"].integer(), x.rank()) : -1;
  Value range = op.optional_input("InScale");
  if (range) {
    require_inference(op);
  } else if (op.has("is_test") && op["is_test"].flag() && op["reads_stored_scales"].flag()) {
    range = op.before_writing("OutScale");
  }
  op.skip("reads_stored_scales");
  if (!range) {
    Ints others = iota(0, x.rank());
    std::erase(others, axis);
    range = flatten(others.empty() ? abs(x) : reduce(Op::ReduceMax, abs(x), others));
  }
  const Grid grid = grid_of(op, range, axis);
  const Value levels = quantize(op, x, grid, op["round_type"].flag());
  return {op["dequantizes"].flag() ? dequantize(levels, grid) : as_floats(op, levels), range};
}

Values lower_fake_dequantize(Context& op) {
  const Value x = op.input("X");
  const Value step = reshape(op.input("Scale"), {}) / op["max_range"].real();
  return {dequantize(as_levels(op, x), {step, -1, 1})};
}

/// Dequantizes per channel. With two scales, X is a product of quantized activations and weights,
/// and both scales are applied.
Values lower_fake_dequantize_channels(Context& op) {
  const Values ranges = op.inputs("Scales");
  const Ints bits = op["quant_bits"].ints();
  require((ranges.size() == 1 || ranges.size() == 2) && bits.size() >= ranges.size(),
          "it needs one or two scales, and a bit length for each");
  const int64_t weight_axis = op["quant_axis"].integer();
  const int64_t product_axis = std::max<int64_t>(op["x_num_col_dims"].integer(), 1);
  Grid grid = {flatten(ranges[0]), weight_axis, highest_level(bits[0])};
  if (ranges.size() == 2)
    grid = {grid.range * reshape(ranges[1], {}), product_axis,
            grid.highest * highest_level(bits[1])};
  return {dequantize(as_levels(op, op.input("X")), grid)};
}

}  // namespace

Lowerings quantization_lowerings() {
  return {
      {"dequantize_linear", lower_dequantize_linear},
      {"fake_dequantize", lower_fake_dequantize},
      {"fake_dequantize_channels", lower_fake_dequantize_channels},
      {"fake_quantize", lower_fake_quantize},
      {"quantize_linear", lower_quantize_linear},
  };
}

}  // namespace graphferry::frontends::paddle
