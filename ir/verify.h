#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Fails unless each value is defined once and before its uses, and each node fits its schema and
/// has the output types that inference gives.
void verify(const Graph& graph);

}  // namespace graphferry::ir
