#pragma once

#include "ir/graph.h"

// The decompositions that are long enough for a file of their own.
namespace graphferry::ir {

Value decompose_adaptive_pool(Value x, const Attributes& attributes);
Value decompose_conv_integer(Values inputs, const Attributes& attributes);
Value decompose_quantized_conv(Values inputs, Attributes attributes);
Value decompose_interpolate(const Values& inputs, const Attributes& attributes);
Value decompose_multiclass_nms(Value boxes, Value scores, const Attributes& attributes);

}  // namespace graphferry::ir
