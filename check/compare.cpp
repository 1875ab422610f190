#include "check/compare.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace graphferry::checker {
namespace {

using ir::DType;
using ir::Tensor;

constexpr double kFractionOfMean = 1e-4, kRelative = 1e-3;
constexpr double kFp16FractionOfMax = 0.02, kFp16MaxFailingFraction = 0.01;

/// Calls `work` with the tensors' elements as spans. Most are float32, and need no copy.
template <typename Work, typename... Rest>
auto with_elements(const Work& work, const Tensor& first, const Rest&... rest) {
  if (first.dtype() == DType::Float32)
    return work(first.aligned().elements<float>(), rest.aligned().template elements<float>()...);
  return work(first.cast(DType::Float64).elements<double>(),
              rest.cast(DType::Float64).template elements<double>()...);
}

/// Whether `x` is finite. The lowest float counts as minus infinity, because it is used as the
/// maximum of an empty set.
bool is_ordinary(double x) { return std::abs(x) < 1e38; }

struct ValueStats {
  double min = HUGE_VAL, max = -HUGE_VAL, magnitude = 0;
};

template <typename T>
ValueStats stats_of(std::span<const T> values) {
  ValueStats stats;
  for (const double x : values) {
    if (!is_ordinary(x)) continue;
    stats = {std::min(stats.min, x), std::max(stats.max, x), stats.magnitude + std::abs(x)};
  }
  stats.magnitude /= static_cast<double>(std::max<size_t>(values.size(), 1));
  return stats;
}

struct Bounds {
  double absolute = 0, relative = 0, max_failing_fraction = 0;
};

/// Returns the error bounds for a tensor. The absolute bound scales with the tensor's values,
/// because a constant bound would pass any tensor of small numbers.
Bounds bounds_for(DType dtype, const ValueStats& stats, const Tolerance& tolerance) {
  if (tolerance.in_steps) return {tolerance.atol.value_or(1)};
  if (tolerance.is_fp16 && !tolerance.atol && !tolerance.rtol) {
    const double largest = std::max({0.0, -stats.min, stats.max});
    return {is_float(dtype) ? kFp16FractionOfMax * largest : 0, 0, kFp16MaxFailingFraction};
  }
  if (!is_float(dtype)) return {};
  const double coarseness = dtype == DType::Float16 ? 10 : 1;
  return {tolerance.atol.value_or(
              std::min(kFractionOfMean * coarseness * stats.magnitude, tolerance.largest_atol)),
          tolerance.rtol.value_or(kRelative * coarseness)};
}

support::Ints index_of(int64_t position, support::Ints shape) {
  for (auto dim = shape.rbegin(); dim != shape.rend(); ++dim) {
    position /= std::exchange(*dim, position % *dim);
  }
  return shape;
}

template <typename T>
Comparison compare_elements(const Tensor& reference, std::span<const T> expected,
                            std::span<const T> actual, const Tolerance& tolerance) {
  const Bounds bounds = bounds_for(reference.dtype(), stats_of(expected), tolerance);
  Comparison result;
  Difference& difference = result.difference;
  int64_t failures = 0, worst = 0;
  double worst_excess = 0;
  for (int64_t i = 0; i < reference.size(); ++i) {
    const double want = expected[i], have = actual[i];
    if (want == have || (std::isnan(want) && std::isnan(have))) continue;
    const bool is_finite = std::isfinite(want) && std::isfinite(have);
    const double error = is_finite ? std::abs(want - have) : HUGE_VAL;
    const double allowed = is_finite ? bounds.absolute + bounds.relative * std::abs(want) : 0;
    difference.largest_error = std::max(difference.largest_error, error);
    if (error > result.severity * allowed)
      result.severity = allowed > 0 ? error / allowed : HUGE_VAL;
    failures += error > allowed ? 1 : 0;
    if (error - allowed > worst_excess)
      std::tie(worst, worst_excess) = std::pair(i, error - allowed);
  }
  result.failing_fraction = static_cast<double>(failures) / static_cast<double>(reference.size());
  difference.matches =
      std::isfinite(worst_excess) && result.failing_fraction <= bounds.max_failing_fraction;
  if (difference.matches) return result;
  difference.worst = {index_of(worst, reference.shape()), expected[worst], actual[worst]};
  const int digits = is_float(reference.dtype()) ? 7 : 19;
  difference.detail = fmt::format(
      "{} of {} elements differ; {} is {:.{}g}, expected {:.{}g}", failures, reference.size(),
      ir::to_string(difference.worst->index), actual[worst], digits, expected[worst], digits);
  if (tolerance.in_steps)
    difference.detail += fmt::format(", {} quantization steps apart", difference.largest_error);
  return result;
}

}  // namespace

Comparison compare(const std::string& name, const Tensor& reference, const Tensor& actual,
                   const Tolerance& tolerance) {
  if (reference.dtype() != actual.dtype() && widens(actual.dtype(), reference.dtype()))
    return compare(name, reference.cast(actual.dtype()), actual, tolerance);
  const auto failure = [&](const std::string& detail) {
    return Comparison{{name, false, 0, detail}, HUGE_VAL, 1};
  };
  // Frameworks disagree on whether one number is a scalar or a vector.
  const bool same_shape =
      reference.shape() == actual.shape() || (reference.size() == 1 && actual.size() == 1);
  if (reference.dtype() != actual.dtype() || !same_shape)
    return failure(fmt::format("is {}, expected {}", describe(actual), describe(reference)));
  if (reference.bytes() == actual.bytes()) return {{name, true, 0, "", tolerance.in_steps}};

  Comparison result = with_elements(
      [&](auto expected, auto found) {
        return compare_elements(reference, expected, found, tolerance);
      },
      reference, actual);
  if (is_integer(reference.dtype()) && result.difference.largest_error == 0)
    return failure("integers differ in low digits that float64 can't represent");
  result.difference.tensor = name;
  result.difference.in_steps = tolerance.in_steps;
  return result;
}

Summary summarize(const Tensor& tensor) {
  const auto summarize_elements = [&](auto values) -> Summary {
    const ValueStats stats = stats_of(values);
    if (stats.min > stats.max ||
        (stats.min == stats.max && values.size() > 1 && std::ranges::all_of(values, is_ordinary)))
      return {Informativeness::Nothing, stats.magnitude};
    // Count the elements that can't have been clamped or rounded: those that are neither whole
    // numbers nor at an end of the range.
    const auto margin = [&](double x) {
      return kFractionOfMean * stats.magnitude + kRelative * std::abs(x);
    };
    const size_t free = std::ranges::count_if(values, [&](double x) {
      return x > stats.min + margin(x) && x < stats.max - margin(x) && x != std::floor(x);
    });
    return {free * 10 >= values.size() ? Informativeness::Much : Informativeness::Little,
            stats.magnitude};
  };
  return with_elements(summarize_elements, tensor);
}

}  // namespace graphferry::checker
