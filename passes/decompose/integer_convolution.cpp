#include "ir/build/layout.h"
#include "passes/decompose/composites.h"
#include "support/error.h"

namespace graphferry::passes {
namespace {

/// Reshapes a scale or a zero point to a scalar, unless there is one for each channel.
Value compact(Value parameter) {
  return element_count(parameter.shape()) == 1 ? reshape(parameter, {}) : parameter;
}

/// Like `compact`, but shapes a vector to broadcast along the first of `rank` axes.
Value leading(Value parameter, int64_t rank) {
  parameter = compact(parameter);
  return parameter.rank() == 0 ? parameter : unsqueeze_back(parameter, rank);
}

Value centred(Value bytes, Value zero_point) {
  const Value wide = cast(bytes, DType::Float32);
  return zero_point ? wide - leading(cast(zero_point, DType::Float32), bytes.rank()) : wide;
}

/// Builds DequantizeLinear. Per-channel parameters apply to the first axis of a filter or a bias.
Value dequantized(Value x, Value scale, Value zero_point = {}) {
  scale = compact(scale);
  if (zero_point) zero_point = compact(zero_point);
  if (zero_point && zero_point.rank() != scale.rank()) {
    scale = expand(scale, {dim_size(x, 0)});
    zero_point = expand(zero_point, {dim_size(x, 0)});
  }
  return emit(Op::DequantizeLinear, {x, scale, zero_point}, {{"axis", scale.rank() == 0 ? 1 : 0}});
}

}  // namespace

/// Computes ConvInteger exactly with float convolutions. A float32 holds every integer up to 2^24,
/// so the filter is split into digits that keep each sum below that, with one convolution per
/// digit.
Value decompose_conv_integer(Values inputs, const Attributes& attributes) {
  constexpr int64_t kMaxFactor = 255;
  inputs.resize(4);
  const Dim depth = element_count(sublist(inputs[1].shape(), 1));
  if (!depth.is_constant()) refuse("the filter's size depends on the data");
  int64_t base = 256;
  while (base > 1 && depth.value() > (1 << 24) / (kMaxFactor * (base - 1))) base /= 2;
  if (base == 1) refuse("sums of {} products can't be computed exactly", depth.value());

  const Value x = centred(inputs[0], inputs[2]);
  Value rest = cast(centred(inputs[1], inputs[3]), DType::Int32);
  Value total;
  for (int64_t digit_weight = 1; digit_weight <= kMaxFactor; digit_weight *= base) {
    const Value higher = rest / base;
    const Value digit = digit_weight * base > kMaxFactor ? rest : rest - higher * base;
    const Value sums = emit(Op::Conv, {x, cast(digit, DType::Float32)}, attributes);
    // Round, because a runtime that convolves by a transform is slightly inexact.
    const Value share = cast(emit(Op::Round, {sums}), DType::Int32) * digit_weight;
    total = total ? total + share : share;
    rest = higher;
  }
  return total;
}

/// Decomposes QLinearConv. ONNX's rounding is kept exactly. Android's (`fixed_point`) becomes a
/// float convolution between Dequantize and Quantize, which runtimes fuse into their integer
/// kernels, and which may be off by one quantization step.
Value decompose_quantized_conv(Values inputs, Attributes attributes) {
  inputs.resize(9);
  const bool fixed_point = attributes["fixed_point"].flag();
  attributes.erase("fixed_point");
  const Value sum_scale = compact(inputs[1]) * compact(inputs[4]);
  const Value scale = compact(inputs[6]);
  const Value zero_point = compact(inputs[7]);
  const Value bias = inputs[8];
  if (fixed_point) {
    const Value y = emit(
        Op::Conv,
        {dequantized(inputs[0], inputs[1], inputs[2]), dequantized(inputs[3], inputs[4], inputs[5]),
         bias ? dequantized(bias, sum_scale) : Value()},
        attributes);
    return emit(Op::QuantizeLinear, {y, scale, zero_point});
  }
  Value sums = emit(Op::ConvInteger, {inputs[0], inputs[3], inputs[2], inputs[5]}, attributes);
  if (bias) sums = sums + leading(bias, sums.rank() - 1);
  const Value scaled = cast(sums, DType::Float32) * leading(sum_scale / scale, sums.rank() - 1);
  return emit(Op::QuantizeLinear, {scaled, scalar_like(scaled, 1), zero_point});
}

}  // namespace graphferry::passes
