#include "frontends/cntk/lower/windows.h"

namespace graphferry::frontends::cntk {

bool Slide::is_trivial() const {
  return kernel == 1 && stride == 1 && (is_padded || (lower == 0 && upper == 0));
}

Dim Slide::count(const Dim& extent) const {
  const Dim room = is_padded ? extent - 1 : extent + lower + upper - span();
  return (rounds_up ? ceil_divide(room, stride) : floor_divide(room, stride)) + 1;
}

std::optional<int64_t> Slide::before(const Dim& extent) const {
  if (!is_padded) return lower;
  // The windows' centres are centred on the axis. Less than a stride is spare.
  if (stride <= 2) return (span() - 1) / 2;
  if (!extent.is_constant()) return std::nullopt;
  const int64_t spare = extent.value() - 1 - (count(extent).value() - 1) * stride;
  return (span() - 1) / 2 - spare / 2;
}

int64_t Slide::after(const Dim& extent, int64_t before) const {
  if (!extent.is_constant())
    return (is_padded ? span() - 1 - before : upper) + (rounds_up ? stride - 1 : 0);
  const int64_t needed = (count(extent).value() - 1) * stride + span() - extent.value() - before;
  // Runtimes are best at equal padding.
  return needed <= before && before < needed + stride ? std::max<int64_t>(before, 0)
                                                      : std::max<int64_t>(needed, 0);
}

Slides read_slides(Context& op, const Ints& kernel, const Shape& sample, bool spans_the_rest) {
  constexpr int64_t kLargest = INT32_MAX;
  require(kernel.size() <= sample.size(), "the window has {} axes, but a sample {}", kernel.size(),
          sample.size());
  Slides slides;
  for (size_t axis = 0; axis < sample.size(); ++axis) {
    const Dim& extent = sample[sample.size() - 1 - axis];
    const int64_t rest = spans_the_rest && axis >= kernel.size() ? static_dim(extent) : 1;
    // A short list repeats its last entry as far as the kernel goes.
    const auto entry = [&](const char* name, int64_t beyond, int64_t least) {
      const Ints list = op.has(name) ? op[name].ints() : Ints();
      const int64_t value = axis < list.size()                      ? list[axis]
                            : axis < kernel.size() && !list.empty() ? list.back()
                                                                    : beyond;
      require(least <= value && value <= kLargest, "{} has the entry {}", name, value);
      return value;
    };
    const int64_t size = axis < kernel.size() ? kernel[axis] : rest;
    require(0 < size && size <= kLargest, "the window has the shape {}", to_string(kernel));
    const Slide slide = {size,
                         entry("strides", rest, 1),
                         entry("dilation", 1, 1),
                         entry("autoPadding", 0, 0) != 0,
                         entry("lowerPad", 0, 0),
                         entry("upperPad", 0, 0),
                         op.has("ceilOutDim") && op["ceilOutDim"].flag()};
    if (entry("sharing", 1, 0) == 0 && slide.count(extent) != 1)
      refuse("windows that don't share their weights are not supported");
    slides.push_back(slide);
  }
  return mirrored(slides);
}

Padded place_windows(Value image, const Slides& slides, Term fill, bool explicit_padding) {
  const int64_t rank = image.rank();
  Ints pads(2 * slides.size());
  Terms explicit_pads(2 * rank, 0);
  for (int64_t i = 0, axis = 2; axis < rank; ++i, ++axis) {
    const Slide& slide = slides[i];
    const Dim size = image.dim(axis);
    const Dim count = slide.count(size);
    require(!count.is_constant() || count.value() > 0, "a window of {} doesn't fit in {} cells",
            slide.span(), size.to_string());
    const std::optional<int64_t> before = slide.before(size);
    if (!before) {
      const Value last = dim_size(image, axis) - 1;
      const Value spare =
          last - (last + (slide.rounds_up ? slide.stride - 1 : 0)) / slide.stride * slide.stride;
      const Value front = (slide.span() - 1) / 2 - spare / 2;
      explicit_pads[axis] = front;
      explicit_pads[rank + axis] = slide.span() - 1 - spare - front;
      continue;
    }
    const int64_t after = slide.after(size, *before);
    if (*before < 0) image = slice(image, axis, -*before, kToEnd);
    if (explicit_padding) {
      explicit_pads[axis] = std::max<int64_t>(*before, 0);
      explicit_pads[rank + axis] = after;
    } else {
      pads[i] = std::max<int64_t>(*before, 0);
      pads[slides.size() + i] = after;
    }
  }
  return {
      pad(image, explicit_pads, fill),
      {{"pads", pads}, {"strides", map(slides, [](const Slide& slide) { return slide.stride; })}}};
}

std::optional<Placement> placement_after(const Minibatch& x, const Slides& slides,
                                         const Shape& image, bool is_transposed) {
  if (slides.size() < 2) return std::nullopt;
  Placement placement = placement_of(x);
  for (size_t axis : {0, 1}) {
    const Slide& slide = slides[slides.size() - 1 - axis];
    const std::optional<int64_t> before = slide.before(image[image.size() - 1 - axis]);
    if (!before) return std::nullopt;
    const int64_t centre = (slide.kernel - 1) / 2 - *before;
    if (is_transposed) placement.scale[axis] /= slide.stride;
    placement.shift[axis] += placement.scale[axis] * (is_transposed ? -centre : centre);
    if (!is_transposed) placement.scale[axis] *= slide.stride;
  }
  return placement;
}

Minibatch from_legacy_layout(const Minibatch& x) {
  const Minibatch image = x.widened(3);
  require(image.rank() == 3, "an image has {} axes", image.rank());
  const Value stored = image
                           .reshaped({dim_size(image.value, -2), dim_size(image.value, -3),
                                      dim_size(image.value, -1)})
                           .value;
  return x.with(move_axis(stored, -1, -3));
}

Minibatch to_legacy_layout(const Minibatch& y) {
  return y.with(move_axis(y.value, -3, -1))
      .reshaped({dim_size(y.value, -1), dim_size(y.value, -2), dim_size(y.value, -3)});
}

}  // namespace graphferry::frontends::cntk
