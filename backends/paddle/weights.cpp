#include "backends/paddle/weights.h"

#include <cmath>

#include "ir/schema.h"

namespace graphferry::backends::paddle {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

/// Whether the operator has weights by its definition, in the operands after the first.
bool is_layer(Op op) {
  using enum Op;
  return has_trait(op, ir::Trait::Weighted) ||
         support::contains(
             std::array{BatchNormalization, InstanceNormalization, LayerNormalization, PRelu}, op);
}

/// Whether the operand is a batch statistic, or a recurrent layer's initial state.
bool is_state(Op op, size_t operand) { return operand >= (op == Op::BatchNormalization ? 3 : 4); }

/// Whether the constant has the huge elements by which an attention mask hides positions.
bool is_mask(const ir::Tensor& constant) {
  constexpr int64_t kMaxScanned = 1 << 22;
  return constant.size() <= kMaxScanned &&
         !std::ranges::all_of(constant.to_floats(), [](double x) { return std::abs(x) < 1e4; });
}

/// Whether the name is empty, or one that PyTorch's exporters give to a constant that they
/// computed.
bool says_nothing(const std::string& name) {
  return name.empty() || name.starts_with("onnx::") || name.starts_with("val_");
}

/// Returns the name of the layer that the node belongs to, or "" if nothing tells it.
std::string layer_name(const Node& node, const ir::UseDef& uses) {
  const Node* next = uses.only_user(node.outputs[0]);
  const bool adds_bias = next != nullptr && next->op == Op::Add;
  for (Value operand :
       support::concatenated(node.inputs, adds_bias ? next->inputs : ir::Values())) {
    if (operand && operand.constant() && operand.name().ends_with(".bias"))
      return operand.name().substr(0, operand.name().rfind('.'));
  }
  std::string name = node.outputs[0].name();
  if (name.empty() && next != nullptr) name = next->outputs[0].name();
  // PyTorch's older exporter names a result by its module's path, as "/block/conv/Conv_output_0".
  if (name.starts_with('/') && name.rfind('/') > 0) name = name.substr(1, name.rfind('/') - 1);
  std::ranges::replace(name, '/', '.');
  return name;
}

}  // namespace

Weights::Weights(const ir::Graph& graph, const ir::UseDef& uses) : values_(graph.value_count()) {
  for_each_node(graph.body, [&](const Node& node) {
    bool is_learned = false;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Value operand = node.inputs[i];
      if (!operand) continue;
      Entry& entry = values_[operand.id()];
      if (!entry.is_learned && is_weight(node, i)) {
        entry.is_learned = true;
        const std::string layer = says_nothing(operand.name()) ? layer_name(node, uses) : "";
        const bool is_bias = node.op == Op::Add || (is_layer(node.op) && i == 2);
        if (!layer.empty()) entry.name = layer + (is_bias ? ".bias" : ".weight");
      }
      is_learned |= entry.is_learned;
    }
    for (Value output : node.outputs)
      values_[output.id()].is_learned = is_learned || !node.regions.empty();
  });
}

const std::string& Weights::name_of(Value constant) const {
  const std::string& derived = values_[constant.id()].name;
  return derived.empty() ? constant.name() : derived;
}

bool Weights::is_weight(const Node& node, size_t operand) const {
  const Value value = node.inputs[operand];
  if (!value.constant() || !is_float(value.dtype()) || value.rank() == 0 ||
      !is_data_operand(node.op, operand)) {
    return false;
  }
  // A missing scale or bias has been filled in.
  if (node.op == Op::LayerNormalization) return !value.name().empty();
  if (is_layer(node.op)) return !is_state(node.op, operand);
  if (node.op == Op::Gather && value.rank() > 1) return !says_nothing(value.name());
  // What remains are biases, scales, class tokens and position tables. They have names of their
  // own. A constant that meets the model's raw input normalizes it.
  const auto is_raw = [&](Value other) {
    return !other.constant() && !values_[other.id()].is_learned;
  };
  const Value other = node.inputs[node.op == Op::Add ? 1 - operand : operand];
  const bool is_bias = other.producer() == Op::MatMul && value.rank() == 1;
  return (is_bias || (!says_nothing(value.name()) && value.constant().size() > 1)) &&
         std::ranges::none_of(data_operands(node), is_raw) && !is_mask(value.constant());
}

}  // namespace graphferry::backends::paddle
