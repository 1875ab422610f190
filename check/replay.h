#pragma once

#include "check/counterpart.h"
#include "check/trace.h"

namespace graphferry::checker {

/// A tensor of the converted model, held against the source's.
struct Pairing {
  /// What makes them the same tensor, from the weakest evidence to the strongest.
  enum class Basis {
    Structure,  ///< The same kind of node computes both, from the same operands.
    Name,
    Value,
    Output,
  };
  enum class Grade {
    Agrees,    ///< But for rounding.
    NearTies,  ///< But for a few elements, which rounding decides.
    Unstable,  ///< Rounding decides so much of it that nothing can be said.
    Drifts,    ///< Within the tolerance, but further off than rounding explains.
    Differs,
  };

  bool holds() const { return grade == Grade::Agrees || grade == Grade::NearTies; }

  Basis basis;
  Grade grade;
  Comparison comparison;
};

/// For each step of a trace, what the converted model has for it.
using Replay = std::vector<std::optional<Pairing>>;

/// Which of its tensors the converted model gives up for the source's, as it runs.
enum class Guidance {
  None,       ///< Errors add up, as they will in use.
  Rounding,   ///< Rounding can't add up, but a fault travels on, so that one can see where it ends.
  Tolerance,  ///< The same, but all that is within the tolerance counts as rounding.
  Full,       ///< Each operator gets the source's operands.
};

/// A comparison this far within the tolerance needs no explanation.
inline constexpr double kPlainRounding = 0.1;

/// Runs the converted model on the trace's inputs, as far as it will go.
Replay replay(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
              Guidance guidance, const evaluator::Options& limits);

}  // namespace graphferry::checker
