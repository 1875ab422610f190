#include <cmath>

#include "frontends/cntk/lower/windows.h"
#include "ir/build/windows.h"

namespace graphferry::frontends::cntk {
namespace {

enum PoolingType { kMax, kAverage };

/// Views a minibatch as [samples, planes, ...]. The planes are the leading axes that the window
/// leaves unchanged.
struct Planes {
  Planes(const Minibatch& x, const Slides& all) : x(x) {
    require(!all.empty(), "its samples have no axes");
    while (kept + 1 < std::ssize(all) && all[kept].is_trivial()) ++kept;
    slides = sublist(all, kept);
    image = flatten(x.samples(), 1, 1 + kept);
  }

  Minibatch restore(Value y) const {
    const int64_t first = x.axes.count();
    return x.from_samples(y).reshaped({shape_of(x.value, first, first + kept), shape_of(y, 2)});
  }

  Minibatch x;
  int64_t kept = 0;
  Slides slides;
  Value image;
};

bool is_global(Value image, const Slides& slides) {
  for (size_t i = 0; i < slides.size(); ++i) {
    const Dim& size = image.dim(2 + i);
    if (size != slides[i].kernel || slides[i].count(size) != 1 || slides[i].before(size) != 0)
      return false;
  }
  return true;
}

/// Returns whether the pads attribute can do the padding: the amounts are constant, and no window
/// covers only padding.
bool can_use_pads_attribute(Value image, const Slides& slides) {
  for (size_t i = 0; i < slides.size(); ++i) {
    const std::optional<int64_t> before = slides[i].before(image.dim(2 + i));
    if (!before ||
        std::max(*before, slides[i].after(image.dim(2 + i), *before)) >= slides[i].kernel)
      return false;
  }
  return true;
}

Minibatch pool(const Minibatch& x, const Slides& all, int64_t type, bool counts_padding) {
  require(type == kMax || type == kAverage, "there is no pooling type {}", type);
  const Planes planes(x, all);
  if (is_global(planes.image, planes.slides))
    return planes.restore(
        emit(type == kMax ? Op::GlobalMaxPool : Op::GlobalAveragePool, {planes.image}));
  const bool uses_pads_attribute = can_use_pads_attribute(planes.image, planes.slides);
  const auto slide = [&](Op function, Value image, Term fill) {
    Padded padded = place_windows(image, planes.slides, fill, !uses_pads_attribute);
    padded.attributes.set("kernel_shape",
                          map(planes.slides, [](const Slide& s) { return s.kernel; }));
    if (function == Op::AveragePool) padded.attributes.set("count_include_pad", counts_padding);
    return emit(function, {padded.image}, padded.attributes);
  };
  const Value y = type == kMax ? slide(Op::MaxPool, planes.image, -INFINITY)
                               : slide(Op::AveragePool, planes.image, 0);
  if (uses_pads_attribute || (type == kAverage && counts_padding)) return planes.restore(y);
  // A window that covers only padding gives minus infinity for max, and 0 / 0 for average.
  const Value unpadded_fraction = slide(Op::AveragePool, filled_like(planes.image, 1), 0);
  return planes.restore(type == kMax ? where(unpadded_fraction > 0, y, -INFINITY)
                                     : y / unpadded_fraction);
}

Minibatches lower_pooling(Context& op) {
  const Minibatch x = op.operand("X");
  const int64_t type = op["poolingType"].integer();
  const bool counts_padding = op["includePad"].flag();
  const Ints window = op["poolingWindowShape"].ints();
  const Slides slides = read_slides(op, window, x.sample_shape(), false);
  Minibatch y = pool(x, slides, type, counts_padding);
  y.placement = placement_after(x, slides, x.sample_shape());
  return {y};
}

/// Lowers the v1 nodes MaxPooling and AveragePooling.
Minibatches lower_image_pooling(Context& op) {
  const bool is_channels_last = op["imageLayoutKind"].integer() == 0;
  const Minibatch x =
      is_channels_last ? from_legacy_layout(op.operand("X")) : op.operand("X").unsqueezed_to(3);
  Slides slides = read_slides(op, op["poolingWindowShape"].ints(), x.sample_shape(), false);
  if (is_channels_last) std::swap(slides[1], slides[2]);
  const Minibatch y = pool(x, slides, op["poolingType"].integer(), false);
  return {is_channels_last ? to_legacy_layout(y) : y};
}

/// Returns 0, 1, ..., count - 1 along one of `rank` axes.
Value ramp(Builder& builder, int64_t count, int64_t axis, int64_t rank) {
  return unsqueeze_back(positions(builder.scalar(DType::Int64, count)), rank - axis);
}

/// Returns the element indices of each window in a plane. A window that extends past the edge
/// repeats the nearest elements.
Value window_cells(Builder& builder, const Ints& plane, const Slides& slides) {
  Value cells = builder.scalar(DType::Int64, 0);
  const int64_t rank = std::ssize(plane);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Slide& slide = slides[axis];
    const Value starts =
        ramp(builder, slide.count(plane[axis]).value(), axis, 2 * rank) * slide.stride -
        *slide.before(plane[axis]);
    cells = cells * plane[axis] +
            clip(starts + ramp(builder, slide.kernel, axis, rank), 0, plane[axis] - 1);
  }
  return reshape(cells, {num_elements(cells, 0, rank), num_elements(cells, rank)});
}

/// Returns the windows that may cover each element of a plane, the last window first.
Value covering_windows(Builder& builder, const Ints& plane, const Slides& slides) {
  Value windows = builder.scalar(DType::Int64, 0);
  const int64_t rank = std::ssize(plane);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Slide& slide = slides[axis];
    const int64_t count = slide.count(plane[axis]).value();
    const Value last = minimum(
        (ramp(builder, plane[axis], axis, 2 * rank) + *slide.before(plane[axis])) / slide.stride,
        count - 1);
    const int64_t max_windows = (slide.kernel + slide.stride - 1) / slide.stride;
    windows = windows * count + maximum(last - ramp(builder, max_windows, axis, rank), 0);
  }
  return reshape(windows, {num_elements(windows, 0, rank), num_elements(windows, rank)});
}

