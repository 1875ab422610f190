#include "frontends/cntk/lower/windows.h"

namespace graphferry::frontends::cntk {

bool Slide::is_trivial() const {
  return kernel == 1 && stride == 1 && (is_padded || (lower == 0 && upper == 0));
}

Dim Slide::count(const Dim& dim) const {
  const Dim room = is_padded ? dim - 1 : dim + lower + upper - span();
  return (rounds_up ? ceil_divide(room, stride) : floor_divide(room, stride)) + 1;
}

std::optional<int64_t> Slide::before(const Dim& dim) const {
  if (!is_padded) return lower;
  // The window centres are centred on the axis. The remainder is less than one stride.
  if (stride <= 2) return (span() - 1) / 2;
  if (!dim.is_constant()) return std::nullopt;
  const int64_t remainder = dim.value() - 1 - (count(dim).value() - 1) * stride;
  return (span() - 1) / 2 - remainder / 2;
}

int64_t Slide::after(const Dim& dim, int64_t before) const {
  if (!dim.is_constant())
    return (is_padded ? span() - 1 - before : upper) + (rounds_up ? stride - 1 : 0);
  const int64_t needed = (count(dim).value() - 1) * stride + span() - dim.value() - before;
  // Symmetric padding is preferred, because runtimes handle it best.
  return needed <= before && before < needed + stride ? std::max<int64_t>(before, 0)
                                                      : std::max<int64_t>(needed, 0);
}

Slides read_slides(Context& op, const Ints& kernel, const Shape& sample, bool spans_the_rest) {
  constexpr int64_t kMaxValue = INT32_MAX;
  require(kernel.size() <= sample.size(), "the window has {} axes, but a sample {}", kernel.size(),
          sample.size());
  Slides slides;
  for (size_t axis = 0; axis < sample.size(); ++axis) {
    const Dim& dim = sample[sample.size() - 1 - axis];
    const int64_t rest = spans_the_rest && axis >= kernel.size() ? static_dim(dim) : 1;
    // A list that is shorter than the kernel's rank repeats its last entry.
    const auto entry = [&](const char* name, int64_t beyond, int64_t min_value) {
      const Ints list = op.has(name) ? op[name].ints() : Ints();
      const int64_t value = axis < list.size()                      ? list[axis]
                            : axis < kernel.size() && !list.empty() ? list.back()
                                                                    : beyond;
      require(min_value <= value && value <= kMaxValue, "{} has the entry {}", name, value);
      return value;
    };
    const int64_t size = axis < kernel.size() ? kernel[axis] : rest;
    require(0 < size && size <= kMaxValue, "the window has the shape {}", to_string(kernel));
    const Slide slide = {size,
                         entry("strides", rest, 1),
                         entry("dilation", 1, 1),
                         entry("autoPadding", 0, 0) != 0,
                         entry("lowerPad", 0, 0),
                         entry("upperPad", 0, 0),
                         op.has("ceilOutDim") && op["ceilOutDim"].flag()};
    if (entry("sharing", 1, 0) == 0 && slide.count(dim) != 1)
      refuse("windows that don't share their weights are not supported");
    slides.push_back(slide);
  }
  return reversed_list(slides);
}

Padded place_windows(Value image, const Slides& slides, Term fill, bool explicit_padding) {
  const int64_t rank = image.rank();
  Ints pads(2 * slides.size());
  Terms explicit_pads(2 * rank, 0);
  for (int64_t i = 0, axis = 2; axis < rank; ++i, ++axis) {
    const Slide& slide = slides[i];
    const Dim size = image.dim(axis);
    const Dim count = slide.count(size);
    require(!count.is_constant() || count.value() > 0,
            "a window of {} doesn't fit in a dimension of size {}", slide.span(), size.to_string());
    const std::optional<int64_t> before = slide.before(size);
    if (!before) {
      const Value last = dim_size(image, axis) - 1;
      const Value remainder =
          last - (last + (slide.rounds_up ? slide.stride - 1 : 0)) / slide.stride * slide.stride;
      const Value front = (slide.span() - 1) / 2 - remainder / 2;
      explicit_pads[axis] = front;
      explicit_pads[rank + axis] = slide.span() - 1 - remainder - front;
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
  const Minibatch image = x.unsqueezed_to(3);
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
