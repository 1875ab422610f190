#include "frontends/android/lowerings.h"
#include "ir/build/windows.h"

namespace graphferry::frontends::android {
namespace {

Ints along_spatial_axes(const Context& op, const std::string& setting) {
  const Strings axes = op.has("stride_d") ? Strings{"_d", "_h", "_w"} : Strings{"_h", "_w"};
  return map(axes, [&](const std::string& axis) { return op.positive(setting + axis); });
}

/// Whether runtimes compute SAME padding correctly for an image of any size. They reject dilated
/// windows. With a stride much wider than the window, onnxruntime 1.32 pads by a negative amount,
/// and skips the first cells (core/providers/common.h).
bool can_runtimes_pad(const Window& window) {
  return all_equal(window.dilations, 1) &&
         std::ranges::equal(window.kernel, window.strides,
                            [](int64_t size, int64_t stride) { return stride - size < 2; });
}

Value pooled(const Context& op, Op function, Value x) {
  const Ints kernel = along_spatial_axes(op, "filter");
  WindowedImage input = windowed(
      op, x, kernel, function == Op::MaxPool ? std::optional<Term>(-HUGE_VAL) : std::nullopt);
  input.attributes.set("kernel_shape", kernel);
  return emit(function, {input.image}, input.attributes);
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
    Ints order = iota(0, op.stored(name).rank());
    require(order.size() >= 2, "the operand '{}' must have at least 2 axes", name);
    if (op.flag("transpose_" + name)) std::swap(order.back(), order[order.size() - 2]);
    return op.real_transposed(name, order);
  };
  const Value a = factor("a");
  return {matmul(a, factor("b"))};
}

/// Lowers FULLY_CONNECTED, which reshapes any input into rows as long as those of the weights,
/// unless it keeps the rank.
Values lower_fully_connected(const Context& op) {
  require_scales_along(op.type("weights"), 0);
  const Value weights = op.real_transposed("weights", {1, 0});
  const Value x = op.stored("input");
  const bool has_rows =
      op.flag("keep_rank") || (x.type().has_rank() && x.rank() == 2 && x.dim(1) == weights.dim(0));
  const Value rows =
      dequantize(has_rows ? x : reshape(x, {-1, dim_size(weights, 0)}), op.type("input"));
  const Value products = matmul(rows, cast(weights, rows.dtype()));
  const Value bias = real_bias(op, op.type("weights"));
  if (!bias) return {op.activated(products)};
  require(!provably_differ(bias.dim(0), weights.dim(1)), "the bias doesn't fit {} units",
          weights.dim(1).to_string());
  return {op.activated(products + cast(bias, rows.dtype()))};
}

}  // namespace

Ints strides_of(const Context& op) { return along_spatial_axes(op, "stride"); }

Ints dilations_of(const Context& op) {
  return op.has("dilation_w") ? along_spatial_axes(op, "dilation") : Ints{1, 1};
}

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

WindowedImage windowed(const Context& op, Value x, const Ints& kernel, std::optional<Term> fill) {
  Attributes attributes = {{"strides", strides_of(op)}};
  if (!all_equal(dilations_of(op), 1)) attributes.set("dilations", dilations_of(op));
  if (!op.has("scheme")) attributes.set("pads", explicit_pads(op));
  // A window of one cell needs no padding, whatever the image's size.
  if (!op.has("scheme") || !pads_to_same(op) || all_equal(kernel, 1)) return {x, attributes};

  Attributes same = attributes;
  same.set("auto_pad", "SAME_UPPER");
  const Window window(same, kernel, x.shape());
  if (all_equal(window.strides, 1) || static_shape(sublist(x.shape(), 2))) {
    // With a stride of 1, every size has the same padding.
    const Window known(same, kernel, all_equal(window.strides, 1) ? Shape(x.rank(), 1) : x.shape());
    attributes.set("pads", concatenated(known.before, known.after));
    return {x, attributes};
  }
  if (can_runtimes_pad(window)) return {x, same};
  if (!fill) {
    refuse(
        "runtimes can't pad to SAME with a stride this much wider than the window, unless the "
        "image's size is static");
  }
  return {pad(x, {padding_for(x, window)}, *fill), attributes};
}

Value real_bias(const Context& op, const TensorType& weights) {
  if (!op.has_operand("bias")) return {};
  const Value bias = op.stored("bias", 1);
  if (!weights.is_quantized || is_float(bias.dtype())) return bias;
  return common::dequantize_bias(bias, op.type("input").scale, weights);
}

void require_scales_along(const TensorType& filter, int64_t axis) {
  require(!filter.is_per_channel() || filter.channel_axis == axis,
          "the filter's scales must go along its axis {}", axis);
}

Lowerings layer_lowerings() {
  return {
      {"average_pool", lower_pool<Op::AveragePool>}, {"batch_matmul", lower_batch_matmul},
      {"fully_connected", lower_fully_connected},    {"l2_pool", lower_l2_pool},
      {"max_pool", lower_pool<Op::MaxPool>},
  };
}

}  // namespace graphferry::frontends::android
