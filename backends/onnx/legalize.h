#pragma once

#include "backends/onnx/onnx.h"
#include "mappings/export_table.h"

namespace graphferry::backends::onnx {

/// A graph of which every node has a row in the export table for its opset.
struct Legal {
  ir::Graph graph;
  int64_t opset;
};

/// Refuses with a list of the operators that don't fit, and the lowest opset that would do.
Legal legalize(const ir::Graph& graph, const Options& options);

/// The row that writes this use of an operator, if any does.
const mappings::ExportRow* row_for(const ir::Node& node, const ir::Values& inputs, int64_t opset);

}  // namespace graphferry::backends::onnx
