#pragma once

#include "backends/paddle/paddle.h"

namespace graphferry::backends::paddle {

/// Restates the graph so that each node has a row in the export table, and is in a form that
/// Paddle's kernel computes as the IR means it. Refuses with a list of the operators that can't be.
ir::Graph legalize(const ir::Graph& graph, Format format, const ir::Folding& folding);

}  // namespace graphferry::backends::paddle
