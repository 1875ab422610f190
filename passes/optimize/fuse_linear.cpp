#include <cfloat>
#include <cmath>
#include <unordered_map>

#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

using OriginPointer = std::shared_ptr<const Origin>;

/// A scale is not fused if the bias would exceed this. Rescaling rounds a layer's weights again, by
/// about 1e-7. A huge bias nearly cancels the layer's sums, which would leave that error in a much
/// smaller result.
constexpr double kMaxScaledBias = 1024;

OriginPointer merged(const OriginPointer& first, const OriginPointer& second) {
  if (!first || !second || first == second) return first ? first : second;
  return std::make_shared<const Origin>(Origin{first->op + " + " + second->op, first->location});
}

/// Whether the value is a constant with no element beyond `limit`, and no NaN.
bool is_within(double limit, Value x) {
  return x.constant() && std::ranges::all_of(x.constant().to_floats(),
                                             [&](double each) { return std::abs(each) <= limit; });
}

/// x * scale + shift, where each is a constant vector over the channels, a scalar, or absent.
struct Affine {
  Value x, scale, shift;
};

/// A convolution or a matmul with constant weights.
struct Layer {
  int64_t channel_axis() const { return op == Op::MatMul ? -1 : 1; }

  int64_t output_axis() const { return op == Op::Conv ? 0 : 1; }

  Value channels() const {
    if (op == Op::ConvTranspose) return dim_size(weights, 1) * attributes["group"].integer();
    return dim_size(weights, output_axis());
  }

  void apply(const Affine& after) {
    if (after.scale) {
      Value factors = expand(after.scale, {channels()});
      if (bias) bias = bias * factors;
      if (steps) {
        // Steps must be positive, so the signs go into the integers.
        const Value signs =
            unsqueeze_back(emit(Op::Sign, {factors}), weights.rank() - output_axis());
        weights = cast(cast(weights, DType::Float32) * signs, DType::Int8);
        steps = steps * where(equal(factors, 0), 1, abs(factors));
      } else if (op == Op::ConvTranspose) {
        // The weights are [inputs, outputs of the input's group, ...].
        const int64_t groups = attributes["group"].integer();
        const Value grouped =
            reshape(weights, {groups, -1, dim_size(weights, 1), num_elements(weights, 2)});
        weights = reshape(grouped * reshape(factors, {groups, 1, -1, 1}), {shape_of(weights)});
      } else {
        weights = weights * (op == Op::MatMul ? factors : unsqueeze_back(factors, weights.rank()));
      }
    }
    if (after.shift) bias = bias ? bias + after.shift : expand(after.shift, {channels()});
  }

  Value build() const {
    x.builder().set_origin(origin);
    Value real = weights;
    if (steps) {
      const Value zeros = expand(scalar_like(weights, 0), {shape_of(steps)});
      real = emit(Op::DequantizeLinear, {weights, steps, zeros},
                  {{"axis", steps.rank() == 0 ? 1 : output_axis()}});
    }
    if (op != Op::MatMul) return emit(op, {x, real, bias}, attributes);
    return bias ? matmul(x, real) + bias : matmul(x, real);
  }

  Op op;
  Value x, weights, bias;
  Attributes attributes;
  OriginPointer origin;
  /// Whether the weights may be rescaled. Changing shared weights would duplicate them.
  bool owns_weights;
  /// If this is present, the weights are int8, with one quantization step or one for each channel.
  Value steps = {};
};

/// Returns the constant as a vector, if it varies only along `axis` of `x` and doesn't enlarge `x`.
Value along_channels(Value constant, Value x, int64_t axis) {
  if (!constant.constant() || !x.type().has_rank() || constant.rank() > x.rank() || x.rank() == 0)
    return {};
  if (number_in(constant)) return reshape(constant, {});
  const int64_t from_end = normalize_axis(axis, x.rank()) - x.rank();
  const bool fits = -from_end <= constant.rank() && constant.dim(from_end) == x.dim(from_end) &&
                    element_count(constant.shape()) == x.dim(from_end);
  return fits ? flatten(constant) : Value();
}

