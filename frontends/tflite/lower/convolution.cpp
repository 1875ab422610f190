// A quantized convolution is a float one between DequantizeLinear and QuantizeLinear, which is the
// form that runtimes fuse.

#include "frontends/tflite/lowerings.h"
#include "ir/ops/geometry.h"

namespace graphferry::frontends::tflite {
namespace {

/// Returns the real values of the operand "input" as [N, C, ...].
Value image_of(const Context& op, int64_t rank) {
  return dequantize(move_axis(op.stored("input", rank), -1, 1), op.type("input"));
}

/// Returns the input's number of channels. The declared one serves where inference loses it.
int64_t channels_of(const Context& op, Value image) {
  if (image.dim(1).is_constant()) return image.dim(1).value();
  const Ints& declared = op.type("input").dimensions;
  if (declared.empty() || declared.back() <= 0) refuse("the number of channels must be static");
  return declared.back();
}

/// Returns the filter as `order` arranges it, and the bias, both in the element type of `x`.
std::pair<Value, Value> filter_and_bias(const Context& op, Value x, const Ints& order) {
  const Value bias = real_bias(op, op.type("filter"));
  return {cast(op.real_transposed("filter", order), x.dtype()),
          bias ? cast(bias, x.dtype()) : bias};
}

/// Lowers a convolution. It is grouped if the filter has fewer channels than the input.
Values lower_convolution(const Context& op) {
  const Ints order = op.integers("filter_order");
  require_scales_along(op.type("filter"), order[0]);
  const Value x = image_of(op, std::ssize(order));
  const auto [filter, bias] = filter_and_bias(op, x, order);
  const Dim& depth = filter.dim(1);
  if (!depth.is_constant()) refuse("the filter's size must be known");
  require(depth.value() > 0, "the filter has no channels");
  auto [image, attributes] = windowed(op, x, kernel_of(filter), 0);
  attributes.set("group", std::max<int64_t>(channels_of(op, x) / depth.value(), 1));
  return {move_axis(op.activated(emit(Op::Conv, {image, filter, bias}, attributes)), 1, -1)};
}

/// Returns the size of a transposed convolution's result along a spatial axis.
Value wanted_size(const Context& op, Value x, int64_t axis, Value whole) {
  if (op.has_operand("shape"))
    return gather(reshape(indices_in(op, "shape"), {x.rank()}), axis + 1);
  return pads_to_same(op) ? dim_size(x, axis + 2) * strides_of(op)[axis] : whole;
}

/// Lowers a transposed convolution. Its padding is that of the convolution from the result back to
/// the input. Trailing elements which that one wouldn't read get only the bias.
Values lower_transposed_convolution(const Context& op) {
  const Ints order = op.integers("filter_order");
  require_scales_along(op.type("filter"), order[1]);
  const Value x = image_of(op, std::ssize(order));
  const auto [filter, bias] = filter_and_bias(op, x, order);
  Attributes attributes = {{"strides", strides_of(op)}, {"dilations", dilations_of(op)}};
  const Window window(attributes, kernel_of(filter), x.shape());

  Values before, after;
  for (int64_t axis = 0; axis < x.rank() - 2; ++axis) {
    const Value whole = (dim_size(x, axis + 2) - 1) * window.strides[axis] + window.span(axis);
    const Value excess = whole - wanted_size(op, x, axis, whole);
    before.push_back(pads_to_same(op) ? maximum(excess, 0) / 2 : scalar_like(excess, 0));
    after.push_back(excess - before.back());
  }
  const Value crops = stack(concatenated(before, after), 0);
  if (!crops.constant()) {
    const Value none = op.builder().integers({0, 0});
    const Value y = pad(emit(Op::ConvTranspose, {x, filter}, attributes),
                        {none, -stack(before, 0), none, -stack(after, 0)});
    return {move_axis(op.activated(bias ? y + unsqueeze_back(bias, y.rank() - 1) : y), 1, -1)};
  }
  Ints pads = crops.constant().to_ints(), extra;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    int64_t& end = pads[window.rank() + axis];
    extra.push_back(std::max<int64_t>(-end, 0));
    require(extra.back() < window.strides[axis],
            "the output is too large for the input along axis {}", axis + 1);
    end += extra.back();
  }
  attributes.set("pads", pads);
  attributes.set("output_padding", extra);
  return {move_axis(op.activated(emit(Op::ConvTranspose, {x, filter, bias}, attributes)), 1, -1)};
}

}  // namespace

Lowerings convolution_lowerings() {
  return {
      {"convolution", lower_convolution},
      {"transposed_convolution", lower_transposed_convolution},
  };
}

}  // namespace graphferry::frontends::tflite
