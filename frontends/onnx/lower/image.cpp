// Resizing, grids and boxes.

#include <cmath>

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/sampling.h"
#include "ir/schema.h"

namespace graphferry::frontends::onnx {
namespace {

Value as_float(Value x) { return cast(x, DType::Float32); }

/// Builds the forms of Resize that the IR lacks from their definition, one axis at a time.
class Resampler {
 public:
  explicit Resampler(OpView& op)
      : mode_(op["mode"].text()),
        coordinate_mode_(op["coordinate_transformation_mode"].text()),
        rounding_(op["nearest_mode"].text()),
        cubic_coeff_(op["cubic_coeff_a"].real()),
        extrapolation_value_(op["extrapolation_value"].real()),
        antialias_(op["antialias"].flag() && mode_ != "nearest"),
        excludes_outside_(op["exclude_outside"].flag() && mode_ != "nearest") {}

  bool crops() const { return coordinate_mode_ == "tf_crop_and_resize"; }
  bool is_needed() const {
    return antialias_ || excludes_outside_ || crops() ||
           coordinate_mode_ == "half_pixel_symmetric" || coordinate_mode_ == "tf_half_pixel_for_nn";
  }

  /// Resizes one axis. `region` holds the start and end of a crop, as fractions of the axis.
  Value along(Value x, int64_t axis, Value size, Value scale, const Values& region) const {
    const Value last = dim_size(x, axis) - 1;
    const Value at = coordinates(as_float(dim_size(x, axis)), size, scale, region);
    Value y = mode_ == "nearest" ? gather(x, clip(cast(nearest(at), DType::Int64), 0, last), axis)
                                 : move_axis(filter(move_axis(x, axis, -1), at, scale), -1, axis);
    if (crops())
      y = where(unsqueeze_back((at < 0) | (at > as_float(last)), y.rank() - axis),
                extrapolation_value_, y);
    return y;
  }

 private:
  Value coordinates(Value in, Value size, Value scale, const Values& region) const {
    const Value i = as_float(positions(size)), out = as_float(size);
    const Value centres = (i + 0.5) / scale - 0.5;
    if (coordinate_mode_ == "half_pixel") return centres;
    if (coordinate_mode_ == "half_pixel_symmetric") return centres + (in - out / scale) / 2;
    if (coordinate_mode_ == "pytorch_half_pixel") return where(out > 1, centres, 0);
    if (coordinate_mode_ == "tf_half_pixel_for_nn") return centres + 0.5;
    if (coordinate_mode_ == "asymmetric") return i / scale;
    const Value stretched = i * (in - 1) / maximum(out - 1, 1);
    if (coordinate_mode_ == "align_corners") return stretched;
    require(crops(), "coordinate_transformation_mode is '{}'", coordinate_mode_);
    return where(out > 1, region[0] * (in - 1) + stretched * (region[1] - region[0]),
                 (region[0] + region[1]) * (in - 1) / 2);
  }

  Value nearest(Value at) const {
    if (rounding_ == "floor") return floor(at);
    if (rounding_ == "ceil") return ceil(at);
    return rounding_ == "round_prefer_ceil" ? floor(at + 0.5) : ceil(at - 0.5);
  }

