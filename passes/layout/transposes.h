#pragma once

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Whether each axis of the operator's result, where it has them all, is that axis of its data.
bool keeps_axes(Op op);

/// Moves transposes down through the operators that keep their axes, and merges those that
/// meet. A channels-last network is then transposed only at its ends.
Graph cancel_transposes(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
