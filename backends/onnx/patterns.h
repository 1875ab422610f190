#pragma once

#include "backends/common/target.h"

// Rewrites that the export table can't express, because they depend on shapes or on values.
namespace graphferry::backends::onnx {

/// Patterns for what the ONNX specification lacks in older opsets.
common::Patterns opset_patterns();
/// Returns the lowest opset that this node needs, or 0 if any opset with the operator will do.
int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs);

}  // namespace graphferry::backends::onnx
