#include <cmath>

#include "backends/paddle/rewrite/rules.h"
#include "passes/decompose/integers.h"

namespace graphferry::backends::paddle {
namespace {

Values simplify_identity(const Use& use) { return {use.input(0)}; }

Values simplify_cast(const Use& use) {
  return use.input(0).dtype() == use["to"].dtype() ? use.inputs : Values();
}

Values simplify_neg(const Use& use) { return {use.input(0) * -1}; }

Values simplify_relu(const Use& use) {
  return is_float(use.input(0).dtype()) ? Values() : use.decomposed();
}

/// Emulates float64 Softplus. Paddle's returns x itself above 20, which has only float32 accuracy.
Values simplify_softplus(const Use& use) {
  return use.input(0).dtype() == DType::Float64 ? use.emulated() : Values();
}

/// Compares floats with >= and <=, because Paddle's `equal` has a tolerance of 1e-8.
Values simplify_equal(const Use& use) {
  const Value a = use.input(0), b = use.input(1);
  return is_float(a.dtype()) ? Values{(a >= b) & (a <= b)} : Values();
}

/// Rewrites Mod with `fmod`, because Paddle's remainder has the sign of the divisor.
Values simplify_mod(const Use& use) {
  const Value x = use.input(0);
  if (!use["fmod"].flag()) return {};
  if (!is_float(x.dtype())) return use.decomposed();
  return {emit(Op::Mod, {abs(x), abs(use.input(1))}) * emit(Op::Sign, {x})};
}

/// Computes int64 powers by squaring. Paddle computes them in float64, which loses bits past 2^53.
Values simplify_pow(const Use& use) {
  if (use.input(0).dtype() != DType::Int64) return {};
  return {passes::power_by_squaring(use.input(0), use.input(1))};
}

/// Decomposes Clip unless its bounds fit Paddle's, which are float32 attributes with min <= max.
Values simplify_clip(const Use& use) {
  const auto bound = [&](size_t index) {
    const Value value = use.input(index);
    return value && value.constant() ? value.constant().to_floats()[0] : NAN;
  };
  const bool fits = holds(DType::Float32, use.input(0).dtype()) && bound(1) <= bound(2) &&
                    std::isfinite(bound(2) - bound(1));
  return fits ? Values() : use.decomposed();
}

/// Decomposes PRelu unless it has one slope, or one for each channel, as Paddle requires.
Values simplify_prelu(const Use& use) {
  const Value x = use.input(0), slope = use.input(1);
  if (is_float(x.dtype()) && slope.constant() && x.rank() >= std::max<int64_t>(slope.rank(), 2)) {
    const int64_t count = slope.constant().size();
    const bool by_channel =
        slope.rank() >= x.rank() - 1 && slope.dim(1 - x.rank()) == count && x.dim(1) == count;
    if (count == 1 || by_channel) return {};
  }
  return use.decomposed();
}

/// Broadcasts the operands explicitly, because Paddle's `where` doesn't.
Values conform_where(const Use& use) { return use.again(broadcast_together(use.inputs)); }

/// Reshapes a scale or a zero point so that it broadcasts against the first operand.
Value broadcast_along_axis(const Use& use, Value per_channel) {
  if (per_channel.rank() == 0) return per_channel;
  return unsqueeze_back(per_channel, use.input(0).rank() - use.axis());
}

// QuantizeLinear and DequantizeLinear are written as arithmetic, because Paddle's own quantization
// operators ignore the zero point, and Paddle 3.3's predictor drops them.

Values simplify_quantize(const Use& use) {
  const DType to = use.node.outputs[0].dtype();
  const auto real = [&](Value value) {
    return value.dtype() == DType::Float64 ? value : cast(value, DType::Float32);
  };
  Value levels =
      emit(Op::Round, {real(use.input(0)) / broadcast_along_axis(use, real(use.input(1)))});
  if (const Value zero = use.input(2); zero && !is_all(zero, 0))
    levels = levels + broadcast_along_axis(use, cast(zero, levels.dtype()));
  const double count = std::ldexp(1, 8 * static_cast<int>(size_of(to)));
  const double lowest = holds(to, DType::Int8) ? -count / 2 : 0;
  return {cast(clip(levels, lowest, lowest + count - 1), to)};
}

/// Leaves only a DequantizeLinear with a scale of 1. That acts as a cast which constant folding
/// doesn't turn into float weights.
Values simplify_dequantize(const Use& use) {
  const Value scale = use.input(1), zero = use.input(2);
  if (!zero && scale.rank() == 0 && is_all(scale, 1)) return {};
  const DType real = scale.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  Value y = emit(Op::DequantizeLinear, {use.input(0), use.builder().scalar(real, 1)});
  if (zero && !is_all(zero, 0)) y = y - broadcast_along_axis(use, cast(zero, real));
  if (!is_all(scale, 1)) y = y * broadcast_along_axis(use, cast(scale, real));
  return {cast(y, scale.dtype())};
}

bool is_empty(Value x) { return x.type().has_rank() && contains(x.shape(), 0); }

/// Returns a bound on the magnitude of an integer tensor's elements, from up to `depth` producers.
double largest_magnitude(Value x, const Flow& flow, int depth = 4) {
  double bound = 0;
  if (x.constant()) {
    for_each_chunk(x.constant(), [&](const Tensor& chunk) {
      for (double each : chunk.to_floats()) bound = std::max(bound, std::abs(each));
    });
    return bound;
  }
  const double by_type = std::ldexp(1, 8 * static_cast<int>(size_of(x.dtype())));
  const Node* node = depth > 0 ? flow.producer(x) : nullptr;
  if (node == nullptr) return by_type;
  const bool is_sum = node->op == Op::Add || node->op == Op::Sub;
  if (!is_sum &&
      !contains(std::array{Op::Cast, Op::Reshape, Op::Transpose, Op::Unsqueeze}, node->op))
    return by_type;
  if (is_float(node->inputs[0].dtype())) return by_type;
  for (Value operand : sublist(node->inputs, 0, is_sum ? 2 : 1))
    bound += largest_magnitude(operand, flow, depth - 1);
  return holds(x.dtype(), DType::Int8) ? std::min(bound, by_type) : by_type;
}

/// Computes an integer MatMul in a float type that holds all its sums exactly, or by Mul and
/// ReduceSum if there is none. Paddle's CPU kernels would multiply integer matrices in float32.
Values simplify_matmul(const Use& use) {
  const Value a = use.input(0), b = use.input(1);
  const std::optional<Ints> shape = static_shape(use.node.outputs[0].shape());
  if (is_empty(a) && shape) return {expand(scalar_like(a, 0), to_terms(*shape))};
  if (is_float(a.dtype())) return {};
  const Dim& depth = a.dim(-1).is_constant() ? a.dim(-1) : b.dim(b.rank() > 1 ? -2 : -1);
  const double largest_sum = largest_magnitude(use.node.inputs[0], use.flow) *
                             largest_magnitude(use.node.inputs[1], use.flow) *
                             static_cast<double>(depth.is_constant() ? depth.value() : INT32_MAX);
  if (largest_sum > 0x1p53) return {passes::matmul_by_summing(a, b)};
  const DType exact = largest_sum > 0x1p24 ? DType::Float64 : DType::Float32;
  return {cast(cast(matmul(cast(a, exact), cast(b, exact)), DType::Int64), a.dtype())};
}

Values simplify_reduce(const Use& use) {
  const Value x = use.input(0);
  const Op op = use.node.op;
  if (x.type().has_rank() && x.rank() == 0) return {x};
  if (const auto shape = static_shape(use.node.outputs[0].shape()); shape && is_empty(x)) {
    // Every result element is the reduction of an empty tensor, which the evaluator folds.
    const Value empty = use.builder().constant(Tensor::zeros(x.dtype(), {0}));
    return {expand(reduce(op, empty), to_terms(*shape))};
  }
  return op == Op::ReduceMean && !is_float(x.dtype()) ? use.decomposed() : Values();
}

/// Rewrites an exclusive CumSum as an inclusive one of the padded input. Paddle's exclusive sum
/// leaves a single element unchanged. Paddle 3.3's predictor also runs it in place, which
/// overwrites each element before it is read.
Values simplify_cumulative_sum(const Use& use) {
  const Value x = use.input(0);
  if (!use["exclusive"].flag()) return {};
  const int64_t back = use["reverse"].flag() ? 1 : 0;
  const Value sums = use.again({pad_axis(x, use.axis(), 1 - back, back)}, {{"exclusive", 0}})[0];
  return {slice(sums, use.axis(), back, back == 1 ? kToEnd : -1)};
}

/// Decomposes LogSoftmax, because Paddle's kernel clamps inputs to 64 below the largest element.
Values simplify_log_softmax(const Use& use) {
  if (use.came_from({"log_softmax"})) return {};
  const Ints axis = {use["axis"].integer()};
  const Value shifted = use.input(0) - reduce(Op::ReduceMax, use.input(0), axis, true);
  return {shifted - log(sum(exp(shifted), axis, true))};
}

/// Makes TopK stable with a second sort on unique keys, because Paddle orders ties arbitrarily.
Values conform_top_k(const Use& use) {
  if (use.came_from({"top_k", "top_k_v2", "topk"}) || use.flow.use_count(use.node.outputs[1]) == 0)
    return {};
  const Value x = use.input(0);
  const int64_t axis = use.axis();
  const Value length = dim_size(x, axis);
  const Ranked all = top_k(x, length, axis, use["largest"].flag());
  const Value previous = gather(all.values, maximum(positions(length) - 1, 0), axis);
  const Value differs = ~((previous >= all.values) & (previous <= all.values));
  const Value keys = cumulative_sum(cast(differs, DType::Int64), axis) * length + all.indices;
  return {use.again(use.inputs)[0],
          floored_remainder(top_k(keys, use.input(1), axis, false).values, maximum(length, 1))};
}

/// Builds an unsorted Unique from a sorted one, because only then does Paddle return the index of
/// each element's first occurrence.
Values simplify_unique(const Use& use) {
  if (use["sorted"].flag()) return {};
  const Values sorted = use.again(use.inputs, {{"sorted", 1}});
  const auto ascending = [](Value keys) {
    return top_k(keys, dim_size(keys, 0), 0, false).indices;
  };
  const Value order = ascending(sorted[1]);
  return {gather(sorted[0], order, use.node.attributes.find("axis") == nullptr ? 0 : use.axis()),
          gather(sorted[1], order), gather(ascending(order), sorted[2]), gather(sorted[3], order)};
}

}  // namespace

RuleBook arithmetic_rules() {
  return {
      {Op::Cast, {simplify_cast}},
      {Op::Clip, {simplify_clip}},
      {Op::CumSum, {simplify_cumulative_sum}},
      {Op::DequantizeLinear, {simplify_dequantize}},
      {Op::Equal, {simplify_equal}},
      {Op::Identity, {simplify_identity}},
      {Op::LogSoftmax, {simplify_log_softmax}},
      {Op::MatMul, {simplify_matmul}},
      {Op::Mod, {simplify_mod}},
      {Op::Neg, {simplify_neg}},
      {Op::Pow, {simplify_pow}},
      {Op::PRelu, {simplify_prelu}},
      {Op::QuantizeLinear, {simplify_quantize}},
      {Op::ReduceMax, {simplify_reduce}},
      {Op::ReduceMean, {simplify_reduce}},
      {Op::ReduceMin, {simplify_reduce}},
      {Op::ReduceProd, {simplify_reduce}},
      {Op::ReduceSum, {simplify_reduce}},
      {Op::Relu, {simplify_relu}},
      {Op::Softplus, {simplify_softplus}},
      {Op::TopK, {nullptr, conform_top_k}},
      {Op::Unique, {simplify_unique}},
      {Op::Where, {nullptr, conform_where}},
  };
}

}  // namespace graphferry::backends::paddle
