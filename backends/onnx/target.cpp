#include "backends/onnx/target.h"

#include "backends/onnx/onnx.h"
#include "backends/onnx/patterns.h"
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

/// Makes the node compute in the first wider element type that has a row.
Values promote_dtype(const Match& match) {
  for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
    for (const ExportRow* row : table().rows_for(match.node.op, match.version)) {
      if (!takes(*row, wide) || !expresses(*row, match.node, match.inputs, match.version)) continue;
      if (!holds(wide, match.input(row->typed).dtype())) break;
      return passes::computed_as(wide, row->typed, match.node, match.inputs);
    }
  }
  return {};
}

/// Rewrites a node that has no row: in a wider type, by its decomposition, or last by emulation.
Values rewrite_without_row(const Match& match, bool is_pinned) {
  const Node& node = match.node;
  if (row_for(node, match.inputs, match.version) != nullptr) return {};
  if (Values results = promote_dtype(match); !results.empty()) return results;
  if (Values results = passes::decompose(node.op, match.inputs, node.attributes); !results.empty())
    return results;
  const bool is_last_resort =
      lacks_kernel(node, match.inputs) || (is_pinned && node.op == ir::Op::Resize);
  return is_last_resort ? match.emulated() : Values();
}

std::string missing_row(const Node& node, int64_t opset) {
  if (row_for(node, node.inputs, opset) != nullptr) return "";
  std::string reason = fmt::format("needs a form of {}", name_of(node.op));
  if (!node.outputs.empty()) reason += fmt::format(" ({})", name_of(node.outputs[0].dtype()));
  return reason;
}

}  // namespace

common::Target target_for(int64_t opset, bool is_pinned) {
  using enum common::Stage::Repeat;
  common::Patterns patterns = support::concatenated(onnxruntime_workarounds(), opset_patterns());
  patterns.push_back({"no-export-row", {}, [=](const Match& match) {
                        return rewrite_without_row(match, is_pinned);
                      }});
  return {fmt::format("ONNX opset {}", opset),
          opset,
          {{UntilStable, patterns}, {Once, final_onnxruntime_workarounds()}},
          [=](const Node& node) { return missing_row(node, opset); }};
}

const ExportRow* row_for(const Node& node, const Values& inputs, int64_t opset) {
  for (const ExportRow* row : table().rows_for(node.op, opset)) {
    const bool typed = row->types.empty() || takes(*row, inputs[row->typed].dtype());
    if (typed && expresses(*row, node, inputs, opset)) return row;
  }
  return nullptr;
}

}  // namespace graphferry::backends::onnx
