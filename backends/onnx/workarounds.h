#pragma once

#include <optional>

#include "ir/graph.h"

// Rewrites that the export table can't express, because they depend on shapes or on a runtime's
// quirks.
namespace graphferry::backends::onnx {

/// Builds a replacement for the node if the opset or a runtime needs one.
std::optional<ir::Value> work_around(const ir::Node& node, const ir::Values& inputs, int64_t opset);

/// Puts a Reshape with a computed target before a Slice, which hides the shape from inference. In
/// opset 10, ONNX's shape inference assumes that Slice keeps a dynamic dimension, and onnxruntime
/// then reuses a buffer of the wrong size. Apply this rule once, for opset 10 only.
std::optional<ir::Values> hide_shape_from_slice(const ir::Node& node, const ir::Values& inputs);

/// Returns the lowest opset that this node needs, or 0 if any opset with the operator will do.
int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs);

}  // namespace graphferry::backends::onnx
