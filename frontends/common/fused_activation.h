#pragma once

#include "frontends/common/quantization.h"

namespace graphferry::frontends::common {

/// An activation that an operator applies to its own result. Each one clamps to a range.
class FusedActivation {
 public:
  /// Takes the code that NNAPI and TFLite use: 0 for none, 1 for ReLU, 2 to clamp to [-1, 1], and 3
  /// for ReLU6. Fails for any other code.
  explicit FusedActivation(int64_t code);

  /// Applies the activation to real numbers.
  ir::Value apply(ir::Value x) const;
  /// Applies the activation to stored integers, by narrowing the range that they saturate to.
  ir::Value apply_quantized(ir::Value x, const Quantization& quantization) const;
  /// Whether saturating to the stored type already clamps as much as the activation does.
  bool is_implied_by(const Quantization& quantization) const;

 private:
  ir::IntegerRange stored_range(const Quantization& quantization) const;

  double low_ = 0;
  double high_ = 0;
};

}  // namespace graphferry::frontends::common
