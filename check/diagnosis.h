#pragma once

#include "check/replay.h"

namespace graphferry::checker {

struct Fault {
  /// Of the node that is blamed.
  size_t step;
  Mismatch mismatch;
};

/// What a replay says about one output.
struct Diagnosis {
  std::optional<Fault> fault;
  /// The nearest tensors before it that agree, and whose agreeing means something.
  support::Strings witnesses;
  /// Between those and the output lies a layer that was not compared.
  bool has_blind_spot = false;
};

/// Looks back from an output that differs, to the first operator that goes wrong. There is none if
/// the output agrees once rounding can't add up.
std::optional<Fault> find_cause(const Trace& trace, const Replay& replay,
                                const std::vector<size_t>& outputs);

/// Looks back from an output that matches, for a fault that it hides.
Diagnosis look_behind(const Trace& trace, const Replay& replay, size_t output);

}  // namespace graphferry::checker
