#pragma once

#include "backends/common/legalize.h"

namespace graphferry::backends::onnx {

/// Builds a MatMul by a blocked DequantizeLinear of 4-bit weights as onnxruntime's MatMulNBits,
/// with float activations. Returns no values if that operator can't express it.
ir::Values matmul_of_four_bits(const common::Match& match, const ir::Node& dequantize);

}  // namespace graphferry::backends::onnx
