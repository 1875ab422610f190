#pragma once

#include "tests/support/support.h"

namespace graphferry::testing {

struct RandomGraph {
  Graph graph;
  /// Inputs for the graph. They are multiples of 0.25, so that ties and halves occur.
  Tensors inputs;
};

/// Builds a few operators with random settings. Each reads an input or an earlier result, and each
/// is an output. Consecutive seeds start with different operators, and `num_generators()` seeds
/// cover them all.
RandomGraph random_graph(uint32_t seed);
uint32_t num_generators();

}  // namespace graphferry::testing
