#include <unordered_map>

#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/lazy_tensor.h"
#include "passes/formula.h"
#include "passes/optimize/optimize.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

/// The nodes of a graph that is being built, by their results.
class Definitions {
 public:
  struct Definition {
    Op op;
    Values inputs;
    Attributes attributes;
  };

  Values build(Builder& builder, Op op, const Values& inputs, const Attributes& attributes = {}) {
    Values outputs = builder.emit(op, inputs, attributes);
    if (outputs[0].producer()) definitions_.insert({outputs[0].id(), {op, inputs, attributes}});
    return outputs;
  }
  Value build(Op op, const Values& inputs, const Attributes& attributes = {}) {
    return build(inputs[0].builder(), op, inputs, attributes)[0];
  }

  /// Returns the node that computes x, or null if there is none or it is not an `op`.
  const Definition* of(Value x, std::optional<Op> op = std::nullopt) const {
    const auto found = x ? definitions_.find(x.id()) : definitions_.end();
    return found == definitions_.end() || (op && found->second.op != op) ? nullptr : &found->second;
  }
  /// Returns an operand of the `op` that computes x, or else an absent value.
  Value operand(Value x, Op op, size_t index = 0) const {
    const Definition* found = of(x, op);
    return found != nullptr && index < found->inputs.size() ? found->inputs[index] : Value();
  }

 private:
  std::unordered_map<size_t, Definition> definitions_;
};

/// Rebuilds a graph. `replace` returns a node's new result, or an absent value to keep the node.
template <typename Rewriter>
Graph rebuild(const Graph& graph, const Folding& folding, Rewriter rewriter) {
  return rewrite(
      graph, folding,
      [&](const Node& node, const Values& inputs, const Inliner& inliner) -> std::optional<Values> {
        if (!node.regions.empty()) return std::nullopt;
        if (const Value result = rewriter.replace(node, inputs)) return Values{result};
        return rewriter.nodes.build(inliner.builder, node.op, inputs, node.attributes);
      });
}

struct Simplifier {
  Value replace(const Node& node, const Values& inputs) {
    if (node.op == Op::QuantizeLinear) return quantized(node, inputs);
    return contains(std::array{Op::Conv, Op::ConvTranspose, Op::MatMul}, node.op)
               ? with_true_step(node, inputs)
               : Value();
  }

  /// If x is some y rounded to a multiple of `step`, as Paddle's fake quantization does it, returns
  /// y with any clipping kept.
  Value unrounded(Value x, double step) {
    const auto factor_of = [&](Value product, double factor) {
      const std::optional<double> number = number_in(nodes.operand(product, Op::Mul, 1));
      return number && is_near(*number / factor, 1) ? nodes.operand(product, Op::Mul) : Value();
    };
    const Value levels = factor_of(x, step);
    if (const Value scaled = nodes.operand(nodes.operand(levels, Op::Mul), Op::Sign)) {
      const Value shifted = nodes.operand(nodes.operand(levels, Op::Mul, 1), Op::Floor);
      const bool rounds = nodes.operand(nodes.operand(shifted, Op::Add), Op::Abs) == scaled &&
                          is_near(number_in(nodes.operand(shifted, Op::Add, 1)).value_or(0), 0.5);
      return rounds ? factor_of(scaled, 1 / step) : Value();
    }
    const Value y = factor_of(nodes.operand(nodes.operand(levels, Op::Clip), Op::Round), 1 / step);
    const std::optional<double> low = number_in(nodes.operand(levels, Op::Clip, 1)),
                                high = number_in(nodes.operand(levels, Op::Clip, 2));
    return y && low && high ? nodes.build(Op::Clip, {y, scalar_like(y, *low * step),
                                                     scalar_like(y, *high * step)})
                            : Value();
  }

