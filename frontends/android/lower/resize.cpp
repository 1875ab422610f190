#include <bit>

#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

Value real(Value x) { return cast(x, DType::Float32); }

Value to_int64(Value x) { return cast(x, DType::Int64); }

/// Returns an output dimension. An integer operand is the size, and a float operand is a scale
/// factor.
Value resized_dim(const Context& op, const std::string& name, Value before) {
  if (!is_float(op.type(name).dtype)) return scalar_like(before, op.positive(name));
  return to_int64(real(before) * op.number(name));
}

Values resized_dims(const Context& op, Value x) {
  if (!op.has_operand("size"))
    return {resized_dim(op, "height", dim_size(x, 2)), resized_dim(op, "width", dim_size(x, 3))};
  const Value size = to_int64(reshape(op.stored("size"), {2}));
  return {gather(size, 0), gather(size, 1)};
}

/// Takes the pixel under the centre of each new one, along an axis.
Value nearest_to_centres(Value x, int64_t axis, Value size, bool aligns_corners) {
  const Value pixels = real(dim_size(x, axis)), count = real(size);
  const Value step = aligns_corners ? where(count > 1, (pixels - 1) / maximum(count - 1, 1), pixels)
                                    : pixels / count;
  const Value centres = (real(positions(size)) + 0.5) * step;
  return gather(
      x, to_int64(minimum(aligns_corners ? round_half_away(centres) : centres, pixels - 1)), axis);
}

/// Whether the axis grows by a power of two, so that centres and corners pick the same pixels.
bool repeats_pixels(const Dim& before, Value after) {
  const auto size = static_cast<int64_t>(number_in(after).value_or(0));
  return before.is_constant() && before.value() > 0 && size % before.value() == 0 &&
         std::has_single_bit(static_cast<uint64_t>(size / before.value()));
}

Values lower_resize(const Context& op) {
  const bool is_nearest = op.flag("nearest");
  const bool corners = op.flag("align_corners");
  const bool half_pixel = op.flag("half_pixel");
  require(!corners || !half_pixel || op.flag("aligns_centres"),
          "corners can't be aligned together with half-pixel centres");
  Value x = is_nearest ? op.channels_first(op.in_output_type("x"))
                       : dequantize(op.channels_first(op.stored("x")), op.type("x"));
  const Values sizes = resized_dims(op, x);
  if (is_nearest && half_pixel &&
      (corners || !repeats_pixels(x.dim(2), sizes[0]) || !repeats_pixels(x.dim(3), sizes[1]))) {
    for (int64_t axis : {2, 3}) x = nearest_to_centres(x, axis, sizes[axis - 2], corners);
    return {op.in_own_layout(x)};
  }
  const char* placement = corners                     ? "align_corners"
                          : half_pixel && !is_nearest ? "half_pixel"
                                                      : "asymmetric";
  return {op.in_own_layout(emit(Op::Interpolate, {x, {}, stack(sizes, 0)},
                                {{"mode", is_nearest ? "nearest" : "linear"},
                                 {"coordinate_transformation_mode", placement}}))};
}

}  // namespace

Lowerings resize_lowerings() {
  return {
      {"resize", lower_resize},
  };
}

}  // namespace graphferry::frontends::android
