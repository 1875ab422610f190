#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Removes the nodes, branch results and loop state that no output depends on.
void remove_dead_code(Graph& graph);

}  // namespace graphferry::ir
