#pragma once

#include "passes/rewrite.h"

// Passes for runtimes that lack loops or sequences.
namespace graphferry::passes {

/// Builds each iteration of a Loop in turn. Returns no values if its conditions are not constants,
/// or if it would become too large; any nodes built so far are then dead.
Values unroll(const Node& loop, const Values& inputs, const Inliner& inliner);

/// Unrolls the loops that `unroll` can, and resolves the sequences whose entries are then known.
Graph unroll_loops(const Graph& graph, const Folding& folding);

/// Stores each sequence in plain tensors, so that no Sequence operator is left. A graph is
/// unchanged if it returns a sequence, or has one whose entries differ in rank.
Graph flatten_sequences(const Graph& graph, const Folding& folding);

/// Gives an output whose rank depends on a branch the larger of the two ranks, with leading axes of
/// size 1. Paddle's `squeeze` makes such an output of a batch, which loses its axis if it is 1.
Graph fix_output_ranks(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