  /// Interpolates along the last axis. With antialiasing, the filter gets wider as the image
  /// shrinks.
  Value filter(Value x, Value at, Value scale) const {
    const Value density = antialias_ ? minimum(scale, 1) : scalar_like(scale, 1);
    const Value reach = cast(ceil((mode_ == "cubic" ? 2 : 1) / density), DType::Int64);
    const Value cells =
        unsqueeze(cast(floor(at), DType::Int64), {1}) + (positions(reach * 2) + 1 - reach);
    const Value d = abs(as_float(cells) - unsqueeze(at, {1})) * density;
    const double a = cubic_coeff_;
    Value weights = mode_ != "cubic" ? maximum(1 - d, 0)
                                     : where(d <= 1, (d * (a + 2) - (a + 3)) * d * d + 1,
                                             where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
    const Value within = clip(cells, 0, dim_size(x, -1) - 1);
    if (excludes_outside_) weights = where(equal(within, cells), weights, 0);
    return sum(gather(x, within, -1) * cast(weights / sum(weights, {1}, true), x.dtype()), {-1});
  }

  std::string mode_, coordinate_mode_, rounding_;
  double cubic_coeff_, extrapolation_value_;
  bool antialias_, excludes_outside_;
};

/// Refuses scales that are not 1, but too close to 1 to change a size. The specification still
/// resamples, but onnxruntime 1.32 copies the image if no size changes, and with `antialias` it
/// skips each axis whose size doesn't change (core/providers/cpu/tensor/upsample.cc and
/// upsample_antialias.h).
void refuse_scales_that_keep_sizes(Value x, Value y, const Ints& axes, Value scales,
                                   bool antialias) {
  if (!scales.constant()) return;
  const Floats factors = scales.constant().to_floats();
  for (size_t i = 0; i < axes.size(); ++i) {
    if (factors[i] != 1 && (antialias ? x.dim(axes[i]) == y.dim(axes[i]) : x.shape() == y.shape()))
      refuse("runtimes disagree on a scale of {:g}, which leaves the size as it is", factors[i]);
  }
}

Values lower_resize(OpView& op) {
  Value x = op.input("X");
  const Ints axes =
      op.has("axes") ? normalize_axes(op["axes"].ints(), x.rank()) : iota(0, x.rank());
  const Value listed_axes = op.builder().integers(axes);
  // An unused operand may be given as an empty tensor.
  const auto given = [&](const char* slot) {
    const Value value = op.optional_input(slot);
    return value && element_count(value.shape()) != 0 ? value : Value();
  };
  Value sizes = given("sizes"), scales = given("scales");
  const Value region = given("roi");
  require(sizes || scales, "it has neither scales nor sizes");
  if (!sizes && !scales.constant() &&
      op["coordinate_transformation_mode"].text() == "align_corners")
    refuse(
        "align_corners needs constant scales: if they give a fractional size, runtimes and ONNX's "
        "own tests disagree");

  const Resampler resampler(op);
  const std::string policy = op["keep_aspect_ratio_policy"].text();
  if (policy != "stretch" && sizes && op.has("axes") && op["axes"].ints() != axes)
    refuse("runtimes disagree on negative axes where the aspect ratio is kept");
  if (!resampler.is_needed() && (policy == "stretch" || !sizes)) {
    if (op.has("axes"))
      (sizes ? sizes : scales) = sizes ? for_each_axis(listed_axes, sizes, shape_of(x), x.rank())
                                       : for_each_axis(listed_axes, scales, 1, x.rank());
    return {emit(Op::Resize, {x, sizes ? Value() : scales, sizes}, op.attributes_for(Op::Resize))};
  }

  if (!is_float(x.dtype()) && op["mode"].text() != "nearest")
    refuse("with these settings, only floats are supported");
  if (op["antialias"].flag() && !sizes && !scales.constant())
    refuse("to antialias, its scales must be constants");
  require(region || !resampler.crops(), "it has no region to crop");
  if (resampler.crops() && !sizes)
    refuse("runtimes disagree on the size of a crop that has scales");
  const Value before = as_float(gather(shape_of(x), listed_axes));
  const std::optional<Contents> known_sizes =
      sizes && policy == "stretch" ? contents_of(sizes.facts()) : std::nullopt;
  if (!sizes) {
    sizes = cast(before * scales, DType::Int64);
  } else if (scales = as_float(sizes) / before; policy != "stretch") {
    scales = expand(reduce(policy == "not_larger" ? Op::ReduceMin : Op::ReduceMax, scales),
                    {std::ssize(axes)});
    sizes = cast(before * scales + 0.5, DType::Int64);
  }
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Value scale = gather(scales, i);
    const bool keeps_size =
        known_sizes && i < std::ssize(*known_sizes) && (*known_sizes)[i] == x.dim(axes[i]);
    if (!resampler.crops() && (keeps_size || number_in(scale) == 1)) continue;
    const Values ends = resampler.crops() ? Values{as_float(gather(region, i)),
                                                   as_float(gather(region, i + std::ssize(axes)))}
                                          : Values();
    x = resampler.along(x, axes[i], gather(sizes, i), scale, ends);
  }
  refuse_scales_that_keep_sizes(op.input("X"), x, axes, scales, op["antialias"].flag());
  return {x};
}

/// Lowers Upsample, and Resize before opset 11. Nearest mode rounds down where an axis grows, and
/// up where it shrinks (onnxruntime 1.32, core/providers/cpu/tensor/upsamplebase.h, and ONNX's own
/// tests).
Values lower_upsample(OpView& op) {
  const Value x = op.input("X"), scales = op.vector("scales", DType::Float32);
  const auto resize = [&](Value image, Value factors, const char* rounding) {
    return emit(Op::Resize, {image, factors},
                {{"mode", op["mode"]},
                 {"coordinate_transformation_mode", "asymmetric"},
                 {"nearest_mode", rounding}});
  };
  if (op["mode"].text() != "nearest" || op.source().type == "Upsample" ||
      number_in(any(scales < 1)) == 0)
    return {resize(x, scales, "floor")};
  if (number_in(any(scales > 1)) == 0) return {resize(x, scales, "ceil")};
  return {resize(resize(x, minimum(scales, 1), "ceil"), maximum(scales, 1), "floor")};
}

/// The grid may have another element type than the image.
Values lower_grid_sample(OpView& op) {
  const Value x = op.input("X"), grid = op.input("grid");
  if (!is_float(x.dtype())) refuse("only images of floats can be sampled");
  const DType dtype = size_of(grid.dtype()) > size_of(x.dtype()) ? grid.dtype() : x.dtype();
  const std::string mode = op.has("mode") ? op["mode"].text() : "bilinear";
  if (x.rank() != 4 || mode == "cubic") {
    return {cast(sample_grid(cast(x, dtype), cast(grid, dtype), mode, op["padding_mode"].text(),
                             op["align_corners"].flag()),
                 x.dtype())};
  }
  return {cast(
      emit(Op::GridSample, {cast(x, dtype), cast(grid, dtype)}, op.attributes_for(Op::GridSample)),
      x.dtype())};
}

Values lower_deformable_conv(OpView& op) {
  const Value x = op.input("X");
  if (x.rank() != 4) refuse("only images of two spatial axes are supported");
  const auto pair = [&](const char* name) {
    const Ints given = op[name].ints();
    require(given.size() >= 2, "{} must have an entry for each axis", name);
    return given;
  };
  require(op["offset_group"].integer() > 0, "offset_group must be positive");
  const Value y = deformable_conv(x, op.input("W"), op.input("offsets"), op.optional_input("mask"),
                                  {pair("strides"), pair("dilations"), pair("pads"),
                                   op["group"].integer(), op["offset_group"].integer(), true});
  return {op.optional_input("B") ? y + unsqueeze_back(op.input("B"), 3) : y};
}

Values lower_affine_grid(OpView& op) {
  const Value theta = op.input("theta"), size = op.input("size");
  const int64_t rank = count_of(size) - 2;
  const Value plane = slice(size, 0, 2, kToEnd);
  Values point;  // x first.
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    const Value count = cast(gather(plane, axis), theta.dtype());
    const Value twice = cast(positions(gather(plane, axis)), theta.dtype()) * 2;
    // On an axis of size 1, both corners are the same element. ONNX's reference puts it at -1, and
    // onnxruntime 1.32 at 1. We follow onnxruntime if the size is dynamic.
    const bool aligns = op["align_corners"].flag();
    if (aligns && number_in(count) == 1) refuse("runtimes disagree on the corners of an axis of 1");
    const Value line =
        aligns ? where(count > 1, twice / (count - 1) - 1, 1) : (twice + 1) / count - 1;
    point.push_back(expand(unsqueeze_back(line, rank - axis), {plane}));
  }
  point.push_back(expand(scalar_like(theta, 1), {plane}));
  const Value moved =
      matmul(reshape(stack(point, -1), {-1, rank + 1}), transpose(theta, {0, 2, 1}));
  return {reshape(moved, {dim_size(theta, 0), plane, rank})};
}

Values lower_nms(OpView& op) {
  Values operands = map(op.source().row->inputs,
                        [&](const std::string& slot) { return op.optional_input(slot); });
  if (op["center_point_box"].flag()) {
    const Values parts = split(op.input("boxes"), {2, 2}, -1);
    operands[0] = concat({parts[0] - parts[1] / 2, parts[0] + parts[1] / 2}, -1);
  }
  return {emit(Op::NonMaxSuppression, operands)};
}

}  // namespace

Lowerings image_lowerings() {
  return {
      {"affine_grid", lower_affine_grid},
      {"grid_sample", lower_grid_sample},
      {"resize", lower_resize},
      {"nms", lower_nms},
      {"deformable_conv", lower_deformable_conv},
      {"upsample", lower_upsample},
  };
}

}  // namespace graphferry::frontends::onnx
