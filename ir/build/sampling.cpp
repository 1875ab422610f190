#include "ir/build/sampling.h"

#include "support/error.h"

namespace graphferry::ir {
namespace {

/// One of the cells along an axis that contribute to a sample.
struct Tap {
  Value index, weight;
};

/// Returns the cells around `at`, with the weights of the interpolation.
std::vector<Tap> taps_around(Value at, const std::string& mode) {
  if (mode == "nearest") return {{emit(Op::Round, {at}), filled_like(at, 1)}};
  const Value first = floor(at), t = at - first;
  if (mode != "cubic") return {{first, 1 - t}, {first + 1, t}};
  constexpr double kA = -0.75;
  const auto inner = [&](Value d) { return (d * (kA + 2) - (kA + 3)) * d * d + 1; };
  const auto outer = [&](Value d) { return (((d - 5) * d + 8) * d - 4) * kA; };
  return {{first - 1, outer(t + 1)},
          {first, inner(t)},
          {first + 1, inner(1 - t)},
          {first + 2, outer(2 - t)}};
}

/// Moves a cell that lies outside the axis to the one that stands in for it.
Tap padded(Tap tap, Value size, const std::string& padding, bool aligns_corners) {
  if (padding == "zeros") tap.weight = where((tap.index >= 0) & (tap.index < size), tap.weight, 0);
  if (padding == "reflection") {
    const Value period = maximum(aligns_corners ? size * 2 - 2 : size * 2, 1);
    const Value phase = tap.index - floor(tap.index / period) * period;
    tap.index = minimum(phase, period - phase - (aligns_corners ? 0 : 1));
  }
  return {cast(minimum(maximum(tap.index, 0), size - 1), DType::Int64), tap.weight};
}

/// Samples `x` at coordinates in cells, of which `at` has a tensor [batch, ...] for each axis.
Value sample_cells(Value x, const Values& at, const std::string& mode, const std::string& padding,
                   bool aligns_corners) {
  const int64_t axes = std::ssize(at);
  std::vector<Tap> corners = {{positions_along(at[0], 0), scalar_like(x, 1)}};
  for (int64_t axis = 0; axis < axes; ++axis) {
    std::vector<Tap> next;
    for (const Tap& raw : taps_around(at[axis], mode)) {
      const Tap tap = padded(raw, cast(dim_size(x, 2 + axis), x.dtype()), padding, aligns_corners);
      for (const Tap& corner : corners)
        next.push_back(
            {corner.index * dim_size(x, 2 + axis) + tap.index, corner.weight * tap.weight});
    }
    corners = std::move(next);
  }
  const Value cells = flatten(move_axis(x, 1, -1), 0, axes + 1);
  Value total;
  for (const Tap& corner : corners) {
    const Value term = gather(cells, corner.index) * unsqueeze(corner.weight, {-1});
    total = total ? total + term : term;
  }
  return move_axis(total, -1, 1);
}

}  // namespace

Value sample_grid(Value x, Value grid, const std::string& mode, const std::string& padding,
                  bool aligns_corners) {
  const int64_t axes = x.rank() - 2;
  require(axes > 0 && grid.rank() == x.rank(),
          "the image and the grid must have the same rank, of at least 3");
  if (axes > 3) refuse("only images of up to three spatial axes can be sampled");
  const Values at = map(iota(0, axes), [&](int64_t axis) {
    const Value size = cast(dim_size(x, 2 + axis), x.dtype()),
                unit = gather(grid, axes - 1 - axis, -1) + 1;
    return aligns_corners ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
  });
  return sample_cells(x, at, mode, padding, aligns_corners);
}

Value deformable_conv(Value x, Value filter, Value offsets, Value mask,
                      const DeformableConv& settings) {
  const std::optional<Ints> sizes = static_shape(sublist(filter.shape(), 2));
  if (!sizes) refuse("the filter needs a static shape");
  const Ints& kernel = *sizes;
  const int64_t groups = settings.offset_groups;
  const Value images = dim_size(x, 0) * groups;
  const Value area = shape_of(offsets, 2);
  const int64_t taps = product(kernel);

  const Value shifts = reshape(offsets, {images, kernel[0], kernel[1], 2, area});
  const auto coordinate = [&](int64_t axis) {
    const Value shift = gather(shifts, axis, 3);
    const Value cell = positions_along(shift, 1 + axis) * settings.dilations[axis] +
                       positions_along(shift, 3 + axis) * settings.strides[axis] -
                       settings.before[axis];
    return reshape(shift + cast(cell, x.dtype()), {images, taps, num_elements(offsets, 2)});
  };
  const auto normalized = [&](int64_t axis) {
    return (coordinate(axis) * 2 + 1) / cast(dim_size(x, 2 + axis), x.dtype()) - 1;
  };
  const Value planes = reshape(x, {images, dim_size(x, 1) / groups, shape_of(x, 2)});
  Value samples =
      settings.has_exact_coordinates
          ? sample_cells(planes, {coordinate(0), coordinate(1)}, "bilinear", "zeros", false)
          : emit(Op::GridSample, {planes, stack({normalized(1), normalized(0)}, -1)});
  if (mask) samples = samples * reshape(mask, {images, 1, taps, num_elements(offsets, 2)});
  return emit(Op::Conv,
              {reshape(samples, {dim_size(x, 0), dim_size(x, 1) * taps, area}),
               unsqueeze_back(flatten(filter, 1), 4)},
              {{"group", settings.groups}});
}

}  // namespace graphferry::ir
