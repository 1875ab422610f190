// The forms of a quantized model. See passes/precision/precision.h.

#include <unordered_map>
#include <unordered_set>

#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/traits.h"
#include "passes/precision/precision.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.

template <passes::Levels kLevels>
Graph store_levels(const Graph& graph, const Folding& folding) {
  return passes::store_levels_as(kLevels, graph, folding);
}

/// Rewrites the convolutions of quantized tensors whose result the model doesn't quantize.
/// onnxruntime would dequantize their weights in every run, and then use its slowest float kernel.
/// Its ConvInteger is slower still.
class FloatResults {
 public:
  explicit FloatResults(const Graph& graph) : uses_(graph) {}

  std::optional<Values> operator()(const Node& node, const Values& inputs) {
    if (node.op == Op::DequantizeLinear) {
      const Value y = emit(node.op, inputs, node.attributes);
      if (inputs.size() == 3) quantized_.insert({y.id(), inputs});
      return Values{y};
    }
    if (node.op != Op::Conv || !has_float_result(node)) return std::nullopt;
    const auto x = quantized_.find(inputs[0].id()), filter = quantized_.find(inputs[1].id());
    if (x == quantized_.end() || filter == quantized_.end() || x->second[1].rank() > 0 ||
        x->second[0].dtype() != DType::UInt8 || !has_filter_of_its_own(node))
      return std::nullopt;
    const Value bias = inputs.size() > 2 ? inputs[2] : Value();
    const Values& parts = filter->second;
    if (is_pointwise(node)) return Values{as_matmul(x->second, parts, bias)};
    // Small filters cost the file little as floats.
    constexpr int64_t kSmallFilter = 4096;
    if (parts[0].dim(1) != 1 && parts[0].constant().size() > kSmallFilter) return std::nullopt;
    return Values{emit(node.op, {inputs[0], dequantized(parts), bias}, node.attributes)};
  }

 private:
  bool has_float_result(const Node& conv) const {
    const Node* user = uses_.only_user(conv.outputs[0]);
    return conv.outputs[0].dtype() == DType::Float32 &&
           (user == nullptr || user->op != Op::QuantizeLinear);
  }

  /// Whether the filter is constant, has no other user, and has at most one scale for each result.
  bool has_filter_of_its_own(const Node& conv) const {
    const Node* source = uses_.producer(conv.inputs[1]);
    return source != nullptr && source->op == Op::DequantizeLinear &&
           uses_.has_one_use(conv.inputs[1]) && size_of(source->inputs[0].dtype()) == 1 &&
           std::ranges::all_of(source->inputs, [](Value x) { return bool(x.constant()); }) &&
           (source->inputs[1].rank() == 0 || source->attributes["axis"].integer() == 0);
  }

  static bool is_pointwise(const Node& conv) {
    return element_count(sublist(conv.inputs[1].shape(), 2)) == 1 &&
           conv.attributes["group"].integer() == 1 &&
           all_equal(conv.attributes["strides"].ints(), 1) &&
           all_equal(conv.attributes["pads"].ints(), 0);
  }

  /// onnxruntime runs a MatMul of two dequantized tensors in integers, whatever follows it.
  static Value as_matmul(const Values& x, const Values& filter, Value bias) {
    const Value rows = emit(Op::DequantizeLinear, {move_axis(x[0], 1, -1), x[1], x[2]});
    const Value matrix = transpose(flatten(filter[0], 1), {1, 0});
    const Value y = matmul(rows, emit(Op::DequantizeLinear, {matrix, filter[1], filter[2]}));
    return move_axis(bias ? y + bias : y, -1, 1);
  }

  static Value dequantized(const Values& filter) {
    const auto spread = [&](Value x) {
      return unsqueeze_back(cast(x, DType::Float32), filter[0].rank());
    };
    return (cast(filter[0], DType::Float32) - spread(filter[2])) * spread(filter[1]);
  }

  UseDef uses_;
  /// The operands of each DequantizeLinear, by its result in the new graph.
  std::unordered_map<size_t, Values> quantized_;
};

Graph rewrite_float_results(const Graph& graph, const Folding& folding) {
  return passes::rewrite(graph, folding, passes::Rule(FloatResults(graph)));
}

