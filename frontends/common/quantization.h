#pragma once

#include <utility>

#include "ir/build/builder.h"

// Converts between quantized tensors and real numbers, for formats that keep the scale and the zero
// point in a tensor's type. A lowering dequantizes its operands, applies float operators, and
// quantizes the result.
namespace graphferry::frontends::common {

/// Says how a tensor's integers encode real numbers: real = (integer - zero_point) * scale.
struct Quantization {
  bool is_per_channel() const { return !channel_scales.empty(); }

  /// The type of the stored integers.
  ir::DType dtype;
  double scale = 0;
  int64_t zero_point = 0;
  /// If not empty, this has a scale for each index of `channel_axis`, and replaces `scale`.
  support::Floats channel_scales = {};
  int64_t channel_axis = 0;
  /// If not empty, this has a zero point for each of those scales, and replaces `zero_point`.
  support::Ints channel_zero_points = {};
};

/// Returns the scale as a scalar, or as a vector with one scale per channel.
ir::Value scales_of(ir::Builder& builder, const Quantization& quantization);

/// Quantizes real numbers. 8-bit types use QuantizeLinear, which runtimes
/// can fuse, and which rounds ties to even. Wider types round ties away from zero.
ir::Value quantize(ir::Value x, const Quantization& quantization);
/// Converts stored integers to float32. 8-bit types use DequantizeLinear, which runtimes can fuse.
ir::Value dequantize(ir::Value x, const Quantization& quantization);
/// Like `dequantize`, but uses only Cast, Sub and Mul. The scale must be per-tensor.
ir::Value dequantize_by_arithmetic(ir::Value x, const Quantization& quantization);
/// Dequantizes the bias of a convolution or a matmul. Its scale is the input's scale times that of
/// the weights.
ir::Value dequantize_bias(ir::Value bias, double input_scale, const Quantization& weights);

}  // namespace graphferry::frontends::common
