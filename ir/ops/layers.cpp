#include "ir/ops/families.h"
#include "ir/ops/geometry.h"

namespace graphferry::ir {
namespace {

/// Checks that the first operand is a float tensor [batch, channels, ...], and returns its shape.
const Shape& channels_first(const Signature& in, size_t min_rank = 3) {
  in.require_float();
  in.require_same_dtype();
  if (in.shape(0).size() < min_rank) {
    fail("the input is {}, but must have at least {} axes", to_string(in.shape(0)), min_rank);
  }
  return in.shape(0);
}

Shape windowed(const Signature& in, const Dim& channels, const Window& window, bool may_overhang) {
  Shape shape = {in.shape(0)[0], channels};
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    shape.push_back(window.output_dim(axis, in.shape(0)[axis + 2], may_overhang));
  }
  return shape;
}

/// Returns a convolution's window. The filter's channels may be dynamic, as when a network predicts
/// its own filters.
Window filter_window(const Signature& in, size_t operand) {
  const Shape& filter = in.shape(operand, in.type(0).rank());
  const std::optional<Ints> kernel = static_shape(sublist(filter, 2));
  if (!kernel) refuse("the filter's size depends on the data");
  const int64_t groups = in["group"].integer();
  require(groups > 0 && (!filter[0].is_constant() || filter[0].value() % groups == 0),
          "{} groups don't divide {} channels", groups, filter[0].to_string());
  return {in.attributes(), *kernel, in.shape(0)};
}

void require_channels(const Signature& in, const Dim& expected) {
  const Dim& channels = in.shape(0)[1];
  require(!provably_differ(channels, expected),
          "the input has {} channels, but the filter takes {}", channels.value(), expected.value());
}

/// The shape of the first operand after a convolution by the filter in `operand`.
Shape convolved(const Signature& in, size_t operand) {
  require(in.type(0).rank() >= 3, "the input is {}, but must have at least 3 axes",
          to_string(in.shape(0)));
  const Window window = filter_window(in, operand);
  const Shape& filter = in.shape(operand);
  require_channels(in, filter[1] * in["group"].integer());
  return windowed(in, filter[0], window, false);
}

Inferred infer_conv(const Signature& in) {
  channels_first(in);
  const Shape shape = convolved(in, 1);
  in.require_shape(2, {shape[1]});
  return tensor_of(in.dtype(0), shape);
}

/// A scale or a zero point is one number, or else one for each of `channels`.
void require_one_or_each(const Signature& in, size_t input, const Dim& channels) {
  if (in.has(input) && element_count(in.shape(input)) != 1) in.require_shape(input, {channels});
}

void require_bytes(const Signature& in, size_t input, size_t zero_point, const Dim& channels) {
  const DType dtype = in.dtype(input);
  require(dtype == DType::Int8 || dtype == DType::UInt8, "operand {} is {}, not int8 or uint8",
          input, name_of(dtype));
  require(!in.has(zero_point) || in.dtype(zero_point) == dtype,
          "the zero point of operand {} has another type", input);
  require_one_or_each(in, zero_point, channels);
}

Inferred infer_conv_integer(const Signature& in) {
  const Shape shape = convolved(in, 1);
  require_bytes(in, 0, 2, 1);
  require_bytes(in, 1, 3, shape[1]);
  return tensor_of(DType::Int32, shape);
}

Inferred infer_quantized_conv(const Signature& in) {
  const Shape shape = convolved(in, 3);
  require_bytes(in, 0, 2, 1);
  require_bytes(in, 3, 5, shape[1]);
  require_bytes(in, 7, 7, 1);
  for (size_t scale : {1, 4, 6}) {
    require(in.dtype(scale) == DType::Float32, "the scales must be float32");
    require_one_or_each(in, scale, scale == 4 ? shape[1] : 1);
  }
  require(!in.has(8) || in.dtype(8) == DType::Int32, "the bias must be int32");
  in.require_shape(8, {shape[1]});
  return tensor_of(in.dtype(7), shape);
}

Inferred infer_conv_transpose(const Signature& in) {
  channels_first(in);
  const Window window = filter_window(in, 1);
  const Shape& filter = in.shape(1);
  require_channels(in, filter[0]);
  Ints extra = in["output_padding"].ints();
  if (extra.empty()) extra.resize(window.rank());
  require(extra.size() == window.rank(), "output_padding has {} entries", extra.size());
  Shape shape = {in.shape(0)[0], filter[1] * in["group"].integer()};
  in.require_shape(2, {shape[1]});
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    shape.push_back((in.shape(0)[axis + 2] - 1) * window.strides[axis] + window.span(axis) +
                    extra[axis] - window.before[axis] - window.after[axis]);
  }
  return tensor_of(in.dtype(0), shape);
}

Inferred infer_pool(const Signature& in) {
  const Shape& input = channels_first(in);
  const Window window(in.attributes(), in["kernel_shape"].ints(), input);
  return tensor_of(in.dtype(0), windowed(in, input[1], window, true));
}

