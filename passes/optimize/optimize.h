#pragma once

#include "ir/build/builder.h"
#include "passes/prelude.h"

// The passes that make a graph smaller and keep its results, up to rounding. Each also folds
// constants and shapes and drops what is dead, as every rewrite does.
namespace graphferry::passes {

/// All of the passes, in the order in which they help one another.
Graph optimize(const Graph& graph, const Folding& folding);

/// Drops operators that change nothing, and joins chains of reshapes and of casts.
Graph simplify(const Graph& graph, const Folding& folding);
/// Finds HardSwish, Gelu and LayerNormalization where they are spelled out.
Graph fuse_functions(const Graph& graph, const Folding& folding);
/// Takes constant scales, shifts, batch normalization and padding into the convolutions and matrix
/// products beside them.
Graph fuse_linear(const Graph& graph, const Folding& folding);
/// Computes each value once. It builds no node, so a graph that suits a target still does.
void eliminate_common_subexpressions(Graph& graph);
/// The same, but weights that happen to be equal stay apart.
void eliminate_common_nodes(Graph& graph);

}  // namespace graphferry::passes
