#pragma once

#include <onnx/onnx_pb.h>

#include "mappings/import_table.h"

namespace graphferry::frontends::onnx {

/// The opset of ONNX's own domain: the model's, or else the newest that its functions import, or
/// else 0. Refuses a function that imports another opset, if one of its operators means something
/// else there.
int64_t standard_opset(const ::onnx::ModelProto& model, const mappings::ImportTable& table);

/// Replaces each call of one of the model's own functions by that function's nodes.
void inline_functions(const ::onnx::ModelProto& model, ::onnx::GraphProto& graph);

}  // namespace graphferry::frontends::onnx
