#include "check/input_roles.h"

namespace graphferry::checker {
namespace {

using ir::Op;
using ir::Value;
using Kind = InputRole::Kind;

/// Whether the node's result has the numbers of that operand, perhaps rearranged.
bool passes_on(const ir::Node& node, size_t operand) {
  if (node.op == Op::Where) return operand > 0;
  return node.op == Op::Concat ||
         (operand == 0 &&
          support::contains(
              std::array{Op::Cast, Op::Expand, Op::Gather, Op::Identity, Op::ReduceMax, Op::Reshape,
                         Op::Slice, Op::Split, Op::Squeeze, Op::SqueezeOnes, Op::Tile,
                         Op::Transpose, Op::Unsqueeze},
              node.op));
}

/// Whether the value is the constant 0, 1, 2, ..., like the classes of a one-hot encoding.
bool counts_from_zero(Value value) {
  const ir::Tensor& list = value.constant();
  return list && list.size() > 1 && list.to_ints() == support::iota(0, list.size());
}

InputRole role_in(const ir::Node& node, size_t operand) {
  if (!node.inputs[0] || !node.inputs[0].type().has_rank()) return {};
  const Value data = node.inputs[0];
  const auto is = [&](std::initializer_list<Op> ops, size_t index) {
    return operand == index && support::contains(ops, node.op);
  };
  if (is({Op::Div, Op::Mod}, 1)) return {Kind::Divisor};
  if (is({Op::MulticlassNms, Op::NonMaxSuppression}, 0) || is({Op::RoiAlign}, 1))
    return {Kind::Boxes};
  if (!is_integer(node.inputs[operand].dtype())) return {};
  if (node.origin && node.origin->op == "yolo_box") return {Kind::ImageSize, {64, 96}};
  if (is({Op::Range}, 1)) return {Kind::Count, {1}};
  if (is({Op::Interpolate, Op::Resize}, 2)) return {Kind::Count, {2}};
  if (is({Op::Equal}, 0) && counts_from_zero(node.inputs[1]))
    return {Kind::Index, {node.inputs[1].constant().size()}};
  if (is({Op::Gather, Op::GatherElements, Op::ScatterElements}, 1))
    return {Kind::Index, {data.dim(node.attributes["axis"].integer())}};
  if (is({Op::GatherND, Op::ScatterND}, 1) && node.inputs[1].type().has_rank() &&
      node.inputs[1].dim(-1).is_constant())
    return {Kind::Index, support::sublist(data.shape(), 0, node.inputs[1].dim(-1).value())};
  if (is({Op::GRU, Op::LSTM, Op::RNN}, 4)) return {Kind::Length, {data.dim(0)}};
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
        role = {found.kind, found.kind == Kind::ImageSize
                                ? found.bounds
                                : support::concatenated(role.bounds, found.bounds)};
    }
  });
  for (size_t i = 0; i < roles.size(); ++i) {
    const InputRole named = role_by_name(graph.inputs()[i], graph.inputs());
    // These roles only rule out some values, so a role found by name overrides them.
    const bool is_vague = support::contains(
        std::array{Kind::Count, Kind::Data, Kind::Divisor, Kind::ImageSize}, roles[i].kind);
    if (is_vague && named.kind != Kind::Data) roles[i] = named;
  }
  return roles;
}

}  // namespace graphferry::checker