/// Returns the node as an affine function of its operand `index`, if it is one.
std::optional<Affine> as_affine(const Node& node, const Values& in, size_t index, int64_t axis) {
  const Value x = in[index];
  std::optional<Affine> affine;
  if (node.op == Op::BatchNormalization && index == 0 && normalize_axis(axis, x.rank()) == 1 &&
      std::ranges::all_of(sublist(in, 1), [](Value part) { return bool(part.constant()); })) {
    const Value scale = in[1] / sqrt(in[4] + node.attributes["epsilon"].real());
    affine = {x, scale, in[2] - in[3] * scale};
  } else if (in.size() == 2 && contains(std::array{Op::Add, Op::Sub, Op::Mul, Op::Div}, node.op)) {
    const Value other = along_channels(in[1 - index], x, axis);
    if (!other) return std::nullopt;
    if (node.op == Op::Add) affine = {x, {}, other};
    if (node.op == Op::Mul) affine = {x, other, {}};
    if (node.op == Op::Sub && index == 0) affine = {x, {}, -other};
    if (node.op == Op::Div && index == 0) affine = {x, 1 / other, {}};
  }
  const bool is_finite = affine && (!affine->scale || is_within(FLT_MAX, affine->scale));
  return is_finite ? affine : std::nullopt;
}

