#pragma once

#include <onnx/onnx_pb.h>

#include "mappings/import_table.h"

namespace graphferry::frontends::onnx {

/// Returns the opset of the standard domain: the model's, or else the newest that its functions
/// import, or else 0. Refuses a function that imports a different opset, if one of its operators
/// has a different meaning there.
int64_t standard_opset(const ::onnx::ModelProto& model, const mappings::ImportTable& table);

/// Replaces each call of one of the model's own functions by that function's nodes.
void inline_functions(const ::onnx::ModelProto& model, ::onnx::GraphProto& graph);

/// Refuses a graph of an opset before `kLowestOpset`, unless its operators mean the same there.
void require_unchanged_operators(const ::onnx::GraphProto& graph, int64_t opset);

}  // namespace graphferry::frontends::onnx
