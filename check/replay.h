#pragma once

#include "check/counterpart.h"
#include "check/trace.h"

namespace graphferry::checker {

/// The comparison of a tensor of the converted model with the corresponding source tensor.
struct Pairing {
  /// How the two tensors were paired, from the least reliable way to the most.
  enum class Basis {
    Structure,  ///< The same kind of node computes both, from the same operands.
    Name,
    Value,
    Output,
  };
  enum class Grade {
    Agrees,    ///< Equal except for rounding.
    NearTies,  ///< Equal except for a few elements that rounding decides.
    Unstable,  ///< Too sensitive to rounding to be compared.
    Drifts,    ///< Within the tolerance, but further off than rounding explains.
    Differs,
  };

  bool holds() const { return grade == Grade::Agrees || grade == Grade::NearTies; }

  Basis basis;
  Grade grade;
  Comparison comparison;
  /// The cosine similarity, for the results of an fp16 model.
  std::optional<double> similarity = {};
};

/// For each tensor of a trace, its comparison with the converted model's, if it was paired.
using Replay = std::vector<std::optional<Pairing>>;

/// Which tensors of the converted model are replaced by the source's during a replay.
enum class Guidance {
  None,       ///< None, so errors accumulate as in real use.
  Rounding,   ///< Those that differ only by rounding, so that only real faults propagate.
  Tolerance,  ///< Those that are within the tolerance.
  Full,       ///< Each operator gets the source's operands.
};

/// An error below this fraction of the tolerance is assumed to be rounding.
inline constexpr double kRoundingSeverity = 0.1;

/// Runs the converted model on the trace's inputs, and compares its tensors with the trace. If the
/// model fails, returns the comparisons made so far.
Replay replay(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
              Guidance guidance, const evaluator::Options& limits);

}  // namespace graphferry::checker
