#include "api/check/input_roles.h"

namespace graphferry::api {
namespace {

using ir::Op;
using ir::Value;
using Kind = InputRole::Kind;

/// Whether the node's result has the numbers of that operand, perhaps rearranged.
bool passes_on(const ir::Node& node, size_t operand) {
  if (node.op == Op::Where) return operand > 0;
  return node.op == Op::Concat ||
         (operand == 0 &&
          ir::contains(std::array{Op::Cast, Op::Expand, Op::Gather, Op::Identity, Op::Reshape,
                                  Op::Slice, Op::Split, Op::Squeeze, Op::SqueezeOnes, Op::Tile,
                                  Op::Transpose, Op::Unsqueeze},
                       node.op));
}

InputRole role_in(const ir::Node& node, size_t operand) {
  if (!node.inputs[0] || !node.inputs[0].type().has_rank() ||
      !is_integer(node.inputs[operand].dtype()))
    return {};
  const Value data = node.inputs[0];
  const auto is = [&](std::initializer_list<Op> ops, size_t place) {
    return operand == place && ir::contains(ops, node.op);
  };
  if (is({Op::Gather, Op::GatherElements, Op::ScatterElements}, 1))
    return {Kind::Index, {data.dim(node.attributes["axis"].integer())}};
  if (is({Op::GatherND, Op::ScatterND}, 1) && node.inputs[1].type().has_rank() &&
      node.inputs[1].dim(-1).is_constant())
    return {Kind::Index, ir::sublist(data.shape(), 0, node.inputs[1].dim(-1).value())};
  if (is({Op::GRU, Op::LSTM, Op::RNN}, 4)) return {Kind::Length, {data.dim(0)}};
  if (is({Op::Div, Op::Mod}, 1)) return {Kind::Divisor};
  return {};
}

/// The names are those of Hugging Face's and Paddle's toolkits.
InputRole role_by_name(Value input, const ir::Values& inputs) {
  if (!input.type().has_rank()) return {};
  const auto has = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(
        words, [&](const char* word) { return input.name().find(word) != std::string::npos; });
  };
  const auto other = [&](int64_t least_rank) {
    return std::ranges::find_if(inputs, [&](Value x) {
      return x != input && x.type().has_rank() && x.rank() >= least_rank;
    });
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
        role = {found.kind, ir::concatenated(role.bounds, found.bounds)};
    }
  });
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].kind == Kind::Data) roles[i] = role_by_name(graph.inputs()[i], graph.inputs());
  }
  return roles;
}

}  // namespace graphferry::api
