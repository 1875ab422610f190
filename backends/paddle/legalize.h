#pragma once

#include "backends/paddle/paddle.h"

namespace graphferry::backends::paddle {

/// Rewrites the graph so that each node has a row in the export table, and Paddle's kernel computes
/// the same result as the IR. If that fails, the error lists the unsupported operators.
ir::Graph legalize(const ir::Graph& graph, Format format, const ir::Folding& folding);

}  // namespace graphferry::backends::paddle
