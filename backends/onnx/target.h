#pragma once

#include "backends/common/target.h"
#include "mappings/export_table.h"
#include "mappings/target_table.h"

namespace graphferry::backends::onnx {

/// Returns the target for one opset in one runtime. Each node of a legal graph has a row in the
/// export table and one in the runtime's. `is_pinned` means that the opset can't be raised, so slow
/// emulations are allowed.
common::Target target_for(const mappings::TargetTable& runtime, int64_t opset, bool is_pinned);

/// Returns the export table row that can write this node, or null.
const mappings::ExportRow* row_for(const ir::Node& node, const ir::Values& inputs, int64_t opset);

}  // namespace graphferry::backends::onnx
