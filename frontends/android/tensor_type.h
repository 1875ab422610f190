#pragma once

#include <string_view>

#include "frontends/common/quantization.h"

namespace graphferry::frontends::android {

/// What a model declares about one of its tensors.
struct TensorType : common::Quantization {
  /// Returns whether the same stored value means the same real number in both types.
  bool encodes_like(const TensorType& other) const;
  /// Returns the stored value that means 0.
  int64_t stored_zero() const { return is_unrounded ? 0 : zero_point; }

  /// The format's name for the element type.
  std::string_view name = {};
  /// A dynamic dimension is 0 in NNAPI and -1 in TFLite. An empty list may mean any rank.
  support::Ints dimensions = {};
  /// False for a bias, which may have a scale all the same.
  bool is_quantized = false;
  /// If not 0, each run of this many elements shares one of the `channel_scales`.
  int64_t block_size = 0;
  /// Whether a quantized tensor holds its real values instead, as --dequantize asks.
  bool is_unrounded = false;
  /// A complex tensor is held as floats, with a last axis for the real and the imaginary part.
  bool is_complex = false;
  /// Whether this is an optional operand without a value.
  bool is_omitted = false;
};

/// Dequantizes `x`. A tensor that is absent or not quantized is returned unchanged.
ir::Value dequantize(ir::Value x, const TensorType& type);

/// Converts a result, which is either real or already of the stored type, to the stored type.
ir::Value to_stored(ir::Value y, const TensorType& type);

}  // namespace graphferry::frontends::android