  double lower_bound(Value x) const {
    for (const Definitions::Definition* node = nodes.of(x); node != nullptr;
         node = nodes.of(node->inputs.at(0))) {
      if (contains(std::array{Op::HardSigmoid, Op::Relu, Op::Sigmoid, Op::Softmax}, node->op))
        return 0;
      if (node->op == Op::HardSwish) return -0.375;
      if (node->op == Op::Clip)
        return node->inputs.size() > 1 ? number_in(node->inputs[1]).value_or(-HUGE_VAL) : -HUGE_VAL;
      if (!has_trait(node->op, Trait::Reshapes) &&
          !contains(std::array{Op::GlobalAveragePool, Op::MaxPool, Op::Transpose}, node->op))
        break;
    }
    return -HUGE_VAL;
  }

  Value quantized(const Node& node, Values inputs) {
    const std::optional<double> step = number_in(inputs[1]);
    if (!step || inputs.size() < 3 || inputs[2].dtype() != DType::Int8 || number_in(inputs[2]) != 0)
      return {};
    const Value x = unrounded(inputs[0], *step);
    if (!x) return {};
    // The saturation of int8 replaces the Clip, unless the data can reach the level -128.
    const Value unclipped = nodes.operand(x, Op::Clip);
    const bool saturates =
        unclipped && number_in(nodes.operand(x, Op::Clip, 2)) > *step * (INT8_MAX - 0.5) &&
        number_in(nodes.operand(x, Op::Clip, 1)).value_or(HUGE_VAL) <= lower_bound(unclipped);
    inputs[0] = saturates ? unclipped : x;
    return nodes.build(node.op, inputs, node.attributes);
  }

  /// Old Paddle models multiply bare levels, and scale the product. This moves the step of the
  /// activations back to their DequantizeLinear.
  Value with_true_step(const Node& node, Values inputs) {
    const Definitions::Definition* x = nodes.of(inputs[0], Op::DequantizeLinear);
    const Definitions::Definition* weights = nodes.of(inputs[1], Op::DequantizeLinear);
    if (x == nullptr || weights == nullptr) return {};
    const std::optional<double> used = number_in(x->inputs[1]),
                                step =
                                    number_in(nodes.operand(x->inputs[0], Op::QuantizeLinear, 1));
    if (!used || !step || used == step) return {};
    const auto with_step = [&](Definitions::Definition dequantize, Value new_step) {
      dequantize.inputs[1] = new_step;
      return nodes.build(dequantize.op, dequantize.inputs, dequantize.attributes);
    };
    inputs[1] = with_step(*weights, weights->inputs[1] * (*used / *step));
    inputs[0] = with_step(*x, nodes.operand(x->inputs[0], Op::QuantizeLinear, 1));
    return nodes.build(node.op, inputs, node.attributes);
  }

  Definitions nodes;
};

struct Restorer {
  Value replace(const Node& node, Values inputs) const {
    if (node.op != Op::DequantizeLinear || size_of(inputs[0].dtype()) != 1) return {};
    inputs.resize(3);
    if (!inputs[2]) inputs[2] = expand(scalar_like(inputs[0], 0), {shape_of(inputs[1])});
    const Definitions::Definition* quantize = nodes.of(inputs[0], Op::QuantizeLinear);
    const bool is_pair = quantize != nullptr && quantize->inputs.size() == 3 &&
                         number_in(quantize->inputs[2]) && number_in(quantize->inputs[1]);
    if (!inputs[2].constant() || !(is_pair || inputs[0].constant())) return {};

    // onnxruntime's kernels for signed weights are the faster ones.
    const Tensor& weights = inputs[0].constant();
    if (levels == Levels::Unsigned && weights && weights.dtype() == DType::Int8 &&
        weights.rank() > 1 && !can_saturate(weights, uses.only_user(node.outputs[0])))
      return {};

    const DType from = inputs[0].dtype(),
                to = levels == Levels::Unsigned ? DType::UInt8 : DType::Int8;
    const auto shifted = [&](Value x) {
      return cast(cast(x, DType::Int32) + (range_of(to).lowest - range_of(from).lowest), to);
    };
    const auto is_zero = [&](Value zero) {
      return all_equal(shifted(zero).constant().to_ints(), 0);
    };
    const auto is_symmetric = [&] {
      return is_zero(inputs[2]) && (!is_pair || is_zero(quantize->inputs[2]));
    };
    if (levels == Levels::Floats || (levels == Levels::Symmetric && !is_symmetric())) {
      if (is_pair) inputs[0] = levels_in_floats(quantize->inputs, from);
      return in_floats(inputs, node.attributes["axis"].integer());
    }
    inputs[0] = is_pair ? quantize_next_to_layer(quantize->inputs[0], quantize->inputs[1],
                                                 shifted(quantize->inputs[2]))
                        : shifted(inputs[0]);
    inputs[2] = shifted(inputs[2]);
    return emit(node.op, inputs, node.attributes);
  }

