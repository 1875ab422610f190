#include "frontends/common/fused_activation.h"

#include <cmath>
#include <tuple>

#include "ir/build/math.h"
#include "support/error.h"

namespace graphferry::frontends::common {

FusedActivation::FusedActivation(int64_t code) {
  constexpr auto kRanges = std::to_array<std::pair<double, double>>(
      {{-HUGE_VAL, HUGE_VAL}, {0, HUGE_VAL}, {-1, 1}, {0, 6}});
  support::require(code >= 0 && code < std::ssize(kRanges), "there is no activation {}", code);
  std::tie(low_, high_) = kRanges[code];
}

ir::Value FusedActivation::apply(ir::Value x) const {
  if (std::isinf(low_)) return x;
  return std::isinf(high_) ? ir::emit(ir::Op::Relu, {x}) : clip(x, low_, high_);
}

ir::IntegerRange FusedActivation::stored_range(const Quantization& quantization) const {
  const ir::IntegerRange range = range_of(quantization.dtype);
  const auto quantized = [&](double real) {
    const double unshifted =
        std::round(static_cast<float>(real) / static_cast<float>(quantization.scale));
    return static_cast<int64_t>(
        std::clamp<double>(unshifted + quantization.zero_point, range.lowest, range.highest));
  };
  return {quantized(low_), quantized(high_)};
}

bool FusedActivation::is_implied_by(const Quantization& quantization) const {
  if (!(quantization.scale > 0)) return false;
  const auto [low, high] = stored_range(quantization);
  return low == range_of(quantization.dtype).lowest && high == range_of(quantization.dtype).highest;
}

ir::Value FusedActivation::apply_quantized(ir::Value x, const Quantization& quantization) const {
  const auto [low, high] = stored_range(quantization);
  return is_implied_by(quantization) ? x : clip(x, low, high);
}

}  // namespace graphferry::frontends::common
