#pragma once

#include "check/diagnosis.h"
#include "check/inputs.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// What two models are compared by, on any inputs.
struct CheckContext {
  const ir::Graph& source;
  ConvertedModel converted;
  Tolerances tolerances;
  evaluator::Options limits;
};

/// What one set of inputs showed.
struct Trial {
  ir::Tensors inputs;
  Verdict verdict = Verdict::Match;
  std::string reason = {};
  std::vector<Difference> outputs = {};
  std::optional<Fault> fault = {};
  /// For each output, whether a fault could have shown in it, or in the tensors before it.
  std::vector<bool> is_tested = {};
  support::Strings notes = {};
};

/// Holds the converted model against the source's own run.
Trial try_on(const CheckContext& bench, const Sample& sample);

/// Holds it against outputs from the source framework. Those that come with tolerances of their
/// own are trusted to be a good test.
Trial try_against(const CheckContext& bench, const ir::Tensors& inputs,
                  const ir::Tensors& expected);
Trial try_against(const CheckContext& bench, const ir::Tensors& inputs,
                  const std::vector<ir::RecordedOutput>& expected);

}  // namespace graphferry::checker
