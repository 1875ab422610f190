#pragma once

#include "check/trial.h"

namespace graphferry::checker {

/// The check's findings for one source operator.
struct OperatorFinding {
  /// Returns the status to show, such as "differs".
  const char* status() const;

  ir::Origin origin;
  /// The name and type of the operator's result, or of the worst one if it has several.
  std::string tensor;
  std::string type;
  /// The earlier operators that it reads.
  std::set<size_t> operands = {};
  /// `own` compares the result when the operator is given the source's operands, and `carried` when
  /// errors accumulate. Both are empty if the converted model has no such tensor.
  std::optional<Pairing> own = {};
  std::optional<Pairing> carried = {};
  bool is_first_fault = false;
};

/// Repeats the run, and returns a finding for each operator that computes something, in order.
std::vector<OperatorFinding> survey_operators(const CheckContext& context, const Run& run);

}  // namespace graphferry::checker
