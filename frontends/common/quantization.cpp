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

Value quantize(Value x, const Quantization& quantization) {
  if (quantization.is_per_channel())
    support::refuse("a result can't have a scale for each channel");
  const DType dtype = quantization.dtype;
  x = cast(x, DType::Float32);
  if (size_of(dtype) == 1) {
    return ir::emit(Op::QuantizeLinear, {x, scalar_like(x, quantization.scale),
                                         ir::Term(quantization.zero_point).as(x.builder(), dtype)});
  }
  const auto [min_value, max_value] = range_of(dtype);
  return cast(
      clip(round_half_away(x / quantization.scale) + quantization.zero_point, min_value, max_value),
      dtype);
}

Value dequantize(Value x, const Quantization& quantization) {
  if (size_of(x.dtype()) > 1) return dequantize_by_arithmetic(x, quantization);
  const Value scales = scales_of(x.builder(), quantization);
  return ir::emit(Op::DequantizeLinear,
                  {x, scales, expand(scalar_like(x, quantization.zero_point), {shape_of(scales)})},
                  {{"axis", quantization.is_per_channel() ? quantization.channel_axis : 1}});
}

Value dequantize_by_arithmetic(Value x, const Quantization& quantization) {
  return (cast(x, DType::Float32) - quantization.zero_point) * quantization.scale;
}

Value dequantize_bias(Value bias, double input_scale, const Quantization& weights) {
  const Value scales = scales_of(bias.builder(), weights) * input_scale;
  return ir::emit(Op::DequantizeLinear, {bias, scales}, {{"axis", scales.rank() == 0 ? 1 : 0}});
}

}  // namespace graphferry::frontends::common
