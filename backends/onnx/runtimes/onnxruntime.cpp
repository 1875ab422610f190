#include <limits>
#include <unordered_map>

#include "backends/onnx/runtimes/packed_weights.h"
#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/custom_op.h"
#include "ir/ops/geometry.h"
#include "ir/schema.h"
#include "passes/decompose/integers.h"
#include "passes/formula.h"
#include "passes/precision/precision.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// Moves a pool's padding into a Pad if it is as wide as the window, which onnxruntime rejects.
Values pad_before_pooling(const Match& match) {
  const Value x = match.input(0);
  const Window window(match.node.attributes, match["kernel_shape"].ints(), x.shape());
  bool too_wide = false;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    too_wide |= std::max(window.before[axis], window.after[axis]) >= window.kernel[axis];
  }
  if (!too_wide) return {};
  const Ints pads =
      concatenated(concatenated({0, 0}, window.before), concatenated({0, 0}, window.after));
  const auto pool = [&](Value image, double fill) {
    return match.rebuilt({pad(image, to_terms(pads), fill)}, {{"pads", Ints{}}})[0];
  };
  if (match.node.op == Op::MaxPool) return {pool(x, std::numeric_limits<float>::lowest())};
  if (match["count_include_pad"].flag()) return {pool(x, 0)};
  return {pool(x, 0) / pool(expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)}), 0)};
}

/// Sums int64 with CumSum, which is exact. ReduceSum goes through float64 in onnxruntime, and
/// through float32 in OpenVINO.
Values sum_exactly(const Match& match) {
  Value x = match.input(0);
  if (x.dtype() != DType::Int64) return {};
  const Ints given = match["axes"].ints();
  if (!x.type().has_rank()) x = flatten(x);
  const Ints axes = given.empty() ? iota(0, x.rank()) : given;
  for (int64_t axis : axes) {
    x = slice(cumulative_sum(pad_axis(x, axis, 1, 0), axis), axis, -1, kToEnd);
  }
  return {match["keepdims"].flag() ? x : squeeze(x, axes)};
}

/// Computes int64 powers by squaring, because onnxruntime computes them in float64.
Values power_exactly(const Match& match) {
  if (match.input(0).dtype() != DType::Int64) return {};
  return {passes::power_by_squaring(match.input(0), match.input(1))};
}

/// Computes an integer ReduceProd with Mul, because onnxruntime computes it in float64 and
/// saturates. A product of dimensions is exact in float64, so it is left alone.
Values reduce_prod_exactly(const Match& match) {
  const Value x = match.input(0);
  if (!is_integer(x.dtype()) || x.producer() == Op::Shape) return {};
  const std::optional<Contents> known = contents_of(x.facts());
  if (known && !contains(*known, std::nullopt)) return {};
  return {passes::product_by_halving(x, match.node.attributes)};
}

/// Turns a vector operand of MatMul into a matrix. onnxruntime fuses a Transpose into a MatMul, and
/// is then wrong if the other operand is a vector. It also moves transposes, so any computed matrix
/// may end up after one.
Values matmul_with_vector(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  if (!is_float(a.dtype())) return {};
  if (b.rank() == 1 && a.rank() > 1 && a.producer())
    return {squeeze(matmul(a, unsqueeze(b, {1})), {a.rank() - 1})};
  if (a.rank() == 1 && b.rank() > 1 && b.producer())
    return {squeeze(matmul(unsqueeze(a, {0}), b), {b.rank() - 2})};
  return {};
}

/// Adds a batch axis to quantized MatMul weights. If only a 2-D weight is quantized, onnxruntime
/// quantizes the activations too, and is off by several percent. It leaves batched weights alone.
Values matmul_with_unfused_weights(const Match& match) {
  const Value x = match.input(0), weights = match.input(1);
  const Node* source = match.analysis<UseDef>().producer(match.node.inputs[1]);
  const bool is_packed = weights.producer() == Op::Custom && source != nullptr &&
                         source->op == Op::Custom &&
                         CustomOp::decode(source->attributes).name == "DequantizeLinear";
  if ((weights.producer() != Op::DequantizeLinear && !is_packed) || weights.rank() != 2 ||
      x.producer() == Op::DequantizeLinear) {
    return {};
  }
  if (Values fused = is_packed ? matmul_of_four_bits(match, *source) : Values(); !fused.empty())
    return fused;
  const Value y = matmul(x, unsqueeze(weights, {0}));
  return {x.rank() > 2 ? y : squeeze(y, {0})};
}

/// Puts a Reshape between a Transpose and a cubic Resize. Otherwise onnxruntime moves the Transpose
/// through the Resize, and then has no kernel for that layout. It moves nothing through a Reshape.
Values resize_planes(const Match& match) {
  const Value x = match.input(0);
  if (match["mode"].text() != "cubic" || x.producer() != Op::Transpose || x.rank() != 4 ||
      sublist(match.node.outputs[0].shape(), 0, 2) != sublist(match.node.inputs[0].shape(), 0, 2)) {
    return {};
  }
  // `reshape` would build nothing for an image of one channel.
  const Value planes = index_vector(x.builder(), {num_elements(x, 0, 2), 1, shape_of(x, 2)});
  Values inputs = match.inputs;
  inputs[0] = emit(Op::Reshape, {x, planes}, {{"allowzero", 1}});
  if (inputs.size() > 2)
    inputs[2] = index_vector(x.builder(), {shape_of(inputs[0], 0, 2), slice(inputs[2], 0, 2, 4)});
  const Value y = match.rebuilt(inputs)[0];
  return {reshape(y, {shape_of(x, 0, 2), shape_of(y, 2)})};
}