  static Value levels_in_floats(const Values& operands, DType dtype) {
    const Value x = operands[0];
    return clip(emit(Op::Round, {x / reshape(operands[1], {})}) + number_in(operands[2]).value(),
                range_of(dtype).lowest, range_of(dtype).highest);
  }

  static Value in_floats(const Values& operands, int64_t axis) {
    const Value x = cast(operands[0], operands[1].dtype());
    const auto spread = [&](Value parameter) {
      return number_in(parameter)
                 ? reshape(parameter, {})
                 : unsqueeze_back(parameter, x.rank() - normalize_axis(axis, x.rank()));
    };
    const bool is_centred = all_equal(operands[2].constant().to_ints(), 0);
    return (is_centred ? x : x - spread(cast(operands[2], x.dtype()))) * spread(operands[1]);
  }

  /// Quantizes x. For unsigned levels, a Relu or a Clip before that is applied to the integers
  /// instead, so that the layer before it has a QuantizeLinear to fuse with.
  Value quantize_next_to_layer(Value x, Value step, Value zero) const {
    const auto quantize = [&](Value real) { return emit(Op::QuantizeLinear, {real, step, zero}); };
    double low = -HUGE_VAL, high = HUGE_VAL;
    Value source = x;
    if (number_in(nodes.operand(source, Op::Clip, 1)) &&
        number_in(nodes.operand(source, Op::Clip, 2))) {
      low = *number_in(nodes.operand(source, Op::Clip, 1));
      high = *number_in(nodes.operand(source, Op::Clip, 2));
      source = nodes.operand(source, Op::Clip);
    }
    if (const Value rectified = nodes.operand(source, Op::Relu)) {
      low = std::max(low, 0.0);
      source = rectified;
    }
    if (levels != Levels::Unsigned || source == x || source.producer() != Op::Conv ||
        !(number_in(step) > 0))
      return quantize(x);
    return clip(quantize(source), quantize(scalar_like(x, low)), quantize(scalar_like(x, high)));
  }

  Levels levels;
  UseDef uses;
  Definitions nodes = {};
};

struct Unsigner {
  Value replace(const Node& node, Values inputs) const {
    if (node.op != Op::DequantizeLinear) return {};
    if (has_activations &&
        can_saturate(node.inputs[0].constant(), uses.only_user(node.outputs[0]))) {
      inputs.resize(3);
      if (!inputs[2]) inputs[2] = expand(scalar_like(inputs[0], 0), {shape_of(inputs[1])});
      return emit(node.op, {shifted(inputs[0]), inputs[1], shifted(inputs[2])}, node.attributes);
    }
    if (inputs.size() < 3 || !has_zero_point(inputs)) return {};
    inputs[0] = recomputed(inputs[0]);
    inputs[2] = shifted(inputs[2]);
    return inputs[0] ? emit(node.op, inputs, node.attributes) : Value();
  }

  static bool has_zero_point(const Values& operands) {
    return operands[2].dtype() == DType::Int8 && number_in(operands[2]).value_or(0) != 0;
  }

