#pragma once

#include "backends/common/target.h"

// Rewrites that the export table can't express, because they depend on shapes or on values.
namespace graphferry::backends::onnx {

/// Patterns for what the ONNX specification lacks in older opsets.
common::Patterns opset_patterns();
/// Returns the lowest opset that this node needs, or 0 if any opset with the operator will do.
int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs);

/// Patterns that avoid valid forms which onnxruntime 1.32 rejects or miscomputes.
common::Patterns onnxruntime_workarounds();
/// More of those, which run once after all other patterns, since they match their own results.
common::Patterns final_onnxruntime_workarounds();
/// Gives each constant int8 DequantizeLinear its own zero point. onnxruntime may make such weights
/// unsigned, and then fails on a zero point that is shared. It has to run after CSE.
ir::Graph unshare_zero_points(const ir::Graph& graph, const ir::Folding& folding);

}  // namespace graphferry::backends::onnx
