#pragma once

#include "ir/graph.h"
#include "passes/prelude.h"

// The decompositions that are long enough for a file of their own.
namespace graphferry::passes {

Value decompose_adaptive_pool(Value x, const Attributes& attributes);
Value decompose_conv_integer(Values inputs, const Attributes& attributes);
Value decompose_quantized_conv(Values inputs, Attributes attributes);
Values decompose_multiclass_nms(Value boxes, Value scores, const Attributes& attributes);

Value decompose_average_pool(Value x, const Attributes& attributes);
Value decompose_conv(const Values& inputs, const Attributes& attributes);
Value decompose_conv_transpose(Values inputs, const Attributes& attributes);
/// Decomposes a float64 elementwise function. Returns an absent value if `op` needs no such form.
Value decompose_function(Op op, Value x, const Attributes& attributes);
/// The padding mode must not be reflection.
Value decompose_grid_sample(Value x, Value grid, const Attributes& attributes);
Value decompose_instance_normalization(const Values& inputs, const Attributes& attributes);
Value decompose_lrn(Value x, const Attributes& attributes);
Value decompose_non_max_suppression(Values inputs);
Value decompose_resize(const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::passes
