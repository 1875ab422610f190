#include "api/compare.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace graphferry::api {
namespace {

using ir::Tensor;

struct Tolerance {
  double absolute;
  double relative;
};

/// The absolute part follows the tensor's own scale: a fixed one would pass any tensor of small
/// numbers.
Tolerance tolerance_for(const Tensor& reference, const ir::Floats& values,
                        const CheckOptions& options) {
  if (!is_float(reference.dtype())) return {0, 0};
  double total = 0;
  for (double value : values) {
    // The lowest float stands for minus infinity, as the maximum of nothing.
    if (std::abs(value) < 1e38) total += std::abs(value);
  }
  const double coarseness = reference.dtype() == ir::DType::Float16 ? 10 : 1;
  return {options.atol.value_or(1e-4 * coarseness * total / static_cast<double>(values.size())),
          options.rtol.value_or(1e-3 * coarseness)};
}

ir::Ints index_of(int64_t position, ir::Ints shape) {
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
    position /= std::exchange(*extent, position % *extent);
  }
  return shape;
}

}  // namespace

Difference compare(const std::string& name, const Tensor& reference, const Tensor& actual,
                   const CheckOptions& options, bool in_steps, double spared_share) {
  if (reference.dtype() != actual.dtype() && widens(actual.dtype(), reference.dtype()))
    return compare(name, reference.cast(actual.dtype()), actual, options, in_steps, spared_share);
  // Frameworks disagree on whether one number is a scalar or a vector.
  const bool same_shape =
      reference.shape() == actual.shape() || (reference.size() == 1 && actual.size() == 1);
  if (reference.dtype() != actual.dtype() || !same_shape) {
    return {name, false, 0,
            fmt::format("is {}, expected {}", describe(actual), describe(reference))};
  }
  if (reference.bytes() == actual.bytes()) return {name, true, 0, "", in_steps};

  const ir::Floats expected = reference.to_floats();
  const ir::Floats found = actual.to_floats();
  const Tolerance tolerance = in_steps ? Tolerance{options.atol.value_or(1), 0}
                                       : tolerance_for(reference, expected, options);
  Difference difference = {name, in_steps || is_float(reference.dtype()) || spared_share > 0, 0, "",
                           in_steps};
  int64_t failures = 0;
  int64_t worst = 0;
  double worst_excess = 0;
  for (int64_t i = 0; i < reference.size(); ++i) {
    if (expected[i] == found[i] || (std::isnan(expected[i]) && std::isnan(found[i]))) continue;
    const bool finite = std::isfinite(expected[i]) && std::isfinite(found[i]);
    const double error = finite ? std::abs(expected[i] - found[i]) : HUGE_VAL;
    const double excess =
        finite ? error - tolerance.absolute - tolerance.relative * std::abs(expected[i]) : HUGE_VAL;
    difference.largest_error = std::max(difference.largest_error, error);
    failures += excess > 0 ? 1 : 0;
    if (excess > worst_excess) std::tie(worst, worst_excess) = std::pair(i, excess);
  }
  if (std::isfinite(worst_excess) &&
      static_cast<double>(failures) <= spared_share * static_cast<double>(reference.size()))
    failures = 0;
  difference.matches &= failures == 0;
  if (failures > 0) {
    difference.detail = fmt::format(
        "{} of {} elements differ; {} is {:.7g}, expected {:.7g}", failures, reference.size(),
        ir::to_string(index_of(worst, reference.shape())), found[worst], expected[worst]);
    if (in_steps) difference.detail += fmt::format(", {} steps apart", difference.largest_error);
  } else if (!difference.matches) {
    difference.detail = "integers differ in digits that a float can't show";
  }
  return difference;
}

}  // namespace graphferry::api
