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
/// `needs_float32` names further values that must stay as they are.
Graph convert_to_fp16(const Graph& graph, const Folding& folding,
                      const std::function<bool(Value)>& needs_float32);

/// Converts quantized weights to floats, and removes the rounding of activations. Their clipping
/// stays, since quantized models use it as an activation function.
Graph dequantize(const Graph& graph, const Folding& folding);

/// Brings quantized layers into the form DequantizeLinear, operator, QuantizeLinear, which runtimes
/// compute in integers. Ties may then round the other way.
Graph simplify_quantization(const Graph& graph, const Folding& folding);

/// How to store the tensor between a QuantizeLinear and its DequantizeLinear, and quantized
/// weights.
enum class Levels {
  Unsigned,   ///< As uint8, but for int8 weights that can't saturate.
  Symmetric,  ///< As int8 with a zero point of 0, or else as `Floats`.
  Floats,     ///< As whole numbers in floats, without either operator.
};

/// Changes how quantized tensors are stored. The results stay the same.
Graph store_levels_as(Levels levels, const Graph& graph, const Folding& folding);

/// Whether products of unsigned bytes by these int8 weights may saturate. Without VNNI, x86 adds
/// pairs of them in 16 bits. Weights of 7 bits fit, and the depthwise kernels don't use that
/// instruction. `layer` is the only node that uses the weights, or null.
bool can_saturate(const Tensor& weights, const Node* layer);

/// Stores as uint8 the int8 activations that have a zero point, and the weights whose products
/// could saturate. The results stay the same. onnxruntime fuses only unsigned layers on x86, and
/// shifts a signed tensor by itself only if it has one user.
Graph make_layers_unsigned(const Graph& graph, const Folding& folding);

/// Quantizes the result of a convolution a second time before it is added to another tensor, which
/// changes nothing. OpenVINO 2026.5 otherwise skips its rounding, when it fuses the sum into the
/// convolution. onnxruntime removes the second pair of operators.
Graph round_residuals_twice(const Graph& graph, const Folding& folding);

}  // namespace graphferry::passes
