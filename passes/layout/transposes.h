#pragma once

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Whether the operator preserves axis order: unless axes are dropped, result axis i is data axis
/// i.
bool keeps_axes(Op op);

/// Follows the name of a channels-last tensor, in the name of its channels-first form.
inline constexpr const char* kChannelsFirstSuffix = ".nchw";

/// Sinks transposes through operators that preserve axis order, and merges adjacent ones. A
/// channels-last network is then transposed only at its inputs and outputs.
Graph cancel_transposes(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
