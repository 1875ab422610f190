#pragma once

#include "backends/common/target.h"
#include "mappings/target_table.h"

// The rewrites that the tables in mappings/targets/ name. Each avoids a valid form that some
// runtime rejects, miscomputes or runs slowly.
namespace graphferry::backends::onnx {

/// A rewrite that needs the whole graph.
struct GraphRewrite {
  std::string_view name;
  /// The rewrite is skipped unless the graph has this operator.
  std::optional<ir::Op> needed_for;
  ir::Graph (*rebuild)(const ir::Graph&, const ir::Folding&);
};

/// Rewrites, by the time at which they run.
struct Rewrites {
  std::vector<GraphRewrite> before_legalizing = {};
  /// These run together until none applies.
  common::Patterns patterns = {};
  /// Each of these then runs once, since it would match its own results.
  common::Patterns final_patterns = {};
  /// These run last, after common subexpressions have been merged.
  std::vector<GraphRewrite> after_legalizing = {};
};

/// Returns the rewrites that the table names, in its order.
Rewrites rewrites_for(const mappings::TargetTable& table);

/// Returns a pattern that replaces a node by its substitute, or else by its emulation, if
/// `condition` holds. It serves where a table's row can't state what the runtime lacks.
common::Pattern avoided_if(std::string_view name, std::vector<ir::Op> ops,
                           bool (*condition)(const common::Match&));

Rewrites control_flow_rewrites();
Rewrites general_rewrites();
Rewrites int8_rewrites();
Rewrites mnn_rewrites();
Rewrites ncnn_rewrites();
Rewrites onnxruntime_rewrites();
Rewrites opencv_rewrites();
Rewrites openvino_rewrites();
Rewrites ordering_rewrites();

}  // namespace graphferry::backends::onnx