/// Returns x, in a form that OpenVINO neither folds into a QuantizeLinear nor takes as quantized.
Value opaque_to_openvino(Value x) { return maximum(x, -HUGE_VAL); }

/// Keeps OpenVINO from folding a bias into a QuantizeLinear whose result is rearranged and then
/// concatenated, as a vision transformer's patches are. It would add the first channel's bias to
/// all.
Graph quantize_apart_from_bias(const Graph& graph, const Folding& folding) {
  const UseDef uses(graph);
  const auto rearranges = [](const Node* node) {
    return node != nullptr && (node->op == Op::Transpose || has_trait(node->op, Trait::Reshapes));
  };
  std::unordered_set<const Node*> joined;
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op != Op::Concat) return;
    for (Value part : node.inputs) {
      const Node* source = uses.producer(part);
      if (!rearranges(source)) continue;
      while (rearranges(source)) source = uses.producer(source->inputs[0]);
      if (source != nullptr && source->op == Op::DequantizeLinear)
        joined.insert(uses.producer(source->inputs[0]));
    }
  });
  const auto replace = [&](const Node& node, Values inputs) -> std::optional<Values> {
    if (node.op != Op::QuantizeLinear || !joined.contains(&node)) return std::nullopt;
    inputs[0] = opaque_to_openvino(inputs[0]);
    return Values{emit(node.op, inputs, node.attributes)};
  };
  return passes::rewrite(graph, folding, passes::Rule(replace));
}

/// Keeps OpenVINO's int8 kernels from saturating on processors without VNNI. It has none for
/// unsigned weights, so a layer becomes the sum of two whose weights have 7 bits each.
Graph split_saturating_layers(const Graph& graph, const Folding& folding) {
  const UseDef uses(graph);
  std::unordered_map<size_t, std::pair<Values, Attributes>> dequantized;
  const auto replace = [&](const Node& node, Values inputs) -> std::optional<Values> {
    if (node.op == Op::DequantizeLinear && inputs[0].constant()) {
      dequantized.insert({node.outputs[0].id(), {inputs, node.attributes}});
      return std::nullopt;
    }
    if (!contains(std::array{Op::Conv, Op::ConvTranspose, Op::Gemm, Op::MatMul}, node.op) ||
        uses.producer(node.inputs[1]) == nullptr || !is_float(inputs[1].dtype()))
      return std::nullopt;
    const auto found = dequantized.find(node.inputs[1].id());
    if (found == dequantized.end()) {
      inputs[1] = opaque_to_openvino(inputs[1]);  // Products of two activations stay in floats.
      return Values{emit(node.op, inputs, node.attributes)};
    }
    const Values& operands = found->second.first;
    if (!passes::can_saturate(operands[0].constant(), &node)) return std::nullopt;
    const Value levels = cast(operands[0], DType::Int32), half = levels / 2;
    const auto layer = [&](Value part, const Values& parameters, const Values& bias) {
      const Value weights =
          emit(Op::DequantizeLinear, concatenated({cast(part, DType::Int8)}, parameters),
               found->second.second);
      return emit(node.op, concatenated({inputs[0], weights}, bias), node.attributes);
    };
    return Values{layer(half, {operands[1]}, {}) +
                  layer(levels - half, sublist(operands, 1), sublist(inputs, 2))};
  };
  return passes::rewrite(graph, folding, passes::Rule(replace));
}

}  // namespace

Rewrites int8_rewrites() {
  using enum passes::Levels;
  constexpr Op kDequantize = Op::DequantizeLinear;
  return {.before_legalizing = {{"plain-quantization", kDequantize, passes::simplify_quantization},
                                {"quantization-in-floats", kDequantize, store_levels<Floats>},
                                {"symmetric-quantization", kDequantize, store_levels<Symmetric>},
                                {"unsigned-quantization", kDequantize, store_levels<Unsigned>}},
          .after_legalizing = {
              {"convolutions-with-float-results", kDequantize, rewrite_float_results},
              {"quantize-apart-from-bias", Op::QuantizeLinear, quantize_apart_from_bias},
              {"weights-of-seven-bits", Op::QuantizeLinear, split_saturating_layers}}};
}

}  // namespace graphferry::backends::onnx
