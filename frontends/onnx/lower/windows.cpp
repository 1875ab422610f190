// Convolutions and pools. ONNX's several forms of padding are converted to the IR's single form.

#include "ir/build/windows.h"

#include <cmath>

#include "frontends/onnx/lower/lowering.h"
#include "ir/schema.h"

namespace graphferry::frontends::onnx {
namespace {

Attributes attributes_named(OpView& op, const Strings& names) {
  Attributes attributes;
  for (const std::string& name : names) {
    if (op.has(name)) attributes.set(name, op[name]);
  }
  return attributes;
}

/// Refuses SAME padding where onnxruntime 1.32 differs from the specification
/// (core/providers/common.h and cpu/nn/pool_attributes.h).
void refuse_disputed_padding(OpView& op, const Window& window, size_t axis, const Dim& size) {
  if (op.has("kernel_shape") && window.span(axis) != window.kernel[axis])
    refuse("runtimes disagree on whether a pool's auto_pad allows for its dilations; give pads");
  // If the windows don't cover the whole input, onnxruntime pads by a negative amount and skips the
  // first elements.
  const int64_t stride = window.strides[axis];
  const int64_t last_stride = size.is_constant() ? (size.value() - 1) % stride + 1 : stride;
  if (last_stride - window.span(axis) >= (op["auto_pad"].text() == "SAME_UPPER" ? 2 : 3))
    refuse(
        "runtimes disagree on auto_pad where the stride is this much wider than the window; give "
        "pads");
}

/// Reads the window and resolves `auto_pad`, unless it is SAME_UPPER and depends on a dynamic
/// dimension.
Window read_window(OpView& op, const Ints& kernel, const Shape& input) {
  Attributes attributes = attributes_named(op, {"strides", "dilations", "pads"});
  const std::string auto_pad = op["auto_pad"].text();
  if (auto_pad != "NOTSET") attributes.erase("pads");
  Window window(attributes, kernel, input);
  if (auto_pad == "NOTSET" || auto_pad == "VALID") return window;
  require(auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER", "auto_pad is '{}'", auto_pad);
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const Dim& size = input[axis + 2];
    refuse_disputed_padding(op, window, axis, size);
    window.pads_to_same |= !size.is_constant() && window.strides[axis] > 1;
    const int64_t total = same_padding(size.is_constant() ? size.value() : 1, window.span(axis),
                                       window.strides[axis]);
    window.before[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.after[axis] = total - window.before[axis];
  }
  if (window.pads_to_same && auto_pad == "SAME_LOWER")
    refuse("SAME_LOWER with strides needs static dimensions; set them with --input-shape");
  return window;
}

Attributes sliding(const Window& window) {
  if (window.pads_to_same) return {{"strides", window.strides}, {"auto_pad", "SAME_UPPER"}};
  return {{"strides", window.strides}, {"pads", concatenated(window.before, window.after)}};
}

Ints kernel_of(Value filter) {
  const std::optional<Ints> kernel = static_shape(sublist(filter.shape(), 2));
  if (!kernel) refuse("the filter's size depends on the data");
  return *kernel;
}

Values lower_transposed_convolution(OpView& op) {
  const Value x = op.input("X");
  Attributes attributes =
      attributes_named(op, {"strides", "dilations", "pads", "group", "output_padding"});
  const std::string auto_pad = op["auto_pad"].text();
  if (op.has("output_shape") || auto_pad.starts_with("SAME")) {
    const Window window(attributes, kernel_of(op.input("W")), x.shape());
    const int64_t rank = std::ssize(window.kernel);
    Ints extra = op.has("output_padding") ? op["output_padding"].ints() : Ints(rank);
    const Ints wanted = op.has("output_shape") ? op["output_shape"].ints() : Ints();
    require(std::ssize(extra) == rank && (wanted.empty() || std::ssize(wanted) >= rank),
            "output_padding or output_shape doesn't match the {} spatial axes", rank);
    Ints pads(2 * rank);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const Dim size = wanted.empty() ? x.dim(axis + 2) * window.strides[axis]
                                      : wanted[wanted.size() - rank + axis];
      const Dim excess =
          (x.dim(axis + 2) - 1) * window.strides[axis] + window.span(axis) + extra[axis] - size;
      if (!excess.is_constant())
        refuse("output_shape needs static dimensions; set them with --input-shape");
      // The specification asks for stride times the input, and onnxruntime 1.32 gives less.
      if (wanted.empty() && excess.value() < 0)
        refuse(
            "runtimes disagree on auto_pad where the stride is wider than the filter; give pads");
      const int64_t total = std::max<int64_t>(excess.value(), 0);
      extra[axis] += total - excess.value();
      pads[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      pads[rank + axis] = total - pads[axis];
    }
    attributes.set("pads", pads);
    attributes.set("output_padding", extra);
  }
  return {emit(Op::ConvTranspose, {x, op.input("W"), op.optional_input("B")}, attributes)};
}

Value padded(Value x, const Ints& before, const Ints& after, Term fill) {
  return pad(x, to_terms(concatenated(concatenated({0, 0}, before), concatenated({0, 0}, after))),
             fill);
}

/// Expresses `ceil_mode` as extra padding at the end. The last window must start before the
/// padding.
Window rounded(OpView& op, Window window, const Shape& input) {
  if (!op["ceil_mode"].flag() || op["auto_pad"].text().starts_with("SAME")) return window;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    int64_t& after = window.after[axis];
    const int64_t max_after =
        std::max(after, std::min(after + window.strides[axis] - 1, window.span(axis) - 1));
    const Dim room = input[axis + 2] + window.before[axis] + max_after - window.span(axis);
    after = room.is_constant() && room.value() >= 0
                ? std::max(after, max_after - room.value() % window.strides[axis])
                : max_after;
  }
  return window;
}

Value pooled(Op function, Value x, const Window& window, bool counts_padding = false) {
  if (!all_equal(window.dilations, 1)) {
    if (function == Op::MaxPool) return reduce(Op::ReduceMax, unfold(x, window, -INFINITY), {-1});
    if (counts_padding) return mean(unfold(x, window, 0), {-1});
    return sum(unfold(x, window, 0), {-1}) / sum(unfold(filled_like(x, 1), window, 0), {-1});
  }
  Attributes attributes = sliding(window);
  attributes.set("kernel_shape", window.kernel);
  if (counts_padding) attributes.set("count_include_pad", true);
  return emit(function, {x}, attributes);
}

Values lower_max_pool(OpView& op) {
  const Value given = op.input("X");
  const Value x = is_float(given.dtype()) ? given : cast(given, DType::Float32);
  const Window window =
      rounded(op, read_window(op, op["kernel_shape"].ints(), x.shape()), x.shape());
  const Value y = cast(pooled(Op::MaxPool, x, window), given.dtype());
  Ints order = iota(0, x.rank());
  if (op["storage_order"].flag()) std::reverse(order.begin() + 2, order.end());
  if (op.output_count("indices") == 0) return {y};
  const Value indices =
      transpose(reshape(positions(num_elements(x)), {shape_of(transpose(x, order))}), order);
  const Value best = argmax(unfold(x, window, -INFINITY), -1, true);
  return {y, squeeze(gather_elements(unfold(indices, window, 0), best, -1), {-1})};
}

Values lower_average_pool(OpView& op) {
  const Value x = op.input("X");
  const Window given = read_window(op, op["kernel_shape"].ints(), x.shape());
  Window window = rounded(op, given, x.shape());
  const bool counts_padding = op["count_include_pad"].flag();
  if (!counts_padding || window.after == given.after)
    return {pooled(Op::AveragePool, x, window, counts_padding)};
  if (!all_equal(window.dilations, 1))
    refuse(
        "with dilations, runtimes and ONNX's own tests disagree on what ceil_mode's padding counts "
        "for");
  // The explicit padding counts in the average, but the padding that ceil_mode adds doesn't.
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    window.before[axis] = 0;
    window.after[axis] -= given.after[axis];
  }
  return {pooled(Op::AveragePool, padded(x, given.before, given.after, 0), window)};
}

Values lower_lp_pool(OpView& op) {
  const double p = op["p"].real();
  const Value x = power(abs(at_least_float32(op.input("X"))), p);
  const auto root = [&](Value sums) { return cast(power(sums, 1 / p), op.input("X").dtype()); };
  if (!op.has("auto_pad")) return {root(sum(x, iota(2, x.rank()), true))};
  const Window window =
      rounded(op, read_window(op, op["kernel_shape"].ints(), x.shape()), x.shape());
  return {root(pooled(Op::AveragePool, x, window, true) * product(window.kernel))};
}

Values lower_max_unpool(OpView& op) {
  const Value x = op.input("X");
  const Window window(attributes_named(op, {"strides", "pads"}), op["kernel_shape"].ints(),
                      x.shape());
  Terms sizes = {shape_of(x, 0, 2)};
  for (int64_t i = 0; i < std::ssize(window.kernel); ++i)
    sizes.emplace_back((dim_size(x, 2 + i) - 1) * window.strides[i] +
                       (window.kernel[i] - window.before[i] - window.after[i]));
  const Value shape = index_vector(op.builder(), sizes);
  if (const Value wanted = op.optional_input("shape")) {
    if (contents_of(wanted.facts()) != contents_of(shape.facts()))
      refuse("runtimes disagree on what its indices mean where it is given another shape");
  }
  const Value zeros = expand(scalar_like(x, 0), {reduce(Op::ReduceProd, shape)});
  return {reshape(scatter_elements(zeros, flatten(op.input("indices")), flatten(x), 0), {shape})};
}

/// Adds each column's elements to the image positions that im2col would have read them from.
Values lower_columns_to_image(OpView& op) {
  const Value x = op.input("X"), image = op.vector("image_shape");
  const Value kernel = op.vector("block_shape"), area = reduce(Op::ReduceProd, image);
  const int64_t axes = count_of(image);
  const auto entry = [&](const char* name, int64_t i, int64_t otherwise) {
    const Ints given = op.has(name) ? op[name].ints() : Ints();
    require(given.empty() || i < std::ssize(given), "{} has too few entries", name);
    return given.empty() ? otherwise : given[i];
  };
  // The position of each element, with an axis for each of the block's and each of the image's.
  Value index = scalar_like(area, 0), is_inside = index >= 0;
  for (int64_t i = 0; i < axes; ++i) {
    const Value size = gather(image, i), cells = gather(kernel, i);
    const int64_t stride = entry("strides", i, 1), dilation = entry("dilations", i, 1),
                  before = entry("pads", i, 0);
    require(stride > 0, "strides must be positive");
    const Value blocks =
        (size + (before + entry("pads", axes + i, 0) - 1) - (cells - 1) * dilation) / stride + 1;
    const Value at = unsqueeze_back(positions(cells) * dilation, 2 * axes - i) +
                     unsqueeze_back(positions(blocks) * stride - before, axes - i);
    index = index * size + at;
    is_inside = is_inside & (at >= 0) & (at < size);
  }
  // Elements in the padding go to one extra index, which is then dropped.
  const Value targets = flatten(where(is_inside, index, area));
  const Value channels = dim_size(x, 1) / reduce(Op::ReduceProd, kernel);
  const Value columns = reshape(x, {dim_size(x, 0), channels, dim_size(targets, 0)});
  const Value zeros = expand(scalar_like(x, 0), {dim_size(x, 0), channels, area + 1});
  const Value sums =
      scatter_elements(zeros, expand(targets, {shape_of(columns)}), columns, 2, "add");
  return {reshape(slice(sums, 2, 0, -1), {dim_size(x, 0), channels, image})};
}

}  // namespace

Values lower_convolution(OpView& op) {
  Values operands = map(op.source().row->inputs,
                        [&](const std::string& slot) { return op.optional_input(slot); });
  // A fused convolution has a further operand, which is added to the result.
  if (function_of(op) == Op::Conv) operands.resize(3);
  const Window window = read_window(op, kernel_of(op.input("W")), op.input("X").shape());
  Attributes attributes = sliding(window);
  attributes.set("dilations", window.dilations);
  attributes.set("group", op["group"]);
  return {emit(function_of(op), operands, attributes)};
}

Lowerings window_lowerings() {
  return {
      {"average_pool", lower_average_pool},
      {"columns_to_image", lower_columns_to_image},
      {"convolution", lower_convolution},
      {"lp_pool", lower_lp_pool},
      {"max_pool", lower_max_pool},
      {"max_unpool", lower_max_unpool},
      {"transposed_convolution", lower_transposed_convolution},
  };
}

}  // namespace graphferry::frontends::onnx