  static Value shifted(Value levels) {
    return cast(cast(levels, DType::Int32) + 128, DType::UInt8);
  }

  /// Returns x as uint8, if it is a rearranged result of QuantizeLinear, or else an absent value.
  Value recomputed(Value x) const {
    constexpr size_t kMaxRearrangements = 4;
    std::vector<const Definitions::Definition*> chain = {nodes.of(x)};
    while (chain.back() != nullptr && chain.size() <= kMaxRearrangements &&
           (chain.back()->op == Op::Transpose || has_trait(chain.back()->op, Trait::Reshapes)))
      chain.push_back(nodes.of(chain.back()->inputs[0]));
    const Definitions::Definition* quantize = chain.back();
    if (quantize == nullptr || quantize->op != Op::QuantizeLinear) return {};
    const Values& from = quantize->inputs;
    Value y = emit(quantize->op, {from[0], from[1], shifted(from[2])}, quantize->attributes);
    for (auto node = chain.rbegin() + 1; node != chain.rend(); ++node)
      y = emit((*node)->op, concatenated({y}, sublist((*node)->inputs, 1)), (*node)->attributes);
    return y;
  }

  UseDef uses;
  /// Whether the model quantizes any tensor that it computes.
  bool has_activations;
  Definitions nodes = {};
};

struct ResidualRounder {
  Value replace(const Node& node, const Values& inputs) const {
    if (node.op != Op::Add) return {};
    const Values operands = map(inputs, [&](Value x) { return rounded_again(x); });
    return operands == inputs ? Value() : emit(node.op, operands);
  }

  Value rounded_again(Value x) const {
    const Definitions::Definition* dequantize = nodes.of(x, Op::DequantizeLinear);
    if (dequantize == nullptr || dequantize->inputs.size() < 3 || dequantize->inputs[1].rank() > 0)
      return x;
    Value real = nodes.operand(dequantize->inputs[0], Op::QuantizeLinear);
    for (Op activation : {Op::Clip, Op::Relu}) {
      if (const Value before = nodes.operand(real, activation)) real = before;
    }
    if (nodes.of(real, Op::Conv) == nullptr) return x;
    const Value scale = dequantize->inputs[1], zero = dequantize->inputs[2];
    return emit(Op::DequantizeLinear, {emit(Op::QuantizeLinear, {x, scale, zero}), scale, zero});
  }

  Definitions nodes = {};
};

}  // namespace

bool can_saturate(const Tensor& weights, const Node* layer) {
  if (!weights || weights.dtype() != DType::Int8 || weights.rank() < 2) return false;
  const bool convolves =
      layer != nullptr && (layer->op == Op::Conv || layer->op == Op::QLinearConv);
  if (convolves && weights.dim(1) == 1 && weights.dim(0) > 1 &&
      layer->attributes["group"].integer() == weights.dim(0))
    return false;
  return !all_chunks(weights, [](const Tensor& chunk) {
    return std::ranges::all_of(chunk.elements<int8_t>(),
                               [](int8_t level) { return std::abs(level) <= 64; });
  });
}

Graph round_residuals_twice(const Graph& graph, const Folding& folding) {
  return rebuild(graph, folding, ResidualRounder());
}

Graph make_layers_unsigned(const Graph& graph, const Folding& folding) {
  Graph shifted =
      rebuild(graph, folding, Unsigner{UseDef(graph), count_nodes(graph, Op::QuantizeLinear) > 0});
  eliminate_common_nodes(shifted);
  return shifted;
}

Graph simplify_quantization(const Graph& graph, const Folding& folding) {
  Graph plain = fuse_quantized_linear(rebuild(graph, folding, Simplifier()), folding);
  eliminate_common_nodes(plain);
  return plain;
}

Graph store_levels_as(Levels levels, const Graph& graph, const Folding& folding) {
  return rebuild(graph, folding, Restorer{levels, UseDef(graph)});
}

}  // namespace graphferry::passes
