#pragma once

#include <onnx/onnx_pb.h>

namespace graphferry::frontends::onnx {

/// Replaces each call of one of the model's own functions by that function's nodes.
void inline_functions(const ::onnx::ModelProto& model, ::onnx::GraphProto& graph);

}  // namespace graphferry::frontends::onnx
