#include "check/compare.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace graphferry::checker {
namespace {

using ir::DType;
using ir::Tensor;

constexpr double kFractionOfMean = 1e-4, kRelative = 1e-3;
constexpr double kMaxFp16 = 65504;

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
  double largest() const { return std::max({0.0, -min, max}); }

  double min = HUGE_VAL, max = -HUGE_VAL, magnitude = 0;
};

template <typename T>
ValueStats stats_of(std::span<const T> values) {
  // Consecutive elements go to separate totals, so that none has to wait for the one before.
  constexpr size_t kLanes = 4;
  ValueStats stats;
  std::array<ValueStats, kLanes> lanes;
  const auto add = [](ValueStats& to, double x) {
    if (is_ordinary(x)) to = {std::min(to.min, x), std::max(to.max, x), to.magnitude + std::abs(x)};
  };
  const size_t whole = values.size() / kLanes * kLanes;
  for (size_t i = 0; i < whole; i += kLanes) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane) add(lanes[lane], values[i + lane]);
  }
  for (const double x : values.subspan(whole)) add(stats, x);
  for (const ValueStats& lane : lanes)
    stats = {std::min(stats.min, lane.min), std::max(stats.max, lane.max),
             stats.magnitude + lane.magnitude};
  stats.magnitude /= static_cast<double>(std::max<size_t>(values.size(), 1));
  return stats;
}

/// Bytes are counted by value first, which is quicker than arithmetic on each.
template <typename T>
requires(sizeof(T) == 1) ValueStats stats_of(std::span<const T> values) {
  // Neighbours are often equal, so they take turns among tables, and don't wait for one counter.
  constexpr size_t kTables = 4, kValues = 256;
  std::array<int64_t, kTables* kValues> counts = {};
  for (size_t i = 0; i < values.size(); ++i)
    ++counts[i % kTables * kValues + static_cast<uint8_t>(values[i])];
  ValueStats stats;
  for (size_t i = 0; i < counts.size(); ++i) {
    const auto x = static_cast<double>(static_cast<T>(i % kValues));
    if (counts[i] > 0)
      stats = {std::min(stats.min, x), std::max(stats.max, x),
               stats.magnitude + std::abs(x) * static_cast<double>(counts[i])};
  }
  stats.magnitude /= static_cast<double>(std::max<size_t>(values.size(), 1));
  return stats;
}

struct Bounds {
  double absolute = 0, relative = 0;
};

/// Allows a few times the error that rounding was seen to cause, since another model rounds at
/// other places, and also rounds its weights.
double fp16_bound(const ValueStats& stats, const Tolerance& tolerance) {
  constexpr double kMargin = 4, kRounding = 0x1p-11, kSmallestFp16 = 0x1p-24;
  const double limit = kMaxFp16Error * std::max(stats.largest(), tolerance.least_scale);
  if (!tolerance.fp16_error) return limit;
  const double bound =
      kMargin * std::max({*tolerance.fp16_error, kRounding * stats.largest(), kSmallestFp16});
  return tolerance.is_result ? std::min(bound, limit) : bound;
}