/// Lowers max unpooling. Each window writes to the position of its first maximum, and the last
/// write wins. Scatter doesn't guarantee that order, so each element gathers from its writer
/// instead.
Minibatches lower_unpooling(Context& op) {
  const Minibatch pooled = op.operand("X"), original = op.operand("original");
  const Planes planes(original,
                      read_slides(op, op["window"].ints(), original.sample_shape(), false));
  const Ints plane = map(sublist(planes.image.shape(), 2), static_dim);
  const Value cells = window_cells(op.builder(), plane, planes.slides);
  const Value best = argmax(gather(flatten(planes.image, 2), cells, 2), -1);
  const Value written =
      gather(flatten(cells), best + positions(dim_size(cells, 0)) * dim_size(cells, 1));

  const Value writers = covering_windows(op.builder(), plane, planes.slides);
  const Value hits = equal(gather(written, writers, 2), positions_along(writers, 0));
  const Value values = gather(reshape(pooled.value, {shape_of(written)}), writers, 2);
  const Value last = gather_elements(values, argmax(cast(hits, DType::Int32), -1, true), -1);
  return {
      original.with(reshape(where(any(hits, {-1}, true), last, 0), {shape_of(original.value)}))};
}

Minibatches lower_region_pooling(Context& op) {
  if (!op.has("spatialScale"))
    refuse("it takes regions in the form of CNTK before 2.1, which later releases misread");
  const Minibatch x = op.operand("X"), regions = op.operand("regions");
  const Ints size = op["roiOutputShape"].ints();
  require(x.rank() == 3 && regions.rank() == 2 && size.size() == 2 && std::ranges::min(size) > 0,
          "it needs images, lists of regions and a size");
  const Value images = x.samples();
  const Value count = dim_size(regions.value, -2);
  const Value boxes = round_half_away(flatten(regions.broadcast_to(x.axes).samples(), 0, 2) *
                                      op["spatialScale"].real());
  const auto pool_one = [&](Value region, const Values& /*state*/) -> Iteration {
    const Values box = unstack(gather(boxes, region), 4, 0);
    const Value rows = pool_bins(gather(images, region / count), 1, box[1], box[3], size[1]);
    return {{}, {pool_bins(rows, 2, box[0], box[2], size[0])}};
  };
  const Value pooled = op.builder().loop(dim_size(boxes, 0), {}, {}, pool_one)[0];
  return {x.from_samples(
      reshape(pooled, {dim_size(images, 0), count, dim_size(images, 1), size[1], size[0]}))};
}

}  // namespace

Lowerings pooling_lowerings() {
  return {
      {"image_pooling", lower_image_pooling},
      {"pooling", lower_pooling},
      {"region_pooling", lower_region_pooling},
      {"unpooling", lower_unpooling},
  };
}

}  // namespace graphferry::frontends::cntk