Inferred infer_global_pool(const Signature& in) {
  Shape shape = channels_first(in);
  std::fill(shape.begin() + 2, shape.end(), 1);
  return tensor_of(in.dtype(0), shape);
}

Inferred infer_adaptive_pool(const Signature& in) {
  in.choice("kind", {"average", "max"});
  const Shape& input = channels_first(in);
  const Ints sizes = in["sizes"].ints();
  if (sizes.size() + 2 != input.size() || std::ranges::min(sizes) < 1) {
    fail("can't pool {} to {}", to_string(input), to_string(sizes));
  }
  return tensor_of(in.dtype(0), concatenated(sublist(input, 0, 2), to_shape(sizes)));
}

Inferred infer_per_channel(const Signature& in) {
  const Dim& channels = channels_first(in, in.op() == Op::BatchNormalization ? 2 : 3)[1];
  for (size_t input = 1; input < in.input_count(); ++input) in.require_shape(input, {channels});
  return {in.type(0)};
}

Inferred infer_lrn(const Signature& in) {
  require(in["size"].integer() > 0, "size is {}, but must be positive", in["size"].integer());
  return infer_per_channel(in);
}

Inferred infer_layer_normalization(const Signature& in) {
  in.require_float();
  in.require_same_dtype();
  for (size_t input : {1, 2}) in.require_shape(input, sublist(in.shape(0), in.axis()));
  return {in.type(0)};
}

Inferred infer_matmul(const Signature& in) {
  in.require_same_dtype();
  const Shape& a = in.shape(0);
  const Shape& b = in.shape(1);
  if (a.empty() || b.empty() || provably_differ(a.back(), b[b.size() > 1 ? b.size() - 2 : 0])) {
    fail("can't multiply matrices of {} and {}", to_string(a), to_string(b));
  }
  const auto batch = [](const Shape& shape) {
    return sublist(shape, 0, std::max<int64_t>(std::ssize(shape) - 2, 0));
  };
  Shape shape = broadcast(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return tensor_of(in.dtype(0), shape);
}

Inferred infer_fingerprint(const Signature& in) {
  require(in.type(1).rank() > 0, "the items are a scalar");
  return tensor_of(DType::Int64, {in.shape(0, 1)[0], in.shape(1)[0]});
}

template <int64_t Gates>
Inferred infer_recurrent(const Signature& in) {
  in.require_float();
  in.require_same_dtype(0, 4);
  const Shape& x = in.shape(0, 3);
  const int64_t directions =
      in.choice("direction", {"forward", "reverse", "bidirectional"}) == "bidirectional" ? 2 : 1;
  const Dim hidden = in["hidden_size"].integer();
  const size_t activations = in["activations"].texts().size();
  require(activations == 0 || activations == std::max<size_t>(Gates - 1, 1) * directions,
          "{} activations are given", activations);
  const Shape state = {directions, x[1], hidden};
  in.require_shape(1, {directions, hidden * Gates, x[2]});
  in.require_shape(2, {directions, hidden * Gates, hidden});
  in.require_shape(3, {directions, hidden * Gates * 2});
  in.require_shape(4, {x[1]});
  in.require_shape(5, state);
  in.require_shape(6, state);
  in.require_shape(7, {directions, hidden * 3});
  Inferred outputs = {Type(in.dtype(0), {x[0], directions, x[1], hidden})};
  outputs.resize(in.op() == Op::LSTM ? 3 : 2, Type(in.dtype(0), state));
  return outputs;
}

Inferred infer_gemm(const Signature& in) {
  in.require_float();
  in.require_same_dtype();
  const Shape& a = in.shape(0, 2);
  const Dim& columns = in.shape(1, 2)[1];
  in.require_shape(1, {a[1], columns});
  in.require_shape(2, {columns});
  return tensor_of(in.dtype(0), {a[0], columns});
}

}  // namespace

