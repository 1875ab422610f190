#pragma once

#include "frontends/cntk/selection.h"
#include "frontends/common/source.h"

namespace graphferry::frontends::cntk {

/// The blocks of an operator that stands for the cycles through some PastValue or FutureValue
/// nodes. It reads what they take from outside, and writes all that they compute.
enum RecurrenceBlock {
  /// One step. It takes the delays' outputs, and gives their operands.
  kStep,
  kDelays,
};

/// The selected nodes in an order in which they can run. Variables go by their uids.
common::SourceBlock schedule(const Network& network, const Selection& selection);

/// Whether the operator tells one step of a sequence from another.
bool uses_sequences(const Node& node);

}  // namespace graphferry::frontends::cntk