/// Returns the error bounds for a tensor. The absolute bound scales with the tensor's values,
/// because a constant bound would pass any tensor of small numbers.
Bounds bounds_for(DType dtype, const ValueStats& stats, const Tolerance& tolerance) {
  if (tolerance.in_steps) return {tolerance.atol.value_or(1)};
  if (!is_float(dtype)) return {};
  if (tolerance.is_fp16 && !tolerance.atol && !tolerance.rtol)
    return {fp16_bound(stats, tolerance)};
  const double coarseness = dtype == DType::Float16 ? 10 : 1;
  const double atol =
      std::min(kFractionOfMean * coarseness * stats.magnitude, tolerance.largest_atol);
  return {tolerance.atol.value_or(std::max(
              {atol, tolerance.least_atol, tolerance.least_fraction_of_largest * stats.largest()})),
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
    // A mask within an fp16 model may be any number that is large enough.
    if (tolerance.is_fp16 && !tolerance.is_result && std::max(want, have) <= -kMaxFp16) continue;
    const bool is_finite = std::isfinite(want) && std::isfinite(have);
    const double error = is_finite ? std::abs(want - have) : HUGE_VAL;
    const double allowed = is_finite ? bounds.absolute + bounds.relative * std::abs(want) : 0;
    difference.largest_error = std::max(difference.largest_error, error);
    if (error > result.severity() * allowed)
      difference.error_over_tolerance = allowed > 0 ? error / allowed : HUGE_VAL;
    failures += error > allowed ? 1 : 0;
    if (error - allowed > worst_excess)
      std::tie(worst, worst_excess) = std::pair(i, error - allowed);
  }
  result.failing_fraction = static_cast<double>(failures) / static_cast<double>(reference.size());
  difference.matches = failures == 0;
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
  // Frameworks disagree on whether one number is a scalar or a vector.
  const bool same_shape =
      reference.shape() == actual.shape() || (reference.size() == 1 && actual.size() == 1);
  if (reference.dtype() != actual.dtype() || !same_shape)
    return failure(name, fmt::format("is {}, expected {}", describe(actual), describe(reference)));
  if (reference.bytes() == actual.bytes()) return {{name, true, 0, "", tolerance.in_steps}};

  Comparison result = with_elements(
      [&](auto expected, auto found) {
        return compare_elements(reference, expected, found, tolerance);
      },
      reference, actual);
  if (is_integer(reference.dtype()) && result.difference.largest_error == 0)
    return failure(name, "integers differ in low digits that float64 can't represent");
  result.difference.tensor = name;
  result.difference.in_steps = tolerance.in_steps;
  return result;
}

double absolute_tolerance(const Tensor& reference, const Tolerance& tolerance) {
  const ValueStats stats = with_elements([](auto values) { return stats_of(values); }, reference);
  return bounds_for(reference.dtype(), stats, tolerance).absolute;
}

Comparison failure(const std::string& name, const std::string& detail) {
  return {{.tensor = name, .detail = detail, .error_over_tolerance = HUGE_VAL}, 1};
}

std::optional<double> cosine_similarity(const Tensor& a, const Tensor& b) {
  if (a.size() != b.size() || a.size() < 2) return std::nullopt;
  const auto centred = [](const Tensor& tensor) {
    support::Floats values = tensor.to_floats();
    const double mean = is_float(tensor.dtype()) ? 0
                                                 : std::reduce(values.begin(), values.end()) /
                                                       static_cast<double>(values.size());
    for (double& x : values) x = is_ordinary(x) ? x - mean : 0;
    return values;
  };
  const auto dot = [](const support::Floats& x, const support::Floats& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const support::Floats x = centred(a), y = centred(b);
  const double lengths = std::sqrt(dot(x, x) * dot(y, y));
  return lengths > 0 ? std::optional(dot(x, y) / lengths) : std::nullopt;
}

Summary summarize(const Tensor& tensor) {
  const auto summarize_elements = [&](auto values) -> Summary {
    const ValueStats stats = stats_of(values);
    if (stats.min > stats.max ||
        (stats.min == stats.max && values.size() > 1 && std::ranges::all_of(values, is_ordinary)))
      return {Informativeness::Nothing, stats.magnitude, stats.largest()};
    // Count the elements that can't have been clamped or rounded: those that are neither whole
    // numbers nor at an end of the range.
    const auto margin = [&](double x) {
      return kFractionOfMean * stats.magnitude + kRelative * std::abs(x);
    };
    size_t free = 0;
    const auto is_enough = [&] { return free * 10 >= values.size(); };
    for (auto x = values.begin(); is_float(tensor.dtype()) && x != values.end() && !is_enough();
         ++x)
      free += *x > stats.min + margin(*x) && *x < stats.max - margin(*x) && *x != std::floor(*x)
                  ? 1
                  : 0;
    return {is_enough() ? Informativeness::Much : Informativeness::Little, stats.magnitude,
            stats.largest()};
  };
  // Quantized models have many large tensors of bytes, which are not worth a copy.
  if (tensor.dtype() == DType::Int8) return summarize_elements(tensor.elements<int8_t>());
  if (tensor.dtype() == DType::UInt8) return summarize_elements(tensor.elements<uint8_t>());
  return with_elements(summarize_elements, tensor);
}

}  // namespace graphferry::checker
