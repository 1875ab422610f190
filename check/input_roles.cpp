#include "check/input_roles.h"

#include "ir/schema.h"

namespace graphferry::checker {
namespace {

using ir::Op;
using ir::Value;
using Kind = InputRole::Kind;

/// Whether the node's result has the numbers of that operand, perhaps rearranged.
bool passes_on(const ir::Node& node, size_t operand) {
  if (node.op == Op::Cast || node.op == Op::ReduceMax) return true;
  return has_trait(node.op, ir::Trait::MovesData) && is_data_operand(node.op, operand) &&
         node.inputs[operand].dtype() == node.outputs[0].dtype();
}

/// Whether the value is the constant 0, 1, 2, ..., like the classes of a one-hot encoding.
bool counts_from_zero(Value value) {
  const ir::Tensor& list = value.constant();
  return list && list.size() > 1 && list.to_ints() == support::iota(0, list.size());
}

InputRole role_in(const ir::Node& node, size_t operand) {
  if (!node.inputs[0] || !node.inputs[0].type().has_rank()) return {};
  const Value data = node.inputs[0];
  const Value value = node.inputs[operand];
  const std::string_view name = schema_of(node.op).operand(operand).name;
  if (name == "divisor") return {Kind::Divisor};
  if (name == "boxes") return {Kind::Boxes};
  if (!is_integer(value.dtype())) return {};
  if (name == "limit") return {Kind::Count, {1}};
  if (name == "sizes") return {Kind::Count, {2}};
  if (name == "lengths") return {Kind::Length, {data.dim(0)}};
  if (node.op == Op::Equal && operand == 0 && counts_from_zero(node.inputs[1]))
    return {Kind::Index, {node.inputs[1].constant().size()}};
  if (name != "indices") return {};
  if (const ir::Attribute* axis = node.attributes.find("axis"))
    return {Kind::Index, {data.dim(axis->integer())}};
  if (value.type().has_rank() && value.dim(-1).is_constant())
    return {Kind::Index, support::sublist(data.shape(), 0, value.dim(-1).value())};
  return {};
}

/// Guesses an input's role from its name, by the conventions of Hugging Face and Paddle toolkits.
InputRole role_by_name(Value input, const ir::Values& inputs) {
  if (!input.type().has_rank()) return {};
  const auto has = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(
        words, [&](const char* word) { return input.name().find(word) != std::string::npos; });
  };
  const auto other = [&](int64_t min_rank) {
    return std::ranges::find_if(
        inputs, [&](Value x) { return x != input && x.type().has_rank() && x.rank() >= min_rank; });
  };
  if (has({"mask"}) && is_integer(input.dtype())) return {Kind::Mask};
  if (has({"len"}) && is_integer(input.dtype()) && input.rank() == 1 && other(2) != inputs.end())
    return {Kind::Length, {other(2)->dim(1)}};
  if (input.rank() != 2) return {};
  if (has({"scale_factor"})) return {Kind::ScaleFactor};
  if (has({"im_info", "im_shape", "im_size", "image_shape", "image_size", "img_size"}))
    return {Kind::ImageSize, other(4) != inputs.end()
                                 ? ir::Shape{other(4)->dim(-2), other(4)->dim(-1)}
                                 : ir::Shape{64, 96}};
  return {};
}

}  // namespace

std::vector<InputRole> roles_of_inputs(const ir::Graph& graph) {
  std::vector<InputRole> roles(graph.inputs().size());
  std::vector<std::optional<size_t>> carried(graph.value_count());
  for (size_t i = 0; i < roles.size(); ++i) carried[graph.inputs()[i].id()] = i;
  for_each_node(graph.body, [&](const ir::Node& node) {
    for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
      const std::optional<size_t> input =
          node.inputs[operand] ? carried[node.inputs[operand].id()] : std::nullopt;
      if (!input) continue;
      for (Value output : passes_on(node, operand) ? node.outputs : ir::Values())
        carried[output.id()] = input;
      const InputRole found = role_in(node, operand);
      InputRole& role = roles[*input];
      if (found.kind != Kind::Data && (role.kind == Kind::Data || role.kind == found.kind))
        role = {found.kind, support::concatenated(role.bounds, found.bounds)};
    }
  });
  for (size_t i = 0; i < roles.size(); ++i) {
    const InputRole named = role_by_name(graph.inputs()[i], graph.inputs());
    // These roles only rule out some values, so a role found by name overrides them.
    const bool is_vague =
        support::contains(std::array{Kind::Count, Kind::Data, Kind::Divisor}, roles[i].kind);
    if (is_vague && named.kind != Kind::Data) roles[i] = named;
  }
  return roles;
}

}  // namespace graphferry::checker
