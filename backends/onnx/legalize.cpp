#include "backends/onnx/legalize.h"

#include <set>

#include "backends/onnx/workarounds.h"
#include "ir/build/math.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite.h"
#include "support/error.h"

namespace graphferry::backends::onnx {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;
using ir::Values;
using mappings::ExportOperand;
using mappings::ExportRow;

/// Stops rewrites that don't converge. It is far above the longest real chain of rewrites.
constexpr int kMaxPasses = 100;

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
  return std::ranges::none_of(table().rows_for(node.op, kHighestOpset), [&](const ExportRow* row) {
    const auto serves = [&](DType dtype) { return holds(dtype, inputs[row->typed].dtype()); };
    return row->types.empty() || std::ranges::any_of(row->types, serves);
  });
}

/// One legalization pass for an opset. The nodes that it builds may need another pass.
class Legalizer {
 public:
  /// `is_pinned` means that the opset can't be raised, so slow emulations are allowed.
  Legalizer(int64_t opset, bool is_pinned) : opset_(opset), is_pinned_(is_pinned) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    if (std::optional<Value> result = work_around(node, inputs, opset_)) return changed({*result});
    if (row_for(node, inputs, opset_) != nullptr) return std::nullopt;
    for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
      if (const ExportRow* row = row_taking(wide, node, inputs);
          row != nullptr && holds(wide, inputs[row->typed].dtype())) {
        return changed(passes::computed_as(wide, row->typed, node, inputs));
      }
    }
    if (std::optional<Value> result = passes::decompose(node.op, inputs, node.attributes))
      return changed({*result});
    if (lacks_kernel(node, inputs) || (is_pinned_ && node.op == ir::Op::Resize)) {
      if (Values results = passes::emulate(node.op, inputs, node.attributes); !results.empty())
        return changed(results);
    }
    return std::nullopt;
  }

  bool take_changed() { return std::exchange(changed_, false); }

 private:
  Values changed(Values results) {
    changed_ = true;
    return results;
  }

  const ExportRow* row_taking(DType dtype, const Node& node, const Values& inputs) const {
    for (const ExportRow* row : table().rows_for(node.op, opset_)) {
      if (takes(*row, dtype) && expresses(*row, node, inputs, opset_)) return row;
    }
    return nullptr;
  }

  int64_t opset_;
  bool is_pinned_;
  bool changed_ = false;
};

Legal legalize_for(const ir::Graph& source, int64_t opset, const Options& options) {
  Legalizer legalizer(opset, options.opset && !options.raises_opset);
  const passes::Rule rule = [&](const Node& node, const Values& inputs) {
    return legalizer.replace(node, inputs);
  };
  ir::Graph graph = passes::rewrite(source, options.folding, rule);
  for (int pass = 1; legalizer.take_changed(); ++pass) {
    if (pass == kMaxPasses)
      support::internal_error("the rewrites for opset {} don't converge", opset);
    graph = passes::rewrite(graph, options.folding, rule);
  }
  if (opset == 10) graph = passes::rewrite(graph, options.folding, hide_shape_from_slice);
  return {std::move(graph), opset};
}

/// Returns an error line for each source operator type that needs something the opset lacks.
support::Strings unsupported_ops_in(const Legal& legal) {
  std::map<std::pair<std::string, std::string>, std::set<const ir::Origin*>> unsupported;
  for_each_node(legal.graph.body, [&](const Node& node) {
    if (row_for(node, node.inputs, legal.opset) != nullptr) return;
    std::string need(name_of(node.op));
    if (!node.outputs.empty()) need += fmt::format(" ({})", name_of(node.outputs[0].dtype()));
    unsupported[{node.origin ? node.origin->op : "", need}].insert(node.origin.get());
  });
  return support::map(unsupported, [](const auto& entry) {
    return fmt::format("\n  {} x{}: needs a form of {}", entry.first.first, entry.second.size(),
                       entry.first.second);
  });
}

}  // namespace

const ExportRow* row_for(const Node& node, const Values& inputs, int64_t opset) {
  for (const ExportRow* row : table().rows_for(node.op, opset)) {
    const bool typed = row->types.empty() || takes(*row, inputs[row->typed].dtype());
    if (typed && expresses(*row, node, inputs, opset)) return row;
  }
  return nullptr;
}

Legal legalize(const ir::Graph& graph, const Options& options) {
  const int64_t requested = options.opset.value_or(kDefaultOpset);
  support::require(kLowestOpset <= requested && requested <= kHighestOpset,
                   "the opset must be from {} to {}, not {}", kLowestOpset, kHighestOpset,
                   requested);
  support::Strings first_unsupported;
  for (int64_t opset = requested;; ++opset) {
    Legal legal = legalize_for(graph, opset, options);
    const support::Strings unsupported = unsupported_ops_in(legal);
    if (unsupported.empty() && (opset == requested || !options.opset || options.raises_opset))
      return legal;
    if (unsupported.empty()) {
      support::refuse("opset {} can't express this model; the lowest that can is {}:{}", requested,
                      opset, support::join(first_unsupported, ""));
    }
    if (opset == kHighestOpset)
      support::refuse("no ONNX opset can express this model:{}", support::join(unsupported, ""));
    if (opset == requested) first_unsupported = unsupported;
  }
}

}  // namespace graphferry::backends::onnx
