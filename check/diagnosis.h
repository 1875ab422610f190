#pragma once

#include "check/replay.h"

namespace graphferry::checker {

struct Fault {
  /// The trace index of the faulty node's result, or SIZE_MAX if the trace doesn't have it.
  size_t trace_index;
  Mismatch mismatch;
};

/// What a replay says about one output.
struct Diagnosis {
  std::optional<Fault> fault;
  /// The nearest informative tensors upstream of the output that match.
  support::Strings matching_tensors;
  /// Whether a layer between those tensors and the output was not compared.
  bool has_uncompared_layer = false;
};

/// Adds the node's source operator to those that may hold the fault.
void add_to_span(Mismatch& mismatch, const ir::Node& node);

/// Searches upstream from the differing outputs for the first faulty operator. Returns nothing if
/// the outputs match once rounding errors can't accumulate.
std::optional<Fault> find_cause(const Trace& trace, const Replay& replay,
                                const std::vector<size_t>& outputs);

/// Returns the first tensor that differs from the one of its name, whatever it leads to.
std::optional<Fault> find_any_fault(const Trace& trace, const Replay& replay);

/// Searches upstream from a matching output for a fault that the output hides.
Diagnosis find_hidden_fault(const Trace& trace, const Replay& replay,
                            const std::vector<size_t>& outputs);

}  // namespace graphferry::checker
