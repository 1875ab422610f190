#pragma once

#include "backends/onnx/onnx.h"
#include "mappings/export_table.h"

namespace graphferry::backends::onnx {

/// A legalized graph: every node has a row in the export table for `opset`.
struct Legal {
  ir::Graph graph;
  int64_t opset;
};

/// Rewrites the graph for the requested opset. If that fails, the error lists the unsupported
/// operators and the lowest opset that would work.
Legal legalize(const ir::Graph& graph, const Options& options);

/// Returns the export table row that can write this node, or null.
const mappings::ExportRow* row_for(const ir::Node& node, const ir::Values& inputs, int64_t opset);

}  // namespace graphferry::backends::onnx
