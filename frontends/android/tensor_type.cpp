#include "frontends/android/tensor_type.h"

#include "ir/build/layout.h"

namespace graphferry::frontends::android {

using ir::Value;

bool TensorType::encodes_like(const TensorType& other) const {
  if (dtype != other.dtype) return false;
  if (!is_quantized || !other.is_quantized) return true;
  return scale == other.scale && zero_point == other.zero_point &&
         channel_scales == other.channel_scales && channel_zero_points == other.channel_zero_points;
}

Value dequantize(Value x, const TensorType& type) {
  if (!x || !type.is_quantized || is_float(x.dtype())) return x;
  if (type.block_size == 0) return common::dequantize(x, type);
  return reshape(common::dequantize(reshape(x, {-1, type.block_size}), type), {shape_of(x)});
}

Value to_stored(Value y, const TensorType& type) {
  if (is_float(y.dtype()) && type.is_unrounded) {
    const auto real = [&](int64_t level) {
      return static_cast<double>(level - type.zero_point) * type.scale;
    };
    return clip(y, real(range_of(type.dtype).lowest), real(range_of(type.dtype).highest));
  }
  if (is_float(y.dtype()) && type.is_quantized) return common::quantize(y, type);
  support::require(y.dtype() == type.dtype || (is_float(y.dtype()) && is_float(type.dtype)),
                   "it gives {}, but the output is {}", name_of(y.dtype()), type.name);
  return cast(y, type.dtype);
}

}  // namespace graphferry::frontends::android
