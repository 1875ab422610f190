#include "backends/onnx/legalize.h"

#include <set>

#include "backends/onnx/workarounds.h"
#include "ir/base/error.h"
#include "ir/build/math.h"
#include "ir/decompose/decompose.h"
#include "ir/passes/rewrite.h"

namespace graphferry::backends::onnx {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;
using ir::Values;
using mappings::ExportOperand;
using mappings::ExportRow;

const mappings::ExportTable& table() {
  static const mappings::ExportTable table(mappings::Document::embedded("onnx/export.yaml").at(0));
  return table;
}

/// Whether the row can say everything about the node, its element type aside.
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
  return row.types.empty() || ir::contains(row.types, dtype);
}

/// One pass towards an opset. What it builds may need another.
class Legalizer {
 public:
  explicit Legalizer(int64_t opset) : opset_(opset) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    if (std::optional<Value> result = work_around(node, inputs, opset_)) return changed({*result});
    if (row_for(node, inputs, opset_) != nullptr) return std::nullopt;
    for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
      if (const ExportRow* row = row_taking(wide, node, inputs);
          row != nullptr && holds(wide, inputs[row->typed].dtype())) {
        return changed(computed_as(wide, row->typed, node, inputs));
      }
    }
    if (std::optional<Value> result = decompose(node.op, inputs, node.attributes))
      return changed({*result});
    if (const ExportRow* row = row_taking(DType::Float32, node, inputs);
        row != nullptr && inputs[row->typed].dtype() == DType::Float64) {
      warnings.insert(fmt::format("{} computes in float32, since runtimes lack it for float64",
                                  name_of(node.op)));
      return changed(computed_as(DType::Float32, row->typed, node, inputs));
    }
    return std::nullopt;
  }

  bool take_changed() { return std::exchange(changed_, false); }

  std::set<std::string> warnings;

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
  bool changed_ = false;
};

Legal legalize_for(const ir::Graph& source, int64_t opset, const ir::Folding& folding) {
  Legalizer legalizer(opset);
  const ir::Rule rule = [&](const Node& node, const Values& inputs) {
    return legalizer.replace(node, inputs);
  };
  ir::Graph graph = rewrite(source, folding, rule);
  while (legalizer.take_changed()) graph = rewrite(graph, folding, rule);
  return {std::move(graph), opset, {legalizer.warnings.begin(), legalizer.warnings.end()}};
}

/// A line for each kind of source operator that still needs something the opset lacks.
ir::Strings gaps_in(const Legal& legal) {
  std::map<std::pair<std::string, std::string>, std::set<const ir::Origin*>> gaps;
  for_each_node(legal.graph.body, [&](const Node& node) {
    if (row_for(node, node.inputs, legal.opset) != nullptr) return;
    std::string need(name_of(node.op));
    if (!node.outputs.empty()) need += fmt::format(" ({})", name_of(node.outputs[0].dtype()));
    gaps[{node.origin ? node.origin->op : "", need}].insert(node.origin.get());
  });
  return ir::map(gaps, [](const auto& gap) {
    return fmt::format("\n  {} x{}: needs a form of {}", gap.first.first, gap.second.size(),
                       gap.first.second);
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
  const int64_t asked = options.opset.value_or(kDefaultOpset);
  ir::require(kLowestOpset <= asked && asked <= kHighestOpset,
              "the opset must be from {} to {}, not {}", kLowestOpset, kHighestOpset, asked);
  ir::Strings first_gaps;
  for (int64_t opset = asked;; ++opset) {
    Legal legal = legalize_for(graph, opset, options.folding);
    const ir::Strings gaps = gaps_in(legal);
    if (gaps.empty() && (opset == asked || !options.opset || options.raises_opset)) return legal;
    if (gaps.empty()) {
      ir::refuse("opset {} can't express this model; the lowest that can is {}:{}", asked, opset,
                 ir::join(first_gaps, ""));
    }
    if (opset == kHighestOpset)
      ir::refuse("no ONNX opset can express this model:{}", ir::join(gaps, ""));
    if (opset == asked) first_gaps = gaps;
  }
}

}  // namespace graphferry::backends::onnx
