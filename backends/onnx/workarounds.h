#pragma once

#include <optional>

#include "ir/graph.h"

// The cases that the export table can't state, because they turn on shapes or on a runtime's
// habits.
namespace graphferry::backends::onnx {

/// Builds what an opset or a runtime needs in place of this use of an operator, if anything.
std::optional<ir::Value> work_around(const ir::Node& node, const ir::Values& inputs, int64_t opset);

/// A rule to apply once, for opset 10. There ONNX's shape inference takes a Slice to keep a dynamic
/// dimension, and onnxruntime then reuses a buffer of the wrong size. It sees no shape behind a
/// Reshape whose target is computed.
std::optional<ir::Values> hide_shape_from_slice(const ir::Node& node, const ir::Values& inputs);

/// The lowest opset for this use of an operator, where that is above the lowest for the operator.
int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs);

}  // namespace graphferry::backends::onnx
