#pragma once

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

struct ChannelsFirst {
  Graph graph;
  /// The inputs and outputs whose layout has changed.
  Strings ports;
};

/// Gives each input and output that holds channels-last images the layout [N, C, ...]. Such a one
/// is told by the transpose between it and a convolution or a pool.
ChannelsFirst to_channels_first(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
