#pragma once

#include "check/diagnosis.h"
#include "check/inputs.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// The two models and the settings that all runs of a check share.
struct CheckContext {
  const ir::Graph& source;
  ConvertedModel converted;
  Tolerances tolerances;
  evaluator::Options limits;
};

/// The result of comparing the models on one set of inputs.
struct Run {
  ir::Tensors inputs;
  Verdict verdict = Verdict::Match;
  std::string reason = {};
  std::vector<Difference> outputs = {};
  std::optional<Fault> fault = {};
  /// For each output, whether a fault could have shown in it, or in the tensors before it.
  std::vector<bool> is_tested = {};
  support::Strings notes = {};
};

/// Compares the converted model with our own evaluation of the source.
Run compare_with_source(const CheckContext& context, const Sample& sample);

/// Compares the converted model with outputs from the source framework. Recorded outputs that have
/// their own tolerances are trusted to be a sufficient test.
Run compare_with_expected(const CheckContext& context, const ir::Tensors& inputs,
                          const ir::Tensors& expected);
Run compare_with_expected(const CheckContext& context, const ir::Tensors& inputs,
                          const std::vector<ir::RecordedOutput>& expected);

}  // namespace graphferry::checker
