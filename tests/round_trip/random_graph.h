#pragma once

#include "tests/support/support.h"

namespace graphferry::testing {

struct RandomGraph {
  Graph graph;
  /// Inputs that it runs on. They are multiples of a quarter, so that there are ties and halves.
  Tensors inputs;
};

/// A few operators with random settings, each on an input or an earlier result, and each an output.
/// Consecutive seeds start with different operators, and `kinds_of_step()` of them cover all.
RandomGraph random_graph(uint32_t seed);
uint32_t kinds_of_step();

}  // namespace graphferry::testing
