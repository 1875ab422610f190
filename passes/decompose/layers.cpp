// Convolutions, pools and normalizations, as gathers, reductions and matmuls.

#include "ir/build/windows.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

Window window_of(Value x, Value filter, const Attributes& attributes) {
  return {attributes, static_shape(sublist(filter.shape(), 2)).value(), x.shape()};
}

Value by_channel(Value vector, Value x) { return unsqueeze_back(vector, x.rank() - 1); }

/// Inserts `stride` - 1 zeros after each element of an axis.
Value spread_out(Value x, int64_t axis, int64_t stride) {
  if (stride == 1) return x;
  return flatten(pad_axis(unsqueeze(x, {axis + 1}), axis + 1, 0, stride - 1), axis, axis + 2);
}

}  // namespace

Value decompose_conv(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0], filter = inputs[1];
  const int64_t groups = attributes["group"].integer();
  const Value cells = unfold(x, window_of(x, filter, attributes), 0);
  const Value columns =
      reshape(move_axis(cells, -1, 2),
              {dim_size(x, 0), groups, num_elements(filter, 1), num_elements(cells, 2, x.rank())});
  const Value rows =
      reshape(filter, {groups, dim_size(filter, 0) / groups, num_elements(filter, 1)});
  const Value y = reshape(matmul(rows, columns),
                          {dim_size(x, 0), dim_size(filter, 0), shape_of(cells, 2, x.rank())});
  return inputs.size() > 2 ? y + by_channel(inputs[2], x) : y;
}

/// Builds ConvTranspose as a convolution of the zero-dilated input with the flipped filter.
Value decompose_conv_transpose(Values inputs, const Attributes& attributes) {
  Value &x = inputs[0], &filter = inputs[1];
  const Window window = window_of(x, filter, attributes);
  const int64_t groups = attributes["group"].integer();
  Ints extra = attributes["output_padding"].ints();
  extra.resize(window.rank());
  Ints before = {0, 0}, after = {0, 0};
  for (int64_t i = 0; i < std::ssize(extra); ++i) {
    x = spread_out(x, 2 + i, window.strides[i]);
    filter = reverse(filter, 2 + i);
    before.push_back(window.span(i) - 1 - window.before[i]);
    after.push_back(window.span(i) - window.strides[i] - window.after[i] + extra[i]);
  }
  x = pad(x, to_terms(concatenated(before, after)));
  filter = reshape(filter, {groups, dim_size(filter, 0) / groups, shape_of(filter, 1)});
  filter = flatten(move_axis(filter, 1, 2), 0, 2);
  return emit(Op::Conv, inputs, {{"dilations", window.dilations}, {"group", groups}});
}

Value decompose_average_pool(Value x, const Attributes& attributes) {
  const Window window(attributes, attributes["kernel_shape"].ints(), x.shape());
  if (attributes["count_include_pad"].flag()) return mean(unfold(x, window, 0), {x.rank()});
  const Value ones = expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)});
  return sum(unfold(x, window, 0), {x.rank()}) / sum(unfold(ones, window, 0), {x.rank()});
}

Value decompose_instance_normalization(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const Ints axes = iota(2, x.rank());
  const Value centred = x - mean(x, axes, true);
  const Value deviation = sqrt(mean(centred * centred, axes, true) + attributes["epsilon"].real());
  return centred / deviation * by_channel(inputs[1], x) + by_channel(inputs[2], x);
}

Value decompose_lrn(Value x, const Attributes& attributes) {
  const int64_t size = attributes["size"].integer();
  const Value squares = reshape(x * x, {dim_size(x, 0), 1, dim_size(x, 1), num_elements(x, 2)});
  const Value means = emit(Op::AveragePool, {squares},
                           {{"kernel_shape", Ints{size, 1}},
                            {"pads", Ints{(size - 1) / 2, 0, size / 2, 0}},
                            {"count_include_pad", 1}});
  const Value scaled = reshape(means, {shape_of(x)}) * attributes["alpha"].real();
  return x / power(scaled + attributes["bias"].real(), attributes["beta"].real());
}

}  // namespace graphferry::passes
