#include "frontends/nnapi/lowerings.h"

namespace graphferry::frontends::nnapi {
namespace {

/// Emits a float or quantized convolution. The filter is [out, in, height, width].
Values convolve(const Context& op, Value x, Value filter, int64_t groups) {
  auto [image, attributes] = windowed(op, x, kernel_of(filter), op.type("input").zero_point);
  attributes.set("group", groups);
  const Value bias = op.stored("bias", 1);
  if (!op.type("input").is_quantized)
    return {op.in_own_layout(op.activated(emit(Op::Conv, {image, filter, bias}, attributes)))};

  Builder& builder = x.builder();
  const auto parameters = [&](const TensorType& type) -> Values {
    require(type.is_quantized, "{} can't be used with a quantized input", type.name);
    return {common::scales_of(builder, type), Term(type.zero_point).as(builder, type.dtype)};
  };
  const Values from = parameters(op.type("input"));
  const Values by = parameters(op.type("filter"));
  const Values to = parameters(op.output_type());
  attributes.set("fixed_point", true);
  const Value y =
      emit(Op::QLinearConv, {image, from[0], from[1], filter, by[0], by[1], to[0], to[1], bias},
           attributes);
  return {op.in_own_layout(op.activation().apply_quantized(y, op.output_type()))};
}

Values lower_convolution(const Context& op) {
  require_scales_along(op.type("filter"), 0);
  return convolve(op, op.channels_first(op.stored("input")),
                  common::ohwi_to_oihw(op.stored("filter", 4)), op.integer_or("groups", 1));
}

Values lower_depthwise_convolution(const Context& op) {
  require_scales_along(op.type("filter"), 3);
  const Value filter = op.stored("filter", 4);
  const int64_t multiplier = op.positive("multiplier");
  const Dim& outputs = filter.dim(3);
  if (!outputs.is_constant()) refuse("the filter's size must be known");
  require(filter.dim(0) == 1 && outputs.value() % multiplier == 0,
          "the filter is {}, but must be [1, height, width, channels * {}]",
          to_string(filter.shape()), multiplier);
  return convolve(op, op.channels_first(op.stored("input")), common::ihwo_to_oihw(filter),
                  outputs.value() / multiplier);
}

/// Returns the padding attributes of a transposed convolution. SAME means the padding of the
/// corresponding forward convolution. Trailing elements that the forward convolution wouldn't read
/// become output padding.
Attributes transposed_padding(const Context& op, const Ints& kernel) {
  if (!op.has_operand("scheme")) return {{"pads", explicit_pads(op)}};
  if (!pads_to_same(op)) return {};
  const Ints shape = op.integers("shape");
  require(shape.size() == 4, "the output's shape must have 4 dimensions");
  Ints pads(4);
  Ints extra(2);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t dim = shape[axis + (op.flag("nchw") ? 2 : 1)];
    const int64_t stride = strides_of(op)[axis];
    const int64_t total = (ceil_divide(dim, stride).value() - 1) * stride + kernel[axis] - dim;
    extra[axis] = std::max<int64_t>(-total, 0);
    pads[axis] = (total + extra[axis]) / 2;
    pads[axis + 2] = total + extra[axis] - pads[axis];
  }
  return {{"pads", pads}, {"output_padding", extra}};
}

Values lower_transposed_convolution(const Context& op) {
  const TensorType& type = op.type("filter");
  require_scales_along(type, 0);
  const Value x = dequantize(op.channels_first(op.stored("input")), op.type("input"));
  const Value filter = op.real_transposed("filter", {3, 0, 1, 2});
  Attributes attributes = transposed_padding(op, kernel_of(filter));
  attributes.set("strides", strides_of(op));
  return {op.in_own_layout(
      op.activated(emit(Op::ConvTranspose, {x, filter, real_bias(op, type)}, attributes)))};
}

}  // namespace

Lowerings convolution_lowerings() {
  return {
      {"convolution", lower_convolution},
      {"depthwise_convolution", lower_depthwise_convolution},
      {"transposed_convolution", lower_transposed_convolution},
  };
}

}  // namespace graphferry::frontends::nnapi
