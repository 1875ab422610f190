#include <cmath>
#include <unordered_map>

#include "ir/build/math.h"
#include "ir/lazy_tensor.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

constexpr double kLargestHalf = 65504;
constexpr double kSmallestNormalHalf = 0x1p-14;

/// Where these round, the error stays small. Sums, powers, roundings and coordinates aren't here.
bool suits_half(Op op) {
  using enum Op;
  static constexpr std::array kOps = {Abs,
                                      AdaptivePool,
                                      Add,
                                      AveragePool,
                                      BatchNormalization,
                                      Clip,
                                      Conv,
                                      ConvTranspose,
                                      Div,
                                      Elu,
                                      Erf,
                                      Gelu,
                                      GlobalAveragePool,
                                      GlobalMaxPool,
                                      GRU,
                                      HardSigmoid,
                                      HardSwish,
                                      InstanceNormalization,
                                      LayerNormalization,
                                      LeakyRelu,
                                      LogSoftmax,
                                      LRN,
                                      LSTM,
                                      MatMul,
                                      Max,
                                      MaxPool,
                                      Min,
                                      Mul,
                                      Neg,
                                      PRelu,
                                      ReduceMax,
                                      ReduceMean,
                                      ReduceMin,
                                      Relu,
                                      RNN,
                                      Selu,
                                      Sigmoid,
                                      Softmax,
                                      Softplus,
                                      Softsign,
                                      Sub,
                                      Tanh};
  return contains(kOps, op);
}

/// These take whichever precision their data has.
bool only_moves(Op op) {
  using enum Op;
  static constexpr std::array kOps = {
      Concat, Expand, Gather, GatherElements, GatherND, Interpolate, Pad,       Reshape, Resize,
      Shape,  Slice,  Split,  Squeeze,        Tile,     Transpose,   Unsqueeze, Where};
  return contains(kOps, op);
}

/// The operators that a network's weights and time are in.
bool starts_half(Op op) {
  using enum Op;
  return contains(std::array{Conv, ConvTranspose, Gather, GRU, LSTM, MatMul, RNN}, op);
}

bool fits_half(const Tensor& constant) {
  float largest = 0;
  for_each_chunk(constant, [&](const Tensor& chunk) {
    const Tensor aligned = chunk.aligned();
    for (float x : aligned.elements<float>()) {
      if (std::abs(x) > largest && !std::isinf(x)) largest = std::abs(x);
    }
  });
  return largest <= kLargestHalf && (largest == 0 || largest >= kSmallestNormalHalf);
}

/// Half precision spreads from the layers with weights to what follows them. So boxes, counts and
/// other arithmetic on a model's settings stay exact.
class Fp16Converter {
 public:
  explicit Fp16Converter(const std::function<bool(Value)>& is_large) : is_large_(is_large) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    const auto is_data = [&](size_t i) {
      const bool is_scale = i > 0 && (node.op == Op::Resize || node.op == Op::Interpolate);
      return inputs[i] && inputs[i].dtype() == DType::Float32 && !is_scale;
    };
    const bool is_square = node.op == Op::Mul && inputs[0] == inputs[1];
    if (is_square || (!suits_half(node.op) && !only_moves(node.op))) return std::nullopt;
    bool follows_half = false, has_weights = false, has_exact_data = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!is_data(i)) continue;
      const Tensor& constant = inputs[i].constant();
      if (constant ? !fits_half(constant) : is_large_(node.inputs[i])) return std::nullopt;
      has_weights |= constant && constant.rank() > 1;
      if (!constant) (halves_.contains(inputs[i].id()) ? follows_half : has_exact_data) = true;
    }
    const bool starts = has_weights && starts_half(node.op) &&
                        (node.op != Op::Gather || inputs[0].constant().size() > Folding::kSmall);
    if ((!starts && (!follows_half || has_exact_data)) ||
        std::ranges::any_of(node.outputs, is_large_))
      return std::nullopt;

    Values operands = inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (is_data(i)) operands[i] = half_of(inputs[i]);
    }
    return map(inputs[0].builder().emit(node.op, operands, node.attributes), [&](Value y) {
      if (y.dtype() != DType::Float16) return y;
      const Value wide = cast(y, DType::Float32);
      halves_[wide.id()] = y;
      return wide;
    });
  }

 private:
  Value half_of(Value x) {
    if (const auto known = halves_.find(x.id()); known != halves_.end()) return known->second;
    if (!x.constant()) return cast(x, DType::Float16);
    return halves_[x.id()] = x.builder().weight(x.name(), lazy_cast(x.constant(), DType::Float16));
  }

  const std::function<bool(Value)>& is_large_;
  std::unordered_map<size_t, Value> halves_;
};

}  // namespace

Graph convert_to_fp16(const Graph& graph, const Folding& folding,
                      const std::function<bool(Value)>& is_large) {
  Fp16Converter halver(is_large);
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return halver.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
