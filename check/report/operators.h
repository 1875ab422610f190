#pragma once

#include "check/trial.h"

namespace graphferry::checker {

/// What became of one source operator.
struct OperatorFinding {
  /// Such as "differs".
  const char* status() const;

  ir::Origin origin;
  /// Its result, or the worst of several.
  std::string tensor;
  std::string type;
  /// The earlier operators that it reads.
  std::set<size_t> operands = {};
  /// Given the source's operands, and as the converted model runs by itself. There is none where
  /// that model has no such tensor.
  std::optional<Pairing> own = {};
  std::optional<Pairing> carried = {};
  bool is_first_fault = false;
};

/// Runs the trial again, and tells of each operator that computes something, in order.
std::vector<OperatorFinding> survey_operators(const CheckContext& bench, const Trial& trial);

}  // namespace graphferry::checker
