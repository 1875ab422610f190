#include "frontends/nnapi/context.h"
#include "ir/ops/geometry.h"

namespace graphferry::frontends::nnapi {
namespace {

Ints strides_of(const Context& op) { return {op.positive("stride_h"), op.positive("stride_w")}; }

Ints explicit_pads(const Context& op) {
  return {op.integer("pad_top"), op.integer("pad_left"), op.integer("pad_bottom"),
          op.integer("pad_right")};
}

bool pads_to_same(const Context& op) {
  const int64_t scheme = op.integer("scheme");
  require(scheme == 1 || scheme == 2, "there is no padding scheme {}", scheme);
  return scheme == 1;
}

Ints kernel_of(Value filter) {
  const std::optional<Ints> kernel = static_shape(sublist(filter.shape(), 2));
  if (!kernel) refuse("the filter's size must be known");
  return *kernel;
}

/// Returns the strides, dilations and padding of a window over an NCHW image.
Attributes window_attributes(const Context& op, Value x, const Ints& kernel) {
  Attributes attributes = {{"strides", strides_of(op)}};
  const Ints dilations = op.has_operand("dilation_w")
                             ? Ints{op.positive("dilation_h"), op.positive("dilation_w")}
                             : Ints{1, 1};
  if (!all_equal(dilations, 1)) attributes.set("dilations", dilations);
  if (!op.has_operand("scheme")) attributes.set("pads", explicit_pads(op));
  // A window of one cell needs no padding, whatever the image's size.
  if (!op.has_operand("scheme") || !pads_to_same(op) || all_equal(kernel, 1)) return attributes;

  attributes.set("auto_pad", "SAME_UPPER");
  if (static_shape(sublist(x.shape(), 2))) {
    const Window window(attributes, kernel, x.shape());
    attributes.erase("auto_pad");
    attributes.set("pads", concatenated(window.before, window.after));
  } else if (!all_equal(dilations, 1)) {
    refuse("runtimes can't pad a dilated window to SAME unless the image's size is static");
  } else if (!std::ranges::equal(kernel, strides_of(op),
                                 [](int64_t size, int64_t stride) { return stride - size < 2; })) {
    // onnxruntime 1.32 would pad by a negative amount, and skip the first cells
    // (core/providers/common.h).
    refuse(
        "runtimes can't pad to SAME with a stride this much wider than the window, unless the "
        "image's size is static");
  }
  return attributes;
}

/// Returns the bias, dequantized if the filter is quantized.
Value real_bias(const Context& op, const OperandType& filter) {
  const Value bias = op.stored("bias", 1);
  if (!filter.kind->is_quantized()) return bias;
  return common::dequantize_bias(bias, op.type("input").scale, quantization_of(filter));
}

void require_scales_along(const OperandType& filter, int64_t axis) {
  require(!filter.kind->is_per_channel() || filter.channel_axis == axis,
          "the filter's scales must go along its axis {}", axis);
}

/// Emits a float or quantized convolution. The filter is [out, in, height, width].
Values convolve(const Context& op, Value x, Value filter, int64_t groups) {
  Attributes attributes = window_attributes(op, x, kernel_of(filter));
  attributes.set("group", groups);
  const Value bias = op.stored("bias", 1);
  if (!op.type("input").kind->is_quantized())
    return {op.in_own_layout(op.activated(emit(Op::Conv, {x, filter, bias}, attributes)))};

  Builder& builder = x.builder();
  const auto parameters = [&](const OperandType& type) -> Values {
    require(type.kind->is_quantized(), "{} can't be used with a quantized input", type.kind->name);
    return {common::scales_of(builder, quantization_of(type)),
            Term(type.zero_point).as(builder, type.kind->dtype)};
  };
  const Values from = parameters(op.type("input"));
  const Values by = parameters(op.type("filter"));
  const Values to = parameters(op.output_type());
  attributes.set("fixed_point", true);
  const Value y = emit(Op::QLinearConv,
                       {x, from[0], from[1], filter, by[0], by[1], to[0], to[1], bias}, attributes);
  return {op.in_own_layout(op.activation().apply_quantized(y, quantization_of(op.output_type())))};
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
  OperandType type = op.type("filter");
  require_scales_along(type, 0);
  type.channel_axis = 1;
  const Value x = dequantize(op.channels_first(op.stored("input")), op.type("input"));
  const Value filter = dequantize(common::ohwi_to_iohw(op.stored("filter", 4)), type);
  Attributes attributes = transposed_padding(op, kernel_of(filter));
  attributes.set("strides", strides_of(op));
  return {op.in_own_layout(
      op.activated(emit(Op::ConvTranspose, {x, filter, real_bias(op, type)}, attributes)))};
}

Value pooled(const Context& op, Op function, Value x) {
  const Ints kernel = {op.positive("filter_h"), op.positive("filter_w")};
  Attributes attributes = window_attributes(op, x, kernel);
  attributes.set("kernel_shape", kernel);
  return emit(function, {x}, attributes);
}

template <Op Function>
Values lower_pool(const Context& op) {
  const Value x = dequantize(op.channels_first(op.stored("input")), op.type("input"));
  return {op.in_own_layout(op.activated(pooled(op, Function, x)))};
}

Values lower_l2_pool(const Context& op) {
  const Value x = op.channels_first(op.as_float32("input"));
  return {op.in_own_layout(op.activated(sqrt(pooled(op, Op::AveragePool, x * x))))};
}

Values lower_batch_matmul(const Context& op) {
  const auto factor = [&](const std::string& name) {
    const Value x = op.stored(name);
    require(x.rank() >= 2, "the operand '{}' must have at least 2 axes", name);
    return dequantize(op.flag("transpose_" + name) ? move_axis(x, -1, -2) : x, op.type(name));
  };
  const Value a = factor("a");
  return {matmul(a, factor("b"))};
}

/// Lowers FULLY_CONNECTED, which reshapes any input into rows as long as those of the weights.
Values lower_fully_connected(const Context& op) {
  OperandType type = op.type("weights");
  require_scales_along(type, 0);
  type.channel_axis = 1;
  const Value weights = dequantize(transpose(op.stored("weights", 2), {1, 0}), type);
  const Value rows =
      dequantize(reshape(op.stored("input"), {-1, dim_size(weights, 0)}), op.type("input"));
  const Value bias = real_bias(op, type);
  require(!provably_differ(bias.dim(0), weights.dim(1)), "the bias doesn't fit {} units",
          weights.dim(1).to_string());
  return {op.activated(matmul(rows, weights) + bias)};
}

}  // namespace

Lowerings convolution_lowerings() {
  return {
      {"average_pool", lower_pool<Op::AveragePool>},
      {"batch_matmul", lower_batch_matmul},
      {"convolution", lower_convolution},
      {"depthwise_convolution", lower_depthwise_convolution},
      {"fully_connected", lower_fully_connected},
      {"l2_pool", lower_l2_pool},
      {"max_pool", lower_pool<Op::MaxPool>},
      {"transposed_convolution", lower_transposed_convolution},
  };
}

}  // namespace graphferry::frontends::nnapi