/// Rewrites an integer convolution to use uint8 and one filter zero point. onnxruntime takes only
/// one zero point for a filter. On processors without VNNI, its products of unsigned by signed
/// bytes saturate, and older releases take no signed input.
Values convolve_unsigned(const Match& match) {
  const bool is_scaled = match.node.op == Op::QLinearConv;
  if (is_scaled && match["fixed_point"].flag()) return {};
  Values inputs = match.inputs;
  inputs.resize(std::max<size_t>(inputs.size(), 4));
  const size_t filter = is_scaled ? 3 : 1;
  const size_t filter_zero = is_scaled ? 5 : 3;
  if (Value& zero = inputs[filter_zero]; zero && element_count(zero.shape()) != 1) {
    const Ints each = zero.constant() ? zero.constant().to_ints() : Ints();
    if (each.empty() || !all_equal(each, each[0])) return match.decomposed();
    zero = scalar_like(zero, each[0]);
    return match.rebuilt(inputs);
  }
  const DType result = match.node.outputs[0].dtype();
  if (!contains(std::array{inputs[0].dtype(), inputs[filter].dtype(), result}, DType::Int8))
    return {};
  const Tensor& weights = inputs[filter].constant();
  if (is_scaled && inputs[0].dtype() == DType::UInt8 && result == DType::UInt8 && weights &&
      !passes::can_saturate(weights, &match.node))
    return {};
  const auto shifted = [](Value x, int amount, DType to) {
    return cast(cast(x, DType::Int32) + amount, to);
  };
  for (const auto& [data, zero] : {std::pair<size_t, size_t>{0, 2}, {filter, filter_zero}}) {
    if (inputs[data].dtype() == DType::UInt8) continue;
    inputs[zero] =
        shifted(inputs[zero] ? inputs[zero] : scalar_like(inputs[data], 0), 128, DType::UInt8);
    inputs[data] = shifted(inputs[data], 128, DType::UInt8);
  }
  if (result != DType::Int8) return match.rebuilt(inputs);
  inputs[7] = shifted(inputs[7], 128, DType::UInt8);
  return {shifted(match.rebuilt(inputs)[0], -128, DType::Int8)};
}

/// Avoids a Clip with min > max, which onnxruntime rejects before opset 11. onnxruntime also
/// creates such bounds itself, by fusing a Relu into a Clip whose upper bound is negative.
Values clip_with_ordered_bounds(const Match& match) {
  const Value x = match.input(0), high = match.input(2);
  const std::optional<double> bound = number_in(high);
  if (!bound) return {};
  if (number_in(match.input(1)) > bound) return {clip(x, high, high)};
  if (*bound >= 0 || x.producer() != Op::Relu) return {};
  return {clip(-x, high, high)};
}

/// Lowers an end of INT32_MAX or INT64_MAX by one if the step is negative. onnxruntime would treat
/// those two values as lying before the first element.
Values slice_with_safe_ends(const Match& match) {
  Values inputs = match.inputs;
  if (inputs.size() < 4 || !inputs[2].constant() || !inputs[3].constant()) return {};
  const Ints given = inputs[2].constant().to_ints(), steps = inputs[3].constant().to_ints();
  Ints ends = given;
  for (size_t i = 0; i < ends.size(); ++i) {
    if (steps[i] < 0 && (ends[i] == INT32_MAX || ends[i] == INT64_MAX)) --ends[i];
  }
  if (ends == given) return {};
  inputs[2] = cast(match.builder().integers(ends), inputs[2].dtype());
  return match.rebuilt(inputs);
}

/// Computes the integer 1 / x without Div. onnxruntime rewrites 1 / x * y as y / x, even for
/// integers.
Values integer_reciprocal(const Match& match) {
  const Value dividend = match.input(0), x = match.input(1);
  if (!is_integer(x.dtype()) || number_in(dividend) != 1) return {};
  return {x * cast(equal(abs(x), dividend), x.dtype())};
}

/// Puts a Reshape with a computed target before a Slice, which hides the shape from inference. In
/// opset 10, ONNX's shape inference assumes that Slice keeps a dynamic dimension, and onnxruntime
/// then reuses a buffer of the wrong size.
Values hide_shape_from_slice(const Match& match) {
  const auto is_sliced = [&](int64_t axis) {
    const Dim& dim = match.node.inputs[0].dim(axis);
    return !dim.is_constant() && dim != match.node.outputs[0].dim(axis);
  };
  if (std::ranges::none_of(match["axes"].ints(), is_sliced)) return {};
  const Value hidden = emit(Op::Reshape, {match.input(0), emit(Op::Shape, {match.input(0)})});
  return match.rebuilt(concatenated({hidden}, sublist(match.inputs, 1)));
}

