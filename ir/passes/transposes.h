#pragma once

#include "ir/build/builder.h"

namespace graphferry::ir {

/// Moves transposes down through elementwise operators and concatenations, and merges those that
/// meet. A channels-last network is then transposed only at its ends.
Graph cancel_transposes(const Graph& graph, const Folding& folding);

}  // namespace graphferry::ir
