#pragma once

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

struct ChannelsFirst {
  Graph graph;
  /// The inputs and outputs whose layout has changed.
  Strings ports;
};

/// Changes channels-last image inputs and outputs to the layout [N, C, ...]. They are detected by
/// the transpose between them and a convolution or a pool.
ChannelsFirst to_channels_first(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
