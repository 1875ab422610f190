#include "passes/decompose/decompose.h"

#include <cmath>
#include <numbers>

#include "ir/build/interpolate.h"
#include "ir/build/layout.h"
#include "passes/decompose/composites.h"
#include "passes/decompose/integers.h"
#include "passes/decompose/recurrent.h"
#include "passes/decompose/substitutes.h"

namespace graphferry::passes {
namespace {

// Gelu and LayerNormalization are spelled as PyTorch exports them, since runtimes fuse that form.

Value gelu(Value x, bool by_tanh) {
  if (!by_tanh) return x * (emit(Op::Erf, {x / std::numbers::sqrt2}) + 1) * 0.5;
  return x * 0.5 * (tanh((x + power(x, 3) * 0.044715) * std::sqrt(2 / std::numbers::pi)) + 1);
}

Value layer_normalization(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const Ints axes = iota(normalize_axis(attributes["axis"].integer(), x.rank()), x.rank());
  const Value centred = x - mean(x, axes, true);
  const Value variance = mean(power(centred, 2), axes, true);
  const Value scaled = centred / sqrt(variance + attributes["epsilon"].real()) * inputs[1];
  return inputs.size() > 2 ? scaled + inputs[2] : scaled;
}

Value clip_by_extremes(const Values& inputs) {
  const Value raised = inputs.size() > 1 && inputs[1] ? maximum(inputs[0], inputs[1]) : inputs[0];
  return inputs.size() > 2 ? minimum(raised, inputs[2]) : raised;
}

Value squeeze_ones(Value x, const Ints& axes) {
  const Ints listed = normalize_axes(axes, x.rank());
  if (listed.empty()) return x;
  // The axes before the first listed one keep their positions, so the target copies them. Tensors
  // that differ only in those axes then share a target.
  const int64_t first = std::ranges::min(listed);
  Ints moves(x.rank(), 1), droppable(x.rank(), -1);
  std::fill_n(moves.begin(), first, 0);
  for (int64_t axis : listed) droppable[axis] = 1;
  const Value sizes = shape_of(x) * x.builder().integers(moves);
  const Value kept = gather(sizes, true_positions(sizes - x.builder().integers(droppable)));
  return first == 0 ? reshape(x, {kept}) : reshape_keeping_zeros(x, kept);
}

Value round_half_even(Value x) {
  const Value nearest = floor(x + 0.5);
  const Value is_odd = nearest - floor(nearest / 2) * 2 > 0;
  const Value overshoot = nearest - x;
  return where((overshoot > 0.5) | ((overshoot >= 0.5) & is_odd), nearest - 1, nearest);
}

std::optional<Value> decompose_one_result(Op op, const Values& inputs,
                                          const Attributes& attributes) {
  const Value x = inputs.empty() ? Value() : inputs[0];
  const Value y = inputs.size() < 2 ? Value() : inputs[1];
  switch (op) {
    case Op::AdaptivePool:
      return decompose_adaptive_pool(x, attributes);
    case Op::ConvInteger:
      return decompose_conv_integer(inputs, attributes);
    case Op::QLinearConv:
      return decompose_quantized_conv(inputs, attributes);
    case Op::Interpolate:
      return decompose_interpolate(inputs, attributes);
    case Op::SqueezeOnes:
      return squeeze_ones(x, attributes["axes"].ints());
    case Op::Gelu:
      return gelu(x, attributes["approximate"].text() == "tanh");
    case Op::Gemm:
      return matmul(x, y) + inputs[2];
    case Op::HardSwish:
      return x * emit(Op::HardSigmoid, {x}, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
    case Op::LayerNormalization:
      return layer_normalization(inputs, attributes);
    case Op::Round:
      return round_half_even(x);
    case Op::Clip:
      return clip_by_extremes(inputs);
    case Op::PRelu:
      return where(x < 0, x * y, x);
    case Op::Relu:
      return maximum(x, 0);
    case Op::GreaterOrEqual:
      return is_float(x.dtype()) ? (x > y) | equal(x, y) : ~(x < y);
    case Op::LessOrEqual:
      return is_float(x.dtype()) ? (x < y) | equal(x, y) : ~(x > y);
    // The remaining decompositions are valid only for some element types.
    case Op::Equal:
      if (!is_float(x.dtype())) return std::nullopt;
      return ~((x < y) | (x > y) | emit(Op::IsNaN, {x}) | emit(Op::IsNaN, {y}));
    case Op::Max:
      if (is_float(x.dtype())) return std::nullopt;
      return where(x > y, x, y);
    case Op::Min:
      if (is_float(x.dtype())) return std::nullopt;
      return where(x < y, x, y);
    case Op::Mod:
      if (is_float(x.dtype()) || !attributes["fmod"].flag()) return std::nullopt;
      return x - x / y * y;
    case Op::ReduceMean:
      if (is_float(x.dtype())) return std::nullopt;
      return mean_by_summing(x, attributes);
    default:
      return std::nullopt;
  }
}

}  // namespace

Values decompose(Op op, const Values& inputs, const Attributes& attributes) {
  if (op == Op::MulticlassNms) return decompose_multiclass_nms(inputs[0], inputs[1], attributes);
  const std::optional<Value> result = decompose_one_result(op, inputs, attributes);
  return result ? Values{*result} : Values();
}

Values substitute(Op op, const Values& inputs, const Attributes& attributes) {
  const auto has_rank = [](Value x) {
    return !x || (x.type().has_rank() && !x.type().is_sequence());
  };
  if (inputs.empty() || !inputs[0] || !std::ranges::all_of(inputs, has_rank)) return {};
  for (auto family : {substitute_arithmetic, substitute_indexing, substitute_layer}) {
    if (Values results = family(op, inputs, attributes); !results.empty()) return results;
  }
  return {};
}

Values emulate(Op op, const Values& inputs, const Attributes& attributes) {
  if (inputs.empty() || !inputs[0]) return {};
  const Value x = inputs[0];
  switch (op) {
    case Op::AveragePool:
      return {decompose_average_pool(x, attributes)};
    case Op::Conv:
      return {decompose_conv(inputs, attributes)};
    case Op::ConvTranspose:
      return {decompose_conv_transpose(inputs, attributes)};
    case Op::GlobalAveragePool:
      return {mean(x, iota(2, x.rank()), true)};
    case Op::GlobalMaxPool:
      return {reduce(Op::ReduceMax, x, iota(2, x.rank()), true)};
    case Op::GridSample:
      return attributes["padding_mode"].text() == "reflection"
                 ? Values()
                 : Values{decompose_grid_sample(x, inputs[1], attributes)};
    case Op::GRU:
    case Op::LSTM:
    case Op::RNN:
      return RecurrentLayer(op, inputs, attributes).as_loops();
    case Op::InstanceNormalization:
      return {decompose_instance_normalization(inputs, attributes)};
    case Op::LRN:
      return {decompose_lrn(x, attributes)};
    case Op::NonMaxSuppression:
      return {decompose_non_max_suppression(inputs)};
    case Op::Resize:
      return {decompose_resize(inputs, attributes)};
    default:
      const Value y = x.dtype() == DType::Float64 ? decompose_function(op, x, attributes) : Value();
      return y ? Values{y} : Values();
  }
}

}  // namespace graphferry::passes
