// Paddle's quantization operators ignore the zero point. Paddle 3.3 drops them from a JSON graph,
// and Lite has no kernels for them. Where they can't serve, quantization is written as arithmetic.

#include "backends/paddle/rewrite/patterns.h"

namespace graphferry::backends::paddle {
namespace {

/// Reshapes a scale or a zero point so that it broadcasts against the first operand.
Value broadcast_along_axis(const Match& match, Value per_channel) {
  if (per_channel.rank() == 0) return per_channel;
  return unsqueeze_back(per_channel, match.input(0).rank() - match.axis());
}

/// Whether the node has constant float32 scales and int8 levels around 0, as Paddle's operators
/// need.
bool is_symmetric(const Node* node, Op op) {
  if (node == nullptr || node->op != op) return false;
  const Value levels = op == Op::QuantizeLinear ? node->outputs[0] : node->inputs[0];
  const Value scale = node->inputs[1];
  return levels.dtype() == DType::Int8 && scale.constant() && scale.dtype() == DType::Float32 &&
         std::ranges::min(scale.constant().to_floats()) > 1e-20 &&
         (node->inputs.size() < 3 || is_all(node->inputs[2], 0));
}

/// Whether the node quantizes an activation that is dequantized right away.
bool starts_pair(const Node* node, const UseDef& uses) {
  if (!is_symmetric(node, Op::QuantizeLinear)) return false;
  const Node* user = uses.only_user(node->outputs[0]);
  return node->inputs[0].dtype() == DType::Float32 && node->inputs[1].rank() == 0 &&
         is_symmetric(user, Op::DequantizeLinear) && user->inputs[1].rank() == 0;
}

bool ends_pair(const Node* node, const UseDef& uses) {
  return node != nullptr && node->op == Op::DequantizeLinear &&
         starts_pair(uses.producer(node->inputs[0]), uses);
}

/// Whether the node is written as Paddle's `quantize_linear` or `dequantize_linear`, from which the
/// predictor can make int8 layers. Weights are only if their layer's input is too, since the
/// predictor doesn't fold them.
bool has_own_operator(const Match& match) {
  const Node& node = match.node;
  const UseDef& uses = match.analysis<UseDef>();
  if (match.version != kPaddle2) return false;
  if (starts_pair(&node, uses) || ends_pair(&node, uses)) return true;
  const Node* layer = uses.only_user(node.outputs[0]);
  return is_symmetric(&node, Op::DequantizeLinear) && node.inputs[0].constant() &&
         layer != nullptr && (layer->op == Op::Conv || layer->op == Op::MatMul) &&
         layer->inputs[1] == node.outputs[0] &&
         node.inputs[0].rank() == (layer->op == Op::Conv ? 4 : 2) &&
         (node.inputs[1].rank() == 0 || match.axis() < 2) &&
         ends_pair(uses.producer(layer->inputs[0]), uses);
}

Values rewrite_quantize(const Match& match) {
  if (has_own_operator(match)) return {};
  const DType to = match.node.outputs[0].dtype();
  const auto real = [&](Value value) {
    return value.dtype() == DType::Float64 ? value : cast(value, DType::Float32);
  };
  Value levels = real(match.input(0)) / broadcast_along_axis(match, real(match.input(1)));
  // A float32 of this size has no fraction, so adding it rounds ties to even. That fails only far
  // outside the range of the levels.
  constexpr double kRounder = 0x1.8p23;
  levels =
      levels.dtype() == DType::Float32 ? levels + kRounder - kRounder : emit(Op::Round, {levels});
  if (const Value zero = match.input(2); zero && !is_all(zero, 0))
    levels = levels + broadcast_along_axis(match, cast(zero, levels.dtype()));
  return {cast(clip(levels, range_of(to).lowest, range_of(to).highest), to)};
}

/// The arithmetic starts with a DequantizeLinear with a scale of 1. That acts as a cast which
/// constant folding doesn't turn into float weights.
Values rewrite_dequantize(const Match& match) {
  const Value scale = match.input(1), zero = match.input(2);
  if (!zero && scale.rank() == 0 && is_all(scale, 1)) return {};
  if (has_own_operator(match)) return {};
  const DType real = scale.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  Value y = emit(Op::DequantizeLinear, {match.input(0), match.builder().scalar(real, 1)});
  if (zero && !is_all(zero, 0)) y = y - broadcast_along_axis(match, cast(zero, real));
  if (!is_all(scale, 1)) y = y * broadcast_along_axis(match, cast(scale, real));
  return {cast(y, scale.dtype())};
}

}  // namespace

PatternFamily quantization_patterns() {
  const common::Patterns rewrites = {
      {"dequantize-by-arithmetic", {Op::DequantizeLinear}, rewrite_dequantize},
      {"quantize-by-arithmetic", {Op::QuantizeLinear}, rewrite_quantize},
  };
  return {rewrites, {}};
}

}  // namespace graphferry::backends::paddle