/// Moves a Cast before a Transpose that moves the first axis inwards. onnxruntime crashes on
/// loading the other order if a MatMul follows, as it fuses the two.
Graph cast_before_transpose(const Graph& graph, const Folding& folding) {
  const passes::Formula x = passes::any_value(), moved = passes::result_of(Op::Transpose, {x}),
                        converted = passes::result_of(Op::Cast, {moved});
  const auto build = [&](const passes::Bindings& found) {
    const Ints order = found.node(moved).attributes["perm"].ints();
    if (order.size() < 3 || order[0] != 1) return Value();
    return transpose(cast(found[x], found.node(converted).outputs[0].dtype()), order);
  };
  return passes::fuse(graph, folding, {{converted, build}});
}

/// Writes a scale and a shift between a HardSwish and the next layer as a BatchNormalization.
/// onnxruntime runs that in the blocked layout of its convolutions, but leaves that layout for a
/// Mul.
Graph scale_and_shift_as_normalization(const Graph& graph, const Folding& folding) {
  // These hold each scaled HardSwish, by the product in the new graph.
  std::unordered_map<size_t, std::pair<Value, double>> scaled;
  const auto replace = [&](const Node& node, const Values& inputs) -> std::optional<Values> {
    if (node.op != Op::Mul && node.op != Op::Add) return std::nullopt;
    const size_t index = number_in(inputs[0]) ? 1 : 0;
    const Value x = inputs[index];
    const std::optional<double> number = number_in(inputs[1 - index]);
    if (!number || x.dtype() != DType::Float32 || !x.type().has_rank() || x.rank() != 4 ||
        !x.dim(1).is_constant() || inputs[1 - index].rank() > 4)
      return std::nullopt;
    if (node.op == Op::Mul) {
      const Value product = emit(node.op, inputs);
      if (x.producer() == Op::HardSwish) scaled.insert({product.id(), {x, *number}});
      return Values{product};
    }
    const auto found = scaled.find(x.id());
    if (found == scaled.end()) return std::nullopt;
    const auto per_channel = [&](double each) {
      return x.builder().constant(Tensor::of(Floats(x.dim(1).value(), each)).cast(DType::Float32));
    };
    const auto& [image, scale] = found->second;
    return Values{
        emit(Op::BatchNormalization,
             {image, per_channel(scale), per_channel(*number), per_channel(0), per_channel(1)},
             {{"epsilon", 0.0}})};
  };
  return passes::rewrite(graph, folding, passes::Rule(replace));
}

/// Gives each constant int8 DequantizeLinear its own zero point. onnxruntime may make such weights
/// unsigned, and then fails on a zero point that is shared or missing.
Graph unshare_zero_points(const Graph& graph, const Folding& folding) {
  return passes::rewrite(
      graph, folding, [](const Node& node, const Values& inputs) -> std::optional<Values> {
        if (node.op != Op::DequantizeLinear || !inputs[0].constant() ||
            inputs[0].dtype() != DType::Int8)
          return std::nullopt;
        const Value zero = inputs.size() > 2
                               ? inputs[2]
                               : expand(scalar_like(inputs[0], 0), {shape_of(inputs[1])});
        if (!zero.constant()) return std::nullopt;
        const Value own = zero.builder().weight(zero.name(), zero.constant());
        return Values{emit(node.op, {inputs[0], inputs[1], own}, node.attributes)};
      });
}

}  // namespace

Rewrites onnxruntime_rewrites() {
  using enum Op;
  const common::Patterns patterns = {
      {"clip-with-ordered-bounds", {Clip}, clip_with_ordered_bounds, 0, 10},
      {"cubic-resize-after-transpose", {Resize}, resize_planes},
      {"exact-int64-power", {Pow}, power_exactly},
      {"exact-int64-sum", {ReduceSum}, sum_exactly, 11},
      {"exact-integer-product", {ReduceProd}, reduce_prod_exactly},
      {"integer-reciprocal", {Div}, integer_reciprocal},
      {"matmul-with-vector", {MatMul}, matmul_with_vector},
      {"matmul-with-quantized-weights", {MatMul}, matmul_with_unfused_weights},
      {"pool-with-wide-padding", {AveragePool, MaxPool}, pad_before_pooling},
      {"slice-backwards-to-largest-end", {Slice}, slice_with_safe_ends},
      {"unsigned-integer-convolution", {ConvInteger, QLinearConv}, convolve_unsigned, 10},
  };
  return {
      .patterns = patterns,
      .final_patterns = {{"slice-of-dynamic-dimension", {Slice}, hide_shape_from_slice, 10, 10}},
      .after_legalizing = {
          {"cast-before-transpose", Transpose, cast_before_transpose},
          {"scale-and-shift-as-normalization", HardSwish, scale_and_shift_as_normalization},
          {"unshare-zero-points", DequantizeLinear, unshare_zero_points}}};
}

}  // namespace graphferry::backends::onnx
