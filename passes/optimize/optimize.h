#pragma once

#include "ir/build/builder.h"
#include "passes/pipeline.h"

// Passes that make a graph smaller and keep its results, up to rounding. Like every rewrite, each
// also folds constants and shapes and removes dead code.
namespace graphferry::passes {

/// A model that is to be trained keeps its batch normalization, and doesn't share weights that
/// happen to be equal.
enum class Use { Inference, Training };

/// Returns the optimizer's passes, ordered so that each benefits from the earlier ones.
Pipeline optimization_passes(const Folding& folding, Use use = Use::Inference);

/// Removes no-op operators, and merges chains of reshapes and of casts.
Graph simplify(const Graph& graph, const Folding& folding);
/// Fuses patterns of primitive operators into HardSwish, Gelu and LayerNormalization.
void fuse_functions(Graph& graph, const Folding& folding);
/// Folds constant scales, shifts, batch normalization and padding into adjacent convolutions and
/// matmuls.
Graph fuse_linear(const Graph& graph, const Folding& folding, Use use);
/// Like `fuse_linear`, but also for weights that are dequantized from int8. A scale goes into their
/// quantization steps.
Graph fuse_quantized_linear(const Graph& graph, const Folding& folding);
/// Merges nodes that compute the same value (CSE). It adds no node, so a legal graph stays legal.
void eliminate_common_subexpressions(Graph& graph);
/// Like `eliminate_common_subexpressions`, but doesn't merge weights that happen to be equal.
void eliminate_common_nodes(Graph& graph);

}  // namespace graphferry::passes
