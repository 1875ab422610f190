#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/depth_to_space.h"
#include "ir/build/interpolate.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::paddle {
namespace {

/// The scales or sizes of a resize. Tensor inputs take precedence over attributes, and a size takes
/// precedence over a scale.
struct Target {
  Value scales;
  Value sizes;
};

/// Whether the scales are constants with so few binary digits that float32 multiplies them exactly.
bool multiply_exactly(Value scales) {
  return scales.constant() && std::ranges::all_of(scales.constant().to_floats(), [](double scale) {
           return std::trunc(scale * 64) == scale * 64;
         });
}

Target target_of(Context& op, Value x) {
  const int64_t rank = x.rank() - 2;
  const Ints listed =
      sublist(Ints{op["out_d"].integer(), op["out_h"].integer(), op["out_w"].integer()},
              std::max<int64_t>(3 - rank, 0));
  Value scales =
      op.vector("scale", op["scales_in_float64"].flag() ? DType::Float64 : DType::Float32);
  if (scales.constant() && (scales.dim(0) == 0 || scales.constant().to_floats()[0] <= 0))
    scales = {};
  if (scales) scales = expand(scales, {rank});
  if (scales && multiply_exactly(scales)) scales = cast(scales, DType::Float32);
  if (op.has("size")) {
    const bool scale_counts = !op["steps_by_size"].flag() && !op["align_corners"].flag() &&
                              !op.source().inputs.contains("SizeTensor");
    return {scale_counts ? scales : Value(), op.vector("size")};
  }
  if (!scales) return {{}, op.builder().integers(listed)};
  // An integer scale is exact either way, and using it avoids shape arithmetic in the graph.
  const Value whole = cast(scales, DType::Int64);
  const bool is_whole =
      scales.constant() && whole.constant().to_floats() == scales.constant().to_floats();
  const bool steps_by_size = op["steps_by_size"].flag() ||
                             (op["align_corners"].flag() && scales.dtype() == DType::Float64);
  if (is_whole || !steps_by_size) return {scales, {}};
  return {{}, cast(cast(shape_of(x, 2), scales.dtype()) * scales, DType::Int64)};
}

/// Returns the coordinate transformation mode. An output dimension of 1 samples the start of its
/// axis. Since 3.3 it samples the centre, except in 2-D images
/// (phi/kernels/cpu/interpolate_kernel.cc).
const char* placement_of(Context& op, Value x) {
  const std::string mode = op["mode"].text();
  const bool is_asymmetric = op["align_mode"].integer() == 1 ? mode != "cubic" : mode == "nearest";
  const bool centers_single_cell = op["centers_single_cell"].flag() && x.rank() != 4;
  if (op["align_corners"].flag()) return "align_corners";
  if (is_asymmetric) return "asymmetric";
  return centers_single_cell ? "half_pixel" : "pytorch_half_pixel";
}

Values lower_interpolate(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const Attributes attributes = {{"mode", op["mode"]},
                                 {"coordinate_transformation_mode", placement_of(op, x)}};
  const auto [scales, sizes] = target_of(op, x);
  const bool fits_operator = !scales || (!sizes && scales.dtype() == DType::Float32);
  return {layout.restore(fits_operator ? emit(Op::Interpolate, {x, scales, sizes}, attributes)
                                       : interpolate_by_gathering(x, scales, sizes, attributes))};
}

/// Moves each grid point to the centre of the pixel that Paddle picks as the nearest
/// (phi/kernels/cpu/grid_sample_kernel.cc). Runtimes break ties differently, but a pixel's centre
/// is never a tie.
Value snap_to_cells(Context& op, Value x, Value grid) {
  const std::string padding = op["padding_mode"].text();
  require(contains(Strings{"zeros", "border", "reflection"}, padding),
          "there is no padding mode '{}'", padding);
  const bool corners = op["align_corners"].flag();
  const double margin = corners ? 0 : 0.5;
  const Value size = cast(reverse(shape_of(x, 2), 0), grid.dtype());
  const Value span = corners ? size - 1 : size;
  Value at = (grid + 1) * (span / 2) - margin;
  if (padding == "reflection") {
    const Value period = maximum(span * 2, 1);
    const Value distance = abs(at + margin);
    const Value phase = distance - floor(distance / period) * period;
    at = minimum(phase, period - phase) - margin;
  }
  const int64_t outside = padding == "zeros" ? 1 : 0;
  at = minimum(maximum(at, -outside), size + (outside - 1));
  const Value cells = op["halves_away"].flag() ? round_half_away(at) : emit(Op::Round, {at});
  return (cells * 2 + 1) / size - 1;
}

Values lower_grid_sample(Context& op) {
  const Value x = op.input("X");
  const Value grid = op.input("Grid");
  op.skip("halves_away");
  if (op["mode"].text() != "nearest")
    return {emit(Op::GridSample, {x, grid}, op.attributes_for(Op::GridSample))};
  return {emit(Op::GridSample, {x, snap_to_cells(op, x, grid)}, {{"mode", "nearest"}})};
}

Values lower_affine_grid(Context& op) {
  const Value theta = op.input("Theta");
  const Value shape = op.vector("output_shape");
  const int64_t rank = static_dim(theta, 1);
  const bool corners = op["align_corners"].flag();
  Value grid = unsqueeze(gather(theta, rank, 2), iota(1, rank + 1));
  for (int64_t axis = 0; axis < rank; ++axis) {  // Theta's columns go x, y, z: the last axis first.
    const Value size = cast(gather(shape, axis + 2), theta.dtype());
    const Value index = cast(positions(size), theta.dtype());
    // With aligned corners, a size of 1 gives NaN in Paddle too.
    const Value coordinate = corners ? index * 2 / (size - 1) - 1 : (index * 2 + 1) / size - 1;
    grid = grid + unsqueeze_back(coordinate, rank - axis + 1) *
                      unsqueeze(gather(theta, rank - 1 - axis, 2), iota(1, rank + 1));
  }
  return {grid};
}

Values lower_pixel_shuffle(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  return {layout.restore(depth_to_space(x, positive(op, "factor"), BlockLayout::NchwCrd))};
}

Values lower_pixel_unshuffle(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const int64_t factor = positive(op, "factor");
  const Value blocks = reshape(
      x, {shape_of(x, 0, 2), dim_size(x, 2) / factor, factor, dim_size(x, 3) / factor, factor});
  return {layout.restore(flatten(transpose(blocks, {0, 1, 3, 5, 2, 4}), 1, 4))};
}

Values lower_channel_shuffle(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const int64_t groups = positive(op, "groups");
  const Value grouped =
      reshape(x, {dim_size(x, 0), groups, dim_size(x, 1) / groups, shape_of(x, 2)});
  return {layout.restore(flatten(move_axis(grouped, 1, 2), 1, 3))};
}

/// Shifts channels in time. The first group of channels comes from the previous frame, and the
/// second group from the next frame.
Values lower_temporal_shift(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const int64_t frames = positive(op, "seg_num");
  const auto share =
      static_cast<float>(static_dim(x, 1)) * static_cast<float>(op["shift_ratio"].real());
  require(0 <= share && share * 2 <= static_cast<float>(static_dim(x, 1)),
          "shift_ratio must be from 0 to 0.5");
  const Ints bounds = {0, static_cast<int64_t>(share), static_cast<int64_t>(share * 2), kToEnd};
  const Value clips =
      pad_axis(reshape(x, {dim_size(x, 0) / frames, frames, shape_of(x, 1)}), 1, 1, 1);
  const auto part = [&](int64_t index, int64_t first) {
    return slice(slice(clips, 2, bounds[index], bounds[index + 1]), 1, first, first + frames);
  };
  return {layout.restore(reshape(concat({part(0, 0), part(1, 2), part(2, 1)}, 2), {shape_of(x)}))};
}

Values lower_unfold(Context& op) {
  const Value windows =
      image_windows(op.input("X"), ints_of(op, "kernel_sizes", 2), ints_of(op, "strides", 2),
                    ints_of(op, "dilations", 2), ints_of(op, "paddings", 4));
  return {flatten(flatten(windows, 4), 1, 4)};
}

/// Lowers `fold`, the adjoint of `unfold`: adds each entry to the pixel that `unfold` reads it
/// from.
Values lower_fold(Context& op) {
  const Value x = op.input("X");
  const Ints size = ints_of(op, "output_sizes", 2);
  const Ints kernel = ints_of(op, "kernel_sizes", 2);
  const int64_t area = product(size);
  // Pixels are numbered from 1, so that index 0 collects the padding.
  const Value cells =
      reshape(positions(op.builder().scalar(DType::Int64, static_cast<double>(area))) + 1,
              {1, 1, size[0], size[1]});
  const Value sources =
      flatten(image_windows(cells, kernel, ints_of(op, "strides", 2), ints_of(op, "dilations", 2),
                            ints_of(op, "paddings", 4)));
  const Terms planes = {dim_size(x, 0), dim_size(x, 1) / product(kernel)};
  const Value entries = reshape(x, concatenated(planes, {dim_size(sources, 0)}));
  const Value sums = scatter_elements(expand(scalar_like(x, 0), concatenated(planes, {area + 1})),
                                      expand(sources, {shape_of(entries)}), entries, 2, "add");
  return {reshape(slice(sums, 2, 1, kToEnd), concatenated(planes, to_terms(size)))};
}

/// Resamples the last axis as Pillow does: when it shrinks, the filter widens by the same factor.
Value resample_with_antialiasing(Value x, Value size, Value step, bool is_cubic) {
  const auto centers = [](Value count) { return cast(positions(count), DType::Float64) + 0.5; };
  const Value d =
      abs(unsqueeze(centers(dim_size(x, -1)), {1}) - centers(size) * step) / maximum(step, 1);
  // This is Keys's cubic filter with a = -0.5.
  const Value weights = is_cubic ? where(d < 1, (d * 1.5 - 2.5) * d * d + 1,
                                         where(d < 2, ((d - 5) * d + 8) * d * -0.5 + 2, 0))
                                 : maximum(1 - d, 0);
  return matmul(x, cast(weights / sum(weights, {0}, true), x.dtype()));
}

Values lower_interpolate_with_antialiasing(Context& op) {
  const Layout layout(op);
  Value x = layout.to_channels_first(op.input("X"));
  const std::string method = op["interp_method"].text();
  if (x.rank() != 4 || !is_float(x.dtype()) || (method != "bilinear" && method != "bicubic"))
    refuse("only bilinear and bicubic antialiasing of float images is supported");
  const bool aligns_corners = op["align_corners"].flag();
  const auto real = [](Value each) { return cast(each, DType::Float64); };
  const Target target = target_of(op, x);
  const Value before = real(shape_of(x, 2));
  const Value after = target.sizes ? real(target.sizes) : floor(before * real(target.scales));
  const Value steps = aligns_corners  ? where(after > 1, (before - 1) / (after - 1), 0)
                      : target.scales ? 1 / real(target.scales)
                                      : before / after;
  for (int64_t axis : {1, 0}) {
    x = transposed(resample_with_antialiasing(x, gather(after, axis), gather(steps, axis),
                                              method == "bicubic"));
  }
  return {layout.restore(x)};
}

}  // namespace

Lowerings image_lowerings() {
  return {
      {"affine_grid", lower_affine_grid},
      {"channel_shuffle", lower_channel_shuffle},
      {"fold", lower_fold},
      {"grid_sample", lower_grid_sample},
      {"interpolate", lower_interpolate},
      {"interpolate_with_antialiasing", lower_interpolate_with_antialiasing},
      {"pixel_shuffle", lower_pixel_shuffle},
      {"pixel_unshuffle", lower_pixel_unshuffle},
      {"temporal_shift", lower_temporal_shift},
      {"unfold", lower_unfold},
  };
}

}  // namespace graphferry::frontends::paddle
