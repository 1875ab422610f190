#include "backends/paddle/flow.h"

namespace graphferry::backends::paddle {

using ir::Node;
using ir::Value;

Flow::Flow(const ir::Graph& graph) : values_(graph.value_count()) {
  for (Value result : graph.body.results) ++values_[result.id()].uses;
  for_each_node(graph.body, [&](const Node& node) { note(node); });
}

void Flow::note(const Node& node) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Entry& entry = values_[node.outputs[i].id()];
    entry.producer = &node;
    entry.is_nonnegative = is_integer(node.outputs[i].dtype()) && is_output_nonnegative(node, i);
  }
  for (Value input : node.inputs) {
    if (!input) continue;
    values_[input.id()].user = &node;
    ++values_[input.id()].uses;
  }
  for (const ir::Region& region : node.regions) {
    for (Value result : region.results) ++values_[result.id()].uses;
  }
  if (node.op == ir::Op::Loop) values_[node.regions[0].arguments[0].id()].is_nonnegative = true;
}

bool Flow::is_nonnegative(Value value) const {
  if (!value.constant()) return values_[value.id()].is_nonnegative;
  return is_integer(value.dtype()) && value.constant().size() <= (1 << 20) &&
         std::ranges::none_of(value.constant().to_ints(), [](int64_t each) { return each < 0; });
}

bool Flow::is_output_nonnegative(const Node& node, size_t output) const {
  const auto nonnegative = [&](Value input) { return is_nonnegative(input); };
  switch (node.op) {
    using enum ir::Op;
    case Abs:
    case ArgMax:
    case ArgMin:
    case MulticlassNms:
    case NonMaxSuppression:
    case NonZero:
    case Shape:
      return true;
    case TopK:
    case Unique:
      return output > 0 || nonnegative(node.inputs[0]);
    case Cast:
      return node.inputs[0].dtype() == ir::DType::Bool ||
             (size_of(node.outputs[0].dtype()) >= 4 && nonnegative(node.inputs[0]));
    case CumSum:
    case Expand:
    case Gather:
    case GatherElements:
    case GatherND:
    case Reshape:
    case Slice:
    case Split:
    case Squeeze:
    case Transpose:
    case Unsqueeze:
      return nonnegative(node.inputs[0]);
    case Range:
      return nonnegative(node.inputs[0]) && nonnegative(node.inputs[2]);
    case Max:
      return std::ranges::any_of(node.inputs, nonnegative);
    case Add:
    case Concat:
    case Div:
    case Min:
    case Mod:
    case Mul:
      return size_of(node.outputs[0].dtype()) >= 4 && std::ranges::all_of(node.inputs, nonnegative);
    default:
      return false;
  }
}

}  // namespace graphferry::backends::paddle