Schemas layer_schemas() {
  using enum Op;
  using enum Trait;
  const Operands x = {data("x")};
  const Operands convolution = {data("x"), data("filter"), optional(data("bias"))};
  const Operands integer_convolution = {data("x"), data("filter"),
                                        optional(parameter("x_zero_point")),
                                        optional(parameter("filter_zero_point"))};
  const Operands quantized_convolution = {data("x"),
                                          parameter("x_scale"),
                                          parameter("x_zero_point"),
                                          data("filter"),
                                          parameter("filter_scale"),
                                          parameter("filter_zero_point"),
                                          parameter("y_scale"),
                                          parameter("y_zero_point"),
                                          optional(data("bias"))};
  const Operands normalization = {data("x"), data("scale"), data("bias")};
  const Operands cell = {data("x"),
                         data("input_weights"),
                         data("state_weights"),
                         optional(data("biases")),
                         optional(parameter("lengths")),
                         optional(data("initial_h"))};
  const Operands lstm_cell =
      concatenated(cell, {optional(data("initial_c")), optional(data("peepholes"))});

  using Specs = std::vector<AttributeSpec>;
  const Specs window = {{"strides", Ints{}}, {"pads", Ints{}}};
  const Specs filter = concatenated(window, {{"dilations", Ints{}}, {"group", 1}});
  const AttributeSpec auto_pad = {"auto_pad", "NOTSET"};
  const Specs pool = concatenated(window, {{"kernel_shape", Ints{}, kRequired}, auto_pad});
  const Specs recurrent = {
      {"hidden_size", 0, kRequired}, {"direction", "forward"}, {"activations", Strings{}}};
  const AttributeSpec epsilon = {"epsilon", 1e-5};
  // clang-format off
  return {
      {AdaptivePool, "Pools each spatial axis to one of `sizes`. Output i of n covers the input "
                     "from floor(i * size / n) to ceil((i + 1) * size / n).",
       x, {ChannelsFirst, Fp16Safe}, infer_adaptive_pool,
       {{"kind", "average"}, {"sizes", Ints{}, kRequired}}},
      {AveragePool, "The mean of each window. There is no `ceil_mode`: frontends pad the end "
                    "instead.",
       x, {ChannelsFirst, Fp16Safe}, infer_pool, concatenated(pool, {{"count_include_pad", 0}})},
      {BatchNormalization, "(x - mean) / sqrt(variance + epsilon) * scale + bias, for each "
                           "channel.",
       concatenated(normalization, {data("mean"), data("variance")}), {ChannelsFirst, Fp16Safe},
       infer_per_channel, {epsilon}},
      {Conv, "Correlates x with a filter of shape [outputs, inputs / group, ...].",
       convolution, {ChannelsFirst, Weighted, Fp16Safe}, infer_conv,
       concatenated(filter, {auto_pad})},
      {ConvInteger, "Conv of bytes minus their zero points. The int32 sums wrap on overflow.",
       integer_convolution, {ChannelsFirst, Weighted}, infer_conv_integer,
       concatenated(filter, {auto_pad})},
      {ConvTranspose, "The transpose of Conv, with a filter of shape [inputs, outputs / group, "
                      "...].",
       convolution, {ChannelsFirst, Weighted, Fp16Safe}, infer_conv_transpose,
       concatenated(filter, {{"output_padding", Ints{}}})},
      {Fingerprint, "Entry [s, i] is FarmHash's Fingerprint64 of the bytes of seed s and then of "
                    "item i. No target can express it.",
       {data("seeds"), data("items")}, {}, infer_fingerprint},
      {Gemm, "MatMul of two matrices, plus a bias for each column. Only the ONNX backend builds "
             "it, after all other passes.",
       {data("a"), data("b"), data("bias")}, {Weighted, Fp16Safe}, infer_gemm},
      {GlobalAveragePool, "The mean over the spatial axes.",
       x, {ChannelsFirst, Fp16Safe}, infer_global_pool},
      {GlobalMaxPool, "The maximum over the spatial axes.",
       x, {ChannelsFirst, Fp16Safe}, infer_global_pool},
      {GRU, "A gated recurrent layer over [time, batch, features].",
       cell, {Weighted, Fp16Safe}, infer_recurrent<3>,
       concatenated(recurrent, {{"linear_before_reset", 0}})},
      {InstanceNormalization, "Normalizes each channel of each image by its own mean and "
                              "variance.",
       normalization, {ChannelsFirst, Fp16Safe}, infer_per_channel, {epsilon}},
      {LayerNormalization, "Normalizes by the mean and variance over the axes from `axis` on.",
       {data("x"), data("scale"), optional(data("bias"))}, {Fp16Safe}, infer_layer_normalization,
       {{"axis", -1}, epsilon}},
      {LRN, "x / pow(bias + alpha * m, beta), where m is the mean square over `size` channels.",
       x, {ChannelsFirst, Fp16Safe}, infer_lrn,
       {{"size", 0, kRequired}, {"alpha", 1e-4}, {"beta", 0.75}, {"bias", 1.0}}},
      {LSTM, "A long short-term memory layer over [time, batch, features].",
       lstm_cell, {Weighted, Fp16Safe}, infer_recurrent<4>, recurrent},
      {MatMul, "The matrix product, as in NumPy's matmul.",
       {data("a"), data("b")}, {Weighted, Fp16Safe}, infer_matmul},
      {MaxPool, "The maximum of each window. One that lies wholly in padding gives the lowest "
                "float.",
       x, {ChannelsFirst, Fp16Safe}, infer_pool, pool},
      {QLinearConv, "A quantized Conv. It scales the sums in float32, or with `fixed_point` as "
                    "Android does, by a 31-bit multiplier and a shift that each round.",
       quantized_convolution, {ChannelsFirst, Weighted}, infer_quantized_conv,
       concatenated(filter, {auto_pad, {"fixed_point", 0}})},
      {RNN, "A simple recurrent layer over [time, batch, features].",
       cell, {Weighted, Fp16Safe}, infer_recurrent<1>, recurrent},
  };
  // clang-format on
}

}  // namespace graphferry::ir
