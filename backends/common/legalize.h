#pragma once

#include "backends/common/obstacles.h"
#include "backends/common/target.h"

namespace graphferry::backends::common {

struct Legalized {
  /// The graph is legal only if there are no obstacles.
  ir::Graph graph;
  Obstacles obstacles;
};

/// Runs the target's stages. A node that a pattern refuses is kept, so that one run finds all the
/// obstacles.
Legalized legalize(const ir::Graph& graph, const Target& target, const ir::Folding& folding);

}  // namespace graphferry::backends::common
