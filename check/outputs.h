#pragma once

#include "check/trace.h"

// Compares two lists of outputs, and tells whether rounding explains how they differ.
namespace graphferry::checker {

using Comparisons = std::vector<Comparison>;

/// A framework's probabilities are precise only down to about this size.
inline constexpr double kSmallestRecordedProbability = 1e-6;

Comparisons compare_outputs(const ir::Graph& source, const Tolerances& tolerances,
                            const ir::Tensors& expected, const ir::Tensors& actual,
                            double smallest_probability = kSmallestRecordedProbability);

std::vector<size_t> failing_outputs(const Comparisons& outputs);

struct Explanation {
  Verdict verdict;
  std::string detail;
};

/// Judges outputs that differ, where one side comes from another program and so has no tensors to
/// compare. They match if they are the same set of detections. They are unchecked if the source's
/// own outputs move as far when each operator is off by `roundings` rounding errors.
Explanation explain_outputs(const Trace& trace, const Tolerances& tolerances,
                            const ir::Tensors& expected, const ir::Tensors& actual,
                            double roundings);

}  // namespace graphferry::checker
