#pragma once

#include "frontends/cntk/selection.h"
#include "frontends/common/source.h"

namespace graphferry::frontends::cntk {

/// The indices of the blocks of a Recurrence operator, which replaces a cycle through PastValue or
/// FutureValue nodes. Its inputs are the values that the cycle reads from outside, and its outputs
/// are values that the cycle computes.
enum RecurrenceBlock {
  /// The body for one time step. Its arguments are the delays' outputs, and its results are the
  /// delays' inputs.
  kBody,
  kDelays,
};

/// Returns the selected nodes in execution order. Variables are named by their uids.
common::SourceBlock schedule(const Network& network, const Selection& selection);

/// Returns whether the operator works along the sequence axis, rather than on each time step
/// separately.
bool uses_sequences(const Node& node);

}  // namespace graphferry::frontends::cntk
