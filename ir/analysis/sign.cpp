#include "ir/analysis/sign.h"

#include "ir/schema.h"

namespace graphferry::ir {

SignAnalysis::SignAnalysis(const Graph& graph) : is_nonnegative_(graph.value_count()) {
  for_each_node(graph.body, [&](const Node& node) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Value output = node.outputs[i];
      is_nonnegative_[output.id()] = is_integer(output.dtype()) && is_output_nonnegative(node, i);
    }
    if (node.op == Op::Loop) is_nonnegative_[node.regions[0].arguments[0].id()] = true;
  });
}

bool SignAnalysis::is_nonnegative(Value value) const {
  constexpr int64_t kMaxScanned = 1 << 20;
  if (!value.constant()) return is_nonnegative_[value.id()];
  return is_integer(value.dtype()) && value.constant().size() <= kMaxScanned &&
         std::ranges::none_of(value.constant().to_ints(), [](int64_t each) { return each < 0; });
}

bool SignAnalysis::is_output_nonnegative(const Node& node, size_t output) const {
  if (has_trait(node.op, Trait::NonNegative)) return true;
  const auto nonnegative = [&](Value input) { return is_nonnegative(input); };
  const auto all_data = [&] { return std::ranges::all_of(data_operands(node), nonnegative); };
  if (has_trait(node.op, Trait::MovesData)) return all_data();
  const bool is_wide = size_of(node.outputs[0].dtype()) >= 4;
  switch (node.op) {
    using enum Op;
    case TopK:
    case Unique:
      return output > 0 || all_data();
    case Cast:
      return node.inputs[0].dtype() == DType::Bool || (is_wide && all_data());
    case Max:
      return std::ranges::any_of(node.inputs, nonnegative);
    case Add:
    case CumSum:
    case Div:
    case Min:
    case Mod:
    case Mul:
    case Range:
      return is_wide && all_data();
    default:
      return false;
  }
}

}  // namespace graphferry::ir
