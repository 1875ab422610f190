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
  /// Whether detections may come in another order, as they do from other converters.
  bool allows_any_order = false;
};

/// The result of comparing the models on one set of inputs.
struct Run {
  /// The inputs, with our evaluation of the source. That is missing if a recording was the
  /// reference.
  Sample sample;
  /// Our evaluation of the converted model. It is empty if that failed.
  ir::Tensors converted_outputs = {};
  /// The tolerances for these inputs.
  Tolerances tolerances = {};
  Verdict verdict = Verdict::Match;
  std::string reason = {};
  std::vector<Difference> outputs = {};
  std::optional<Fault> fault = {};
  Blame blame = Blame::Writing;
  /// For each output, whether a fault could have shown in it, or in the tensors before it.
  std::vector<bool> is_tested = {};
  support::Strings notes = {};
  /// For an fp16 model that makes decisions, the lowest similarity of the tensors before them.
  std::optional<double> similarity = {};
  /// Whether the inputs were chosen to have many equal elements.
  bool has_ties = false;
};

/// Compares the converted model with our own evaluation of the source.
Run compare_with_source(const CheckContext& context, const Sample& sample);

/// Compares the converted model with outputs from the source framework. Recorded outputs that have
/// their own tolerances are trusted to be a sufficient test.
Run compare_with_expected(const CheckContext& context, const Sample& sample,
                          const ir::Tensors& expected);
Run compare_with_expected(const CheckContext& context, const ir::Tensors& inputs,
                          const std::vector<ir::RecordedOutput>& expected);

}  // namespace graphferry::checker
