#include "frontends/cntk/lower/windows.h"

namespace graphferry::frontends::cntk {
namespace {

constexpr int64_t kChannelsLast = 0;

Ints kernel_of(const Slides& slides) {
  return map(slides, [](const Slide& slide) { return slide.kernel; });
}

/// Returns whether one window covers all channels, as in every other framework.
bool spans(Slide slide, const Dim& channels, int64_t groups) {
  slide.kernel *= groups;
  return slide.dilation == 1 && channels == slide.kernel && slide.count(channels) == 1 &&
         slide.before(channels) == 0;
}

/// Whether the windows can reach further past the end of an axis than they start before it.
bool pads_more_after(const Slide& slide, const Dim& size) {
  if (const std::optional<int64_t> before = slide.before(size)) {
    const Dim after = (slide.count(size) - 1) * slide.stride + slide.span() - size - *before;
    if (after.is_constant()) return after.value() > std::max<int64_t>(*before, 0);
  }
  return slide.is_padded ? slide.span() % 2 == 0 : slide.upper > slide.lower;
}

Minibatch convolve(const Minibatch& x, Value weights, Slides slides, int64_t groups) {
  // If the window also slides over the channels, they are treated as one more spatial axis of a
  // single-channel image.
  const bool is_usual = x.rank() > 1 && spans(slides[0], x.sample_shape()[0], groups);
  if (!is_usual && groups != 1) refuse("its groups don't each span their channels");
  for (size_t axis = 1; groups != 1 && axis < slides.size(); ++axis) {
    if (pads_more_after(slides[axis], x.sample_shape()[axis]))
      refuse(
          "with groups, and more padding after an axis than before it, CNTK 2.7's CPU engine "
          "disagrees with the operator's definition");
  }
  const Minibatch image = is_usual ? x : x.unsqueezed_to(x.rank() + 1);
  if (!is_usual) slides.insert(slides.begin(), Slide());
  const Value filter = reshape(weights, concatenated({-1}, to_terms(kernel_of(slides))));
  slides.erase(slides.begin());
  Padded padded = place_windows(image.samples(), slides, 0);
  padded.attributes.set("group", groups);
  padded.attributes.set("dilations",
                        map(slides, [](const Slide& slide) { return slide.dilation; }));
  const Value y = emit(Op::Conv, {padded.image, filter}, padded.attributes);
  return image.from_samples(is_usual ? y : flatten(y, 1, 3));
}

/// Lowers a transposed convolution. `slides` describes windows on the output.
Minibatch convolve_transposed(const Minibatch& x, Value weights, const Slides& slides,
                              const Ints& wanted) {
  Ints pads(2 * (slides.size() - 1)), extra, strides;
  Terms crops(2 * (slides.size() + 1), 0);
  Shape image;
  for (size_t axis = 0; axis < slides.size(); ++axis) {
    const Slide& slide = slides[axis];
    const Dim reach = axis == 0 ? 0 : (x.sample_shape()[axis] - 1) * slide.stride;
    image.push_back(!wanted.empty()   ? wanted[axis]
                    : slide.is_padded ? reach + 1
                                      : reach + slide.kernel - slide.lower - slide.upper);
    if (slide.dilation != 1) refuse("CNTK defines no dilation for a transposed convolution");
    if (axis == 0) continue;
    const int64_t remainder = static_dim(image[axis] - reach) - 1;
    const int64_t before = slide.is_padded ? (slide.kernel - 1) / 2 - remainder / 2 : slide.lower;
    const int64_t after = slide.kernel - 1 - remainder - before;
    strides.push_back(slide.stride);
    extra.push_back(std::clamp<int64_t>(-after, 0, slide.stride - 1));
    pads[axis - 1] = std::max<int64_t>(before, 0);
    pads[slides.size() + axis - 2] = std::max<int64_t>(after, 0);
    crops[axis + 1] = std::max<int64_t>(-before, 0);
    crops[slides.size() + axis + 2] = std::max<int64_t>(-after, 0) - extra.back();
  }
  if (slides.size() < 2 || !spans(slides[0], image[0], 1))
    refuse("a transposed convolution whose windows slide over the channels is not supported");
  const Value filter = reshape(weights, concatenated({-1}, to_terms(kernel_of(slides))));
  const Value y = emit(Op::ConvTranspose, {x.samples(), filter},
                       {{"pads", pads}, {"strides", strides}, {"output_padding", extra}});
  Minibatch result = x.from_samples(pad(y, crops));
  result.placement = placement_after(x, slides, image, true);
  return result;
}

/// Lowers a convolution of the legacy v1 engine. Its weights are [maps, rows] in column-major
/// order, and it pads by half the kernel size.
Minibatch convolve_channels_last(const Minibatch& x, Value weights, const Slides& given) {
  const Minibatch image = from_legacy_layout(x);
  Slides slides = {given[0], given[2], given[1]};
  for (size_t axis : {1, 2}) {
    Slide& slide = slides[axis];
    if (!std::exchange(slide.is_padded, false)) continue;
    slide.lower = slide.kernel / 2;
    slide.upper = slide.kernel - 1 - slide.lower;
  }
  const Value filter =
      move_axis(reshape(weights, concatenated(to_terms(kernel_of(slides)), {-1})), -1, 0);
  return to_legacy_layout(convolve(image, filter, slides, 1));
}

/// Returns the kernel's shape. Only v1 files store it separately from the weights.
Ints read_kernel(Context& op, const Minibatch& weights, int64_t rank) {
  Ints maps, kernel;
  if (op.has("mapCount")) {
    maps = op["mapCount"].ints();
    kernel = op["kernelShape"].ints();
  } else {
    const Ints shape = map(reversed_list(weights.sample_shape()), static_dim);
    op.skip("kernelShape");
    maps = sublist(shape, rank);
    kernel = sublist(shape, 0, rank);
  }
  if (maps.size() > 1 && !all_equal(sublist(maps, 0, std::ssize(maps) - 1), 1))
    refuse("output maps along several axes are not supported");
  return kernel;
}

Minibatches lower_convolution(Context& op) {
  const Minibatch weights = op.operand("W");
  Minibatch x = op.operand("X");
  if (weights.axes.batch) refuse("its weights have dynamic axes");
  const bool is_2d = op["convolution2D"].flag();
  const bool is_channels_last = op["imageLayoutKind"].integer() == kChannelsLast;
  if (is_2d) x = x.unsqueezed_to(3);
  const Ints kernel = read_kernel(op, weights, x.rank());
  const Shape sample = is_channels_last ? from_legacy_layout(x).sample_shape() : x.sample_shape();
  require(!sample.empty(), "its samples have no axes");
  Slides slides = read_slides(op, kernel, sample, true);
  if (is_2d) {  // The stored window along the channel axis is ignored.
    require(slides.size() == 3, "an image has {} axes", slides.size());
    slides[0] = {static_dim(sample[0])};
  }
  const Ints wanted = reversed_list(op["outputShape"].ints());
  const int64_t groups = op["groups"].integer();
  require(0 < groups && groups <= INT32_MAX, "it has {} groups", groups);
  if (op["transpose"].flag()) {
    if (groups != 1 || is_channels_last)
      refuse("a transposed convolution can't have groups or the HWC layout");
    const bool is_given = !all_equal(wanted, 0) && !contains(wanted, kUnknownShape);
    require(!is_given || wanted.size() == slides.size(), "its output has the shape {}",
            to_string(wanted));
    return {convolve_transposed(x, weights.value, slides, is_given ? wanted : Ints())};
  }
  if (is_channels_last) {
    if (!is_2d) refuse("the HWC layout is supported only for 2D convolutions");
    return {convolve_channels_last(x, weights.value, slides)};
  }
  Minibatch y = convolve(x, weights.value, slides, groups);
  y.placement = placement_after(x, slides, sample);
  return {y};
}

/// Computes the length of each sequence after a convolution over time. The time axis is next to the
/// channel axis.
Minibatches lower_convolved_lengths(Context& op) {
  const Minibatch weights = op.operand("W"), x = op.operand("X");
  require(x.axes.time_steps && x.rank() > 0, "its operand must be a sequence of tensors");
  Shape sample = x.sample_shape();
  sample.insert(sample.begin() + 1, x.value.dim(1));
  const Slide slide =
      read_slides(op, read_kernel(op, weights, std::ssize(sample)), sample, true)[1];
  const Value lengths = x.axes.lengths ? x.axes.lengths : expand(x.axes.time_steps, {x.axes.batch});
  const Value room = lengths + (slide.is_padded ? -1 : slide.lower + slide.upper - slide.span());
  Minibatch result = {cast(unsqueeze(floored_quotient(room, slide.stride) + 1, {1}), op.dtype()),
                      {x.axes.batch}};
  if (!x.axes.lengths) result.hint = Hint::FullLengths;
  return {result};
}

}  // namespace

Lowerings convolution_lowerings() {
  return {{"convolution", lower_convolution}, {"convolved_lengths", lower_convolved_lengths}};
}

}  // namespace graphferry::frontends::cntk
