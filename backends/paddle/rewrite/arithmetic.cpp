#include <cmath>

#include "backends/paddle/rewrite/patterns.h"
#include "passes/decompose/integers.h"

namespace graphferry::backends::paddle {
namespace {

Values rewrite_identity(const Match& match) { return {match.input(0)}; }

Values rewrite_cast(const Match& match) {
  return match.input(0).dtype() == match["to"].dtype() ? match.inputs : Values();
}

Values rewrite_neg(const Match& match) { return {match.input(0) * -1}; }

Values rewrite_relu(const Match& match) {
  return is_float(match.input(0).dtype()) ? Values() : match.decomposed();
}

/// Emulates float64 Softplus. Paddle's returns x itself above 20, which has only float32 accuracy.
Values rewrite_softplus(const Match& match) {
  return match.input(0).dtype() == DType::Float64 ? match.emulated() : Values();
}

/// Compares floats with >= and <=, because Paddle's `equal` has a tolerance of 1e-8.
Values rewrite_equal(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  return is_float(a.dtype()) ? Values{(a >= b) & (a <= b)} : Values();
}

/// Rewrites Mod with `fmod`, because Paddle's remainder has the sign of the divisor.
Values rewrite_mod(const Match& match) {
  const Value x = match.input(0);
  if (!match["fmod"].flag()) return {};
  if (!is_float(x.dtype())) return match.decomposed();
  return {emit(Op::Mod, {abs(x), abs(match.input(1))}) * emit(Op::Sign, {x})};
}

/// Computes int64 powers by squaring. Paddle computes them in float64, which loses bits past 2^53.
Values rewrite_pow(const Match& match) {
  if (match.input(0).dtype() != DType::Int64) return {};
  return {passes::power_by_squaring(match.input(0), match.input(1))};
}

/// Decomposes Clip unless its bounds fit Paddle's, which are float32 attributes with min <= max.
Values rewrite_clip(const Match& match) {
  const auto bound = [&](size_t index) {
    const Value value = match.input(index);
    return value && value.constant() ? value.constant().to_floats()[0] : NAN;
  };
  const bool fits = holds(DType::Float32, match.input(0).dtype()) && bound(1) <= bound(2) &&
                    std::isfinite(bound(2) - bound(1));
  return fits ? Values() : match.decomposed();
}

/// Decomposes PRelu unless it has one slope, or one for each channel, as Paddle requires.
Values rewrite_prelu(const Match& match) {
  const Value x = match.input(0), slope = match.input(1);
  if (is_float(x.dtype()) && slope.constant() && x.rank() >= std::max<int64_t>(slope.rank(), 2)) {
    const int64_t count = slope.constant().size();
    const bool by_channel =
        slope.rank() >= x.rank() - 1 && slope.dim(1 - x.rank()) == count && x.dim(1) == count;
    if (count == 1 || by_channel) return {};
  }
  return match.decomposed();
}

/// Broadcasts the operands explicitly, because Paddle's `where` doesn't.
Values adapt_where(const Match& match) { return match.rebuilt(broadcast_together(match.inputs)); }

bool is_empty(Value x) { return x.type().has_rank() && contains(x.shape(), 0); }

/// Computes an integer MatMul in a float type that holds all its sums exactly, or by Mul and
/// ReduceSum if there is none. Paddle's CPU kernels would multiply integer matrices in float32.
Values rewrite_matmul(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  const std::optional<Ints> shape = static_shape(match.node.outputs[0].shape());
  if (is_empty(a) && shape) return {expand(scalar_like(a, 0), to_terms(*shape))};
  if (is_float(a.dtype())) return {};
  const Dim& depth = a.dim(-1).is_constant() ? a.dim(-1) : b.dim(b.rank() > 1 ? -2 : -1);
  const double largest_sum =
      passes::largest_magnitude(match.node.inputs[0], match.analysis<UseDef>()) *
      passes::largest_magnitude(match.node.inputs[1], match.analysis<UseDef>()) *
      static_cast<double>(depth.is_constant() ? depth.value() : INT32_MAX);
  if (largest_sum > 0x1p53) return {passes::matmul_by_summing(a, b)};
  const DType exact = largest_sum > 0x1p24 ? DType::Float64 : DType::Float32;
  return {cast(cast(matmul(cast(a, exact), cast(b, exact)), DType::Int64), a.dtype())};
}

/// Broadcasts the batch axes of a float64 MatMul. The predictor turns a .pdmodel's `matmul_v2` into
/// `matmul`, which only oneDNN's kernel broadcasts (gpu_cpu_map_matmul_to_mul_pass.cc).
Values adapt_matmul(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  if (a.dtype() != DType::Float64 || a.rank() < 3 || b.rank() < 3) return {};
  return match.rebuilt(broadcast_together(match.inputs, 2));
}

Values rewrite_reduce(const Match& match) {
  const Value x = match.input(0);
  const Op op = match.node.op;
  if (x.type().has_rank() && x.rank() == 0) return {x};
  if (const auto shape = static_shape(match.node.outputs[0].shape()); shape && is_empty(x)) {
    // Every result element is the reduction of an empty tensor, which the evaluator folds.
    const Value empty = match.builder().constant(Tensor::zeros(x.dtype(), {0}));
    return {expand(reduce(op, empty), to_terms(*shape))};
  }
  return op == Op::ReduceMean && !is_float(x.dtype()) ? match.decomposed() : Values();
}

/// Rewrites an exclusive CumSum as an inclusive one of the padded input. Paddle's exclusive sum
/// leaves a single element unchanged. Paddle 3.3's predictor also runs it in place, which
/// overwrites each element before it is read.
Values rewrite_cumulative_sum(const Match& match) {
  const Value x = match.input(0);
  if (!match["exclusive"].flag()) return {};
  const int64_t back = match["reverse"].flag() ? 1 : 0;
  const Value sums =
      match.rebuilt({pad_axis(x, match.axis(), 1 - back, back)}, {{"exclusive", 0}})[0];
  return {slice(sums, match.axis(), back, back == 1 ? kToEnd : -1)};
}

/// Decomposes LogSoftmax, because Paddle's kernel clamps inputs to 64 below the largest element.
Values rewrite_log_softmax(const Match& match) {
  const Ints axis = {match["axis"].integer()};
  const Value shifted = match.input(0) - reduce(Op::ReduceMax, match.input(0), axis, true);
  return {shifted - log(sum(exp(shifted), axis, true))};
}

/// Makes TopK stable with a second sort on unique keys, because Paddle orders ties arbitrarily.
Values adapt_top_k(const Match& match) {
  if (match.node.attributes.find("any_tie_order") != nullptr ||
      match.analysis<UseDef>().use_count(match.node.outputs[1]) == 0)
    return {};
  const Value x = match.input(0);
  const int64_t axis = match.axis();
  const Value length = dim_size(x, axis);
  const Ranked all = top_k(x, length, axis, match["largest"].flag());
  const Value previous = gather(all.values, maximum(positions(length) - 1, 0), axis);
  const Value differs = ~((previous >= all.values) & (previous <= all.values));
  const Value keys = cumulative_sum(cast(differs, DType::Int64), axis) * length + all.indices;
  return {match.rebuilt(match.inputs)[0],
          floored_remainder(top_k(keys, match.input(1), axis, false).values, maximum(length, 1))};
}

/// Builds an unsorted Unique from a sorted one, because only then does Paddle return the index of
/// each element's first occurrence.
Values rewrite_unique(const Match& match) {
  if (match["sorted"].flag()) return {};
  const Values sorted = match.rebuilt(match.inputs, {{"sorted", 1}});
  const auto ascending = [](Value keys) {
    return top_k(keys, dim_size(keys, 0), 0, false).indices;
  };
  const Value order = ascending(sorted[1]);
  return {
      gather(sorted[0], order, match.node.attributes.find("axis") == nullptr ? 0 : match.axis()),
      gather(sorted[1], order), gather(ascending(order), sorted[2]), gather(sorted[3], order)};
}

}  // namespace

PatternFamily arithmetic_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"remove-no-op-cast", {Cast}, rewrite_cast},
      {"clip-with-other-bounds", {Clip}, rewrite_clip},
      {"exclusive-cumsum", {CumSum}, rewrite_cumulative_sum},
      {"exact-float-equal", {Equal}, rewrite_equal},
      {"remove-identity", {Identity}, rewrite_identity},
      {"unclamped-log-softmax", {LogSoftmax}, rewrite_log_softmax},
      {"exact-integer-matmul", {MatMul}, rewrite_matmul},
      {"truncated-remainder", {Mod}, rewrite_mod},
      {"negate-by-multiplying", {Neg}, rewrite_neg},
      {"exact-int64-power", {Pow}, rewrite_pow},
      {"prelu-with-other-slopes", {PRelu}, rewrite_prelu},
      {"degenerate-reduction",
       {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum},
       rewrite_reduce},
      {"integer-relu", {Relu}, rewrite_relu},
      {"float64-softplus", {Softplus}, rewrite_softplus},
      {"unsorted-unique", {Unique}, rewrite_unique},
  };
  const common::Patterns adaptations = {
      {"broadcast-float64-matmul", {MatMul}, adapt_matmul, kPaddle2, kPaddle2},
      {"stable-top-k", {TopK}, adapt_top_k},
      {"broadcast-where", {Where}, adapt_where},
  };
  return {rewrites, adaptations};
}

}  // namespace graphferry::backends::paddle
