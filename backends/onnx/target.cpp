#include "backends/onnx/target.h"

#include "backends/onnx/onnx.h"
#include "backends/onnx/patterns.h"
#include "backends/onnx/runtimes/rewrites.h"
#include "ir/build/math.h"
#include "ir/custom_op.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite.h"
#include "support/error.h"

namespace graphferry::backends::onnx {
namespace {

using common::Match;
using ir::DType;
using ir::Node;
using ir::Values;
using mappings::ExportOperand;
using mappings::ExportRow;
using mappings::TargetTable;

const mappings::ExportTable& table() {
  static const mappings::ExportTable table(mappings::Document::embedded("onnx/export.yaml").at(0));
  return table;
}

/// Whether the row can express the node, ignoring its element type.
bool expresses(const ExportRow& row, const Node& node, const Values& inputs, int64_t opset) {
  for (const auto& [name, value] : row.implied) {
    if (!node.attributes[name].same_as(value)) return false;
  }
  for (size_t i = 0; i < inputs.size() && !row.operands.empty(); ++i) {
    const auto passes = [&](const ExportOperand& operand) {
      return operand.kind == ExportOperand::Kind::Input && operand.input == i;
    };
    const auto embeds = [&](const auto& entry) {
      return entry.second == i && inputs[i].constant();
    };
    if (inputs[i] && std::ranges::none_of(row.operands, passes) &&
        std::ranges::none_of(row.from_inputs, embeds)) {
      return false;
    }
  }
  return opset >= lowest_opset(node, inputs);
}

bool takes(const ExportRow& row, DType dtype) {
  return row.types.empty() || support::contains(row.types, dtype);
}

/// Whether no opset has the operator for this element type or a wider one.
bool lacks_kernel(const Node& node, const Values& inputs) {
  return std::ranges::none_of(table().rows_for(node.op, kMaxOpset), [&](const ExportRow* row) {
    const auto serves = [&](DType dtype) { return holds(dtype, inputs[row->typed].dtype()); };
    return row->types.empty() || std::ranges::any_of(row->types, serves);
  });
}

/// Makes the node compute in the first wider element type that has a row in both tables.
Values promote_dtype(const Match& match, const TargetTable& runtime) {
  for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
    for (const ExportRow* row : table().rows_for(match.node.op, match.version)) {
      if (!takes(*row, wide) || !expresses(*row, match.node, match.inputs, match.version)) continue;
      const ir::Value typed = match.input(row->typed);
      if (!typed || typed.dtype() == wide || !holds(wide, typed.dtype())) break;
      Values widened = match.inputs;
      widened[row->typed] = cast(typed, wide);
      if (!runtime.violation(match.node, widened).empty()) break;
      return passes::computed_as(wide, row->typed, match.node, match.inputs);
    }
  }
  return {};
}

/// Rewrites a node that lacks a row: in a wider type, by its decomposition, or last by emulation.
Values rewrite_without_row(const Match& match, const TargetTable& runtime, bool is_pinned) {
  const Node& node = match.node;
  const bool runtime_lacks_it = !runtime.violation(node, match.inputs).empty();
  if (!runtime_lacks_it && row_for(node, match.inputs, match.version) != nullptr) return {};
  if (node.op == ir::Op::Cast || node.op == ir::Op::Custom || !node.regions.empty()) return {};
  // Nothing could compute a boolean or an index in a runtime that has no such tensors.
  const auto is_foreign = [&](ir::Value y) {
    return !runtime.tensors.types.empty() && !support::contains(runtime.tensors.types, y.dtype());
  };
  if (runtime_lacks_it && std::ranges::any_of(node.outputs, is_foreign)) return {};
  if (Values results = promote_dtype(match, runtime); !results.empty()) return results;
  if (Values results = runtime_lacks_it ? match.substituted() : Values(); !results.empty())
    return results;
  if (Values results = passes::decompose(node.op, match.inputs, node.attributes); !results.empty())
    return results;
  if (node.op == ir::Op::NonMaxSuppression && !runtime.has(ir::Op::Loop)) return {};
  const bool is_last_resort = runtime_lacks_it || lacks_kernel(node, match.inputs) ||
                              (is_pinned && node.op == ir::Op::Resize);
  return is_last_resort ? match.emulated() : Values();
}

std::string obstacle_in(const Node& node, const TargetTable& runtime, int64_t opset) {
  // Only the node that first computes an unsupported tensor is the cause.
  const auto is_reported = [&](ir::Value x) {
    return x && x.producer() && !runtime.tensors.violation(x.type()).empty();
  };
  if (std::ranges::any_of(node.inputs, is_reported)) return "";
  if (const std::string lack = runtime.violation(node, node.inputs); !lack.empty())
    return fmt::format("{} {}", runtime.runtime, lack);
  for (ir::Value output : node.outputs) {
    if (const std::string lack = runtime.tensors.violation(output.type()); !lack.empty())
      return fmt::format("{} has no tensors {}", runtime.runtime, lack);
  }
  if (node.op == ir::Op::Custom) {
    const ir::CustomOp custom = ir::CustomOp::decode(node.attributes);
    if (custom.domain.empty() && custom.version != opset)
      return fmt::format("it is passed through, so it needs the source's opset, {}",
                         custom.version);
  }
  if (row_for(node, node.inputs, opset) != nullptr) return "";
  std::string reason = fmt::format("needs a form of {}", name_of(node.op));
  if (!node.outputs.empty()) reason += fmt::format(" ({})", name_of(node.outputs[0].dtype()));
  return reason;
}

}  // namespace

common::Target target_for(const TargetTable& runtime, int64_t opset, bool is_pinned) {
  using enum common::Stage::Repeat;
  const Rewrites rewrites = rewrites_for(runtime);
  common::Patterns patterns = support::concatenated(rewrites.patterns, opset_patterns());
  patterns.push_back({"no-row", {}, [&runtime, is_pinned](const Match& match) {
                        return rewrite_without_row(match, runtime, is_pinned);
                      }});
  std::vector<common::Stage> stages = {{UntilStable, patterns}};
  for (const common::Pattern& pattern : rewrites.final_patterns)
    stages.push_back({Once, {pattern}});
  return {fmt::format("ONNX opset {}", opset), opset, stages,
          [&runtime, opset](const Node& node) { return obstacle_in(node, runtime, opset); }};
}

const ExportRow* row_for(const Node& node, const Values& inputs, int64_t opset) {
  for (const ExportRow* row : table().rows_for(node.op, opset)) {
    const bool typed = row->types.empty() || takes(*row, inputs[row->typed].dtype());
    if (typed && expresses(*row, node, inputs, opset)) return row;
  }
  return nullptr;
}

}  // namespace graphferry::backends::onnx