class Fuser {
 public:
  Fuser(const Graph& graph, int64_t max_weights, bool takes_int8)
      : uses_(graph), max_weights_(max_weights), takes_int8_(takes_int8) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    const DType dtype = node.outputs.empty() ? DType::Bool : node.outputs[0].dtype();
    if (!node.regions.empty() || (dtype != DType::Float32 && dtype != DType::Float64))
      return std::nullopt;
    if (takes_int8_ && node.op == Op::DequantizeLinear && inputs[0].constant()) {
      const Value y = emit(node.op, inputs, node.attributes);
      dequantized_.emplace(y.id(), inputs);
      return Values{y};
    }
    if (std::optional<Layer> layer = as_layer(node, inputs)) {
      if (node.op == Op::Conv && !layer->steps) fuse_producers(*layer);
      return finish(node, *layer);
    }
    for (size_t i = 0; i < std::min<size_t>(inputs.size(), 2); ++i) {
      const auto found = inputs[i] ? layers_.find(inputs[i].id()) : layers_.end();
      if (found == layers_.end() || !inputs[i].type().has_rank() || inputs[i].rank() == 0) continue;
      Layer layer = found->second;
      const std::optional<Affine> after = as_affine(node, inputs, i, layer.channel_axis());
      if (!after || (after->scale && !layer.owns_weights)) continue;
      layer.apply(*after);
      if (after->scale && layer.bias && !is_within(kMaxScaledBias, layer.bias)) continue;
      layer.origin = merged(layer.origin, node.origin);
      return finish(node, layer);
    }
    return record_fusable_producer(node, inputs);
  }

 private:
  std::optional<Layer> as_layer(const Node& node, const Values& in) const {
    if (node.op != Op::Conv && node.op != Op::ConvTranspose && node.op != Op::MatMul)
      return std::nullopt;
    const Value bias = in.size() > 2 ? in[2] : Value();
    if (in[0].constant() || (bias && !bias.constant()) ||
        (node.op == Op::MatMul && in[1].type().has_rank() && in[1].rank() != 2))
      return std::nullopt;
    if (!in[1].constant()) return as_int8_layer(node, in, bias);
    const bool owns_weights =
        uses_.has_one_use(node.inputs[1]) && 2 * in[1].constant().size() <= max_weights_;
    return Layer{node.op, in[0], in[1], bias, node.attributes, node.origin, owns_weights};
  }

  std::optional<Layer> as_int8_layer(const Node& node, const Values& in, Value bias) const {
    const auto found = dequantized_.find(in[1].id());
    if (found == dequantized_.end()) return std::nullopt;
    const Values& parts = found->second;
    const auto is_zero = [](Value zero) {
      return zero.constant() && all_equal(zero.constant().to_ints(), 0);
    };
    if (parts[0].dtype() != DType::Int8 || !parts[1].constant() ||
        parts[1].dtype() != DType::Float32 || (parts.size() > 2 && !is_zero(parts[2])))
      return std::nullopt;
    Layer layer = {node.op,         in[0],
                   parts[0],        bias,
                   node.attributes, node.origin,
                   false,           number_in(parts[1]) ? reshape(parts[1], {}) : parts[1]};
    const int64_t axis = uses_.producer(node.inputs[1])->attributes["axis"].integer();
    if (layer.steps.rank() > 0 && normalize_axis(axis, parts[0].rank()) != layer.output_axis())
      return std::nullopt;
    // The level -128 can't change its sign.
    layer.owns_weights =
        uses_.has_one_use(node.inputs[1]) && 2 * parts[0].constant().size() <= max_weights_ &&
        (node.op != Op::ConvTranspose || node.attributes["group"].integer() == 1) &&
        !contains(parts[0].constant().bytes(), '\x80');
    return layer;
  }

  Values finish(const Node& node, const Layer& layer) {
    const Value y = layer.build();
    if (uses_.has_one_use(node.outputs[0])) layers_.emplace(y.id(), layer);
    return {y};
  }

  /// Records zero padding, or a scalar scale or shift, that a later convolution may absorb.
  std::optional<Values> record_fusable_producer(const Node& node, const Values& inputs) {
    if (inputs.size() < 2 || node.outputs.size() != 1 || !uses_.has_one_use(node.outputs[0]))
      return std::nullopt;
    if (node.op == Op::Pad) {
      const bool is_zeros = node.attributes["mode"].text() == "constant" &&
                            (inputs.size() < 3 || number_in(inputs[2]) == 0);
      if (!is_zeros || !inputs[1].constant()) return std::nullopt;
      const Value y = emit(node.op, inputs, node.attributes);
      padded_.emplace(y.id(), std::pair(inputs[0], inputs[1].constant().to_ints()));
      return Values{y};
    }
    if (inputs.size() != 2 || !inputs[0] || !inputs[1]) return std::nullopt;
    const size_t index = number_in(inputs[0]) ? 1 : 0;
    const std::optional<Affine> affine =
        number_in(inputs[1 - index]) ? as_affine(node, inputs, index, 0) : std::nullopt;
    if (!affine || inputs[index].constant() || (affine->shift && !is_harmless_shift(*affine)))
      return std::nullopt;
    const Value y = emit(node.op, inputs);
    affine_.emplace(y.id(), *affine);
    return Values{y};
  }

  /// Whether this shifts a scaled HardSwish by little, as PP-LCNet's blocks do. Any other shift may
  /// be large compared with the data's spread, and would lose digits if it came after the layer.
  bool is_harmless_shift(const Affine& shifted) const {
    constexpr double kMaxShift = 16;
    const auto scaled = affine_.find(shifted.x.id());
    return scaled != affine_.end() && scaled->second.scale &&
           scaled->second.x.producer() == Op::HardSwish &&
           is_within(kMaxShift, shifted.shift / scaled->second.scale);
  }

  void fuse_producers(Layer& conv) const {
    if (conv.attributes["auto_pad"].text() != "NOTSET") return;
    Ints pads = conv.attributes["pads"].ints();
    const int64_t rank = conv.x.rank(), spatial = rank - 2;
    pads.resize(2 * spatial);
    if (const auto found = padded_.find(conv.x.id()); found != padded_.end()) {
      const auto& [image, more] = found->second;
      if (std::ranges::min(more) < 0 ||
          !all_equal({more[0], more[1], more[rank], more[rank + 1]}, 0))
        return;
      for (int64_t i = 0; i < 2 * spatial; ++i) pads[i] += more[i + (i < spatial ? 2 : 4)];
      conv.attributes.set("pads", pads);
      conv.x = image;
    }
    for (auto found = affine_.find(conv.x.id()); found != affine_.end() && conv.owns_weights;
         found = affine_.find(conv.x.id())) {
      const auto& [x, scale, shift] = found->second;
      if (shift && !all_equal(pads, 0)) return;  // The padding is not shifted.
      if (shift) conv.apply({{}, {}, sum(conv.weights, iota(1, rank)) * shift});
      if (scale) conv.weights = conv.weights * scale;
      conv.x = x;
    }
  }

  UseDef uses_;
  int64_t max_weights_;
  bool takes_int8_;
  /// The operands of each DequantizeLinear of a constant, by its result in the new graph.
  std::unordered_map<size_t, Values> dequantized_;
  /// These are keyed by the result in the new graph, and hold only results with a single use.
  std::unordered_map<size_t, Layer> layers_;
  std::unordered_map<size_t, Affine> affine_;
  std::unordered_map<size_t, std::pair<Value, Ints>> padded_;
};

}  // namespace

Graph fuse_linear(const Graph& graph, const Folding& folding, Use use) {
  Fuser fuser(graph, folding.limit, false);
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    const bool stays = node.op == Op::BatchNormalization && use == Use::Training;
    return stays ? std::nullopt : fuser.replace(node, inputs);
  });
}

Graph fuse_quantized_linear(const Graph& graph, const Folding& folding) {
  Fuser fuser(graph, folding.limit, true);
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return fuser.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
