#include "frontends/common/quantization.h"

#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::frontends::common {

using ir::DType;
using ir::Op;
using ir::Value;

Value scales_of(ir::Builder& builder, const Quantization& quantization) {
  if (!quantization.is_per_channel()) return builder.scalar(DType::Float32, quantization.scale);
  return builder.constant(ir::Tensor::of(quantization.channel_scales).cast(DType::Float32));
}

namespace {

/// Emits QuantizeLinear or DequantizeLinear.
Value emit_linear(Op op, Value x, const Quantization& quantization) {
  ir::Builder& builder = x.builder();
  const Value scales = scales_of(builder, quantization);
  const Value zeros =
      quantization.channel_zero_points.empty()
          ? expand(ir::Term(quantization.zero_point).as(builder, quantization.dtype),
                   {shape_of(scales)})
          : cast(builder.integers(quantization.channel_zero_points), quantization.dtype);
  return ir::emit(op, {x, scales, zeros},
                  {{"axis", quantization.is_per_channel() ? quantization.channel_axis : 1}});
}

void refuse_channel_scales(const Quantization& quantization) {
  if (quantization.is_per_channel())
    support::refuse("a tensor of {} can't have a scale for each channel",
                    name_of(quantization.dtype));
}

}  // namespace

Value quantize(Value x, const Quantization& quantization) {
  const DType dtype = quantization.dtype;
  x = cast(x, DType::Float32);
  if (size_of(dtype) == 1) return emit_linear(Op::QuantizeLinear, x, quantization);
  refuse_channel_scales(quantization);
  const auto [min_value, max_value] = range_of(dtype);
  return cast(
      clip(round_half_away(x / quantization.scale) + quantization.zero_point, min_value, max_value),
      dtype);
}

Value dequantize(Value x, const Quantization& quantization) {
  if (size_of(x.dtype()) > 1) return dequantize_by_arithmetic(x, quantization);
  return emit_linear(Op::DequantizeLinear, x, quantization);
}

Value dequantize_by_arithmetic(Value x, const Quantization& quantization) {
  refuse_channel_scales(quantization);
  return (cast(x, DType::Float32) - quantization.zero_point) * quantization.scale;
}

Value dequantize_bias(Value bias, double input_scale, const Quantization& weights) {
  const Value scales = scales_of(bias.builder(), weights) * input_scale;
  if (bias.dtype() == DType::Int64) return cast(bias, DType::Float32) * scales;
  return ir::emit(Op::DequantizeLinear, {bias, scales}, {{"axis", scales.rank() == 0 ? 1 : 0}});
}

}  // namespace graphferry::frontends::common
