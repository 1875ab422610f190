#pragma once

#include <functional>

#include "ir/build/builder.h"
#include "passes/prelude.h"

// Passes that change a model's numbers, for users who ask for that. Inputs and outputs keep their
// element types.
namespace graphferry::passes {

/// Whether the largest element of a float32 tensor is 0, or a normal number in fp16.
bool fits_fp16(const Tensor& constant);

/// Converts the graph to fp16, except for operators and values that would lose too much accuracy.
/// `is_large` says whether a float32 value may overflow fp16.
Graph convert_to_fp16(const Graph& graph, const Folding& folding,
                      const std::function<bool(Value)>& is_large);

/// Converts quantized weights to floats, and removes the rounding of activations. Their clipping
/// stays, since quantized models use it as an activation function.
Graph dequantize(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
