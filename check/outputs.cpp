#include "check/outputs.h"

#include "check/detections.h"

namespace graphferry::checker {

using ir::Tensors;

Comparisons compare_outputs(const ir::Graph& source, const Tolerances& tolerances,
                            const Tensors& expected, const Tensors& actual,
                            double smallest_probability) {
  return support::map(support::iota(0, std::ssize(actual)), [&](int64_t i) {
    const std::string& name = source.outputs[i].name;
    Tolerance tolerance = tolerances.of(name, source.body.results[i]);
    tolerance.largest_atol = std::max(tolerance.largest_atol, smallest_probability);
    return compare(name, expected[i], actual[i], tolerance);
  });
}

std::vector<size_t> failing_outputs(const Comparisons& outputs) {
  std::vector<size_t> failing;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].difference.matches) failing.push_back(i);
  }
  return failing;
}

Explanation explain_outputs(const Trace& trace, const Tolerances& tolerances,
                            const Tensors& expected, const Tensors& actual, double roundings) {
  constexpr double kMargin = 4;
  const Comparisons found = compare_outputs(trace.graph(), tolerances, expected, actual);
  const std::vector<size_t> failing = failing_outputs(found);
  if (failing.empty()) return {Verdict::Match, ""};
  const std::optional<RowComparison> rows =
      compare_detections(trace, tolerances, expected, actual, failing);
  if (rows && rows->matches) return {Verdict::Match, rows->detail};

  const Tensors own = trace.outputs(), moved = trace.outputs_after_other_rounding(roundings);
  const Comparisons noise = compare_outputs(trace.graph(), tolerances, own, moved);
  const char* by_rounding = "the source's own outputs vary as much from rounding";
  if (rows) {
    const std::optional<RowComparison> moved_rows =
        compare_detections(trace, tolerances, own, moved, failing_outputs(noise));
    const bool is_noise = moved_rows && !moved_rows->matches &&
                          rows->unmatched_fraction <= kMargin * moved_rows->unmatched_fraction;
    return is_noise ? Explanation{Verdict::Unchecked, by_rounding}
                    : Explanation{Verdict::Mismatch, rows->detail};
  }
  const auto is_noise = [&](size_t i) {
    const Difference &output = found[i].difference, &other = noise[i].difference;
    if (!output.worst) return !other.matches && !other.worst;
    return output.largest_error <= kMargin * other.largest_error &&
           (is_float(own[i].dtype()) ||
            found[i].failing_fraction <= kMargin * noise[i].failing_fraction);
  };
  return std::ranges::all_of(failing, is_noise) ? Explanation{Verdict::Unchecked, by_rounding}
                                                : Explanation{Verdict::Mismatch, ""};
}

}  // namespace graphferry::checker
