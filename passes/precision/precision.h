#pragma once

#include <functional>

#include "ir/build/builder.h"
#include "passes/prelude.h"

// Passes that change a model's numbers, for users who ask for that. Inputs and outputs keep their
// element types.
namespace graphferry::passes {

/// Computes in float16, apart from operators and values that it would spoil. `is_large` tells of a
/// float32 value that it may not fit.
Graph convert_to_fp16(const Graph& graph, const Folding& folding,
                      const std::function<bool(Value)>& is_large);

/// Makes weights floats, and leaves out the rounding of activations. Their clipping stays, since
/// quantized models use it as an activation function.
Graph dequantize(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
