// By default, Paddle's predictor replaces many float32 and 8-bit kernels by oneDNN's. A model can't
// turn that off, but oneDNN has no kernels for float64 or int32. So an operator that oneDNN would
// get wrong computes in one of those.

#include <cmath>
#include <numbers>
#include <unordered_map>
#include <unordered_set>

#include "backends/paddle/rewrite/patterns.h"
#include "passes/rewrite.h"

namespace graphferry::backends::paddle {
namespace {

/// Whether the operator is written with one that has a oneDNN kernel (phi/kernels/onednn).
bool has_onednn_kernel(Op op) {
  using enum Op;
  return contains(std::array{Abs,
                             Add,
                             AdaptivePool,
                             AveragePool,
                             BatchNormalization,
                             Clip,
                             Concat,
                             Conv,
                             ConvTranspose,
                             Div,
                             Elu,
                             Exp,
                             Expand,
                             Gather,
                             Gelu,
                             HardSwish,
                             Interpolate,
                             LayerNormalization,
                             LeakyRelu,
                             MatMul,
                             MaxPool,
                             Mul,
                             Pad,
                             PRelu,
                             ReduceMax,
                             ReduceMean,
                             ReduceMin,
                             ReduceSum,
                             Relu,
                             Reshape,
                             Round,
                             Sigmoid,
                             Slice,
                             Softmax,
                             Softplus,
                             Split,
                             Sqrt,
                             Squeeze,
                             SqueezeOnes,
                             Sub,
                             Tanh,
                             Transpose},
                  op);
}

/// Writes Gelu with a float32 `erf`, which oneDNN lacks. Far below 0, the rounding of `erf` decides
/// the result, so a float64 one would differ from the source's.
Value gelu_without_onednn(Value x) {
  const Value wide = cast(x, DType::Float64);
  const Value scaled = cast(wide / double{std::numbers::sqrt2_v<float>}, DType::Float32);
  return cast(wide * 0.5 * (cast(emit(Op::Erf, {scaled}), DType::Float64) + 1), DType::Float32);
}

Values without_onednn(const Match& match) {
  const DType dtype = match.input(0).dtype();
  const bool is_byte = dtype == DType::Int8 || dtype == DType::UInt8;
  if (dtype != DType::Float32 && !is_byte) return {};
  if (match.node.op == Op::Gelu && match["approximate"].text() == "none")
    return {gelu_without_onednn(match.input(0))};
  return passes::computed_as(is_byte ? DType::Int32 : DType::Float64, 0, match.node, match.inputs);
}

bool any_tensor(const Match& match, const std::function<bool(Value)>& test) {
  return std::ranges::any_of(concatenated(data_operands(match.node), match.node.outputs), test);
}

/// oneDNN's kernels crash on an empty tensor, or corrupt the heap.
Values avoid_empty_tensors(const Match& match) {
  const auto may_be_empty = [&](Value value) {
    return !empty_axes(match, value).empty() ||
           (value.type().has_rank() && contains(value.shape(), 0));
  };
  // Only a slice of a Gather has a oneDNN kernel.
  if (match.node.op == Op::Gather && match.input(1).rank() > 0) return {};
  return has_onednn_kernel(match.node.op) && any_tensor(match, may_be_empty) ? without_onednn(match)
                                                                             : Values();
}

/// oneDNN has no scalars, and some of its kernels return a vector in place of one.
Values avoid_scalars(const Match& match) {
  const Type& result = match.node.outputs[0].type();
  const bool is_scalar = result.has_rank() && result.rank() == 0;
  // A reduction of a large tensor keeps its kernel, which gives the right rank.
  return is_scalar && has_onednn_kernel(match.node.op) &&
                 !has_trait(match.node.op, Trait::Reduction)
             ? without_onednn(match)
             : Values();
}

/// Whether the value is computed from constants alone.
bool is_fixed(Value value, const UseDef& uses) {
  std::unordered_set<size_t> seen;
  for (Values pending = {value}; !pending.empty();) {
    const Value x = pending.back();
    pending.pop_back();
    if (!x || x.constant() || !seen.insert(x.id()).second) continue;
    const Node* producer = uses.producer(x);
    if (producer == nullptr || !producer->regions.empty() || has_trait(producer->op, Trait::Random))
      return false;
    pending = concatenated(std::move(pending), producer->inputs);
  }
  return true;
}

/// With AVX-512, oneDNN misplaces the rows of a convolution of one channel, if it strides along the
/// width alone and its result has one column.
Values avoid_single_columns(const Match& match) {
  const Value filter = match.input(1), y = match.node.outputs[0];
  const Ints strides = match["strides"].ints();
  const bool strides_sideways =
      strides.size() > 1 && strides.back() > 1 && strides[strides.size() - 2] == 1;
  const bool may_be_column = y.dim(-2) != 1 && !provably_differ(y.dim(-1), 1);
  return strides_sideways && may_be_column && match["group"].integer() == 1 && filter.dim(1) == 1 &&
                 filter.dim(-1) != 1
             ? without_onednn(match)
             : Values();
}

/// With a single slope, oneDNN's `prelu` leaves part of its result unwritten if the tensor has been
/// reshaped.
Values adapt_prelu(const Match& match) {
  const Tensor& slope = match.input(1).constant();
  return slope && slope.size() == 1 && match.input(0).dtype() == DType::Float32 ? match.decomposed()
                                                                                : Values();
}

/// oneDNN keeps the filter of a convolution's first run for all later ones.
Values avoid_changing_filters(const Match& match) {
  return is_fixed(match.node.inputs[1], match.analysis<UseDef>()) ? Values()
                                                                  : without_onednn(match);
}

/// Paddle describes no tensor of more than six axes to oneDNN.
Values avoid_high_ranks(const Match& match) {
  const auto is_high = [](Value value) { return value.type().has_rank() && value.rank() > 6; };
  return has_onednn_kernel(match.node.op) && any_tensor(match, is_high) ? without_onednn(match)
                                                                        : Values();
}

/// oneDNN adds and scales 8-bit integers with saturation, and takes any 8-bit tensor for a
/// quantized one.
Values avoid_bytes(const Match& match) {
  return has_onednn_kernel(match.node.op) && size_of(match.input(0).dtype()) == 1
             ? without_onednn(match)
             : Values();
}

/// oneDNN's `pad` reads its amounts in the order of `pad3d` (phi/kernels/onednn/pad_kernel_impl.h).
Values adapt_pad(const Match& match) {
  return is_pad3d(match.node) ? Values() : without_onednn(match);
}

/// oneDNN's `slice` doesn't clamp a bound that lies before the start of the axis.
Values adapt_slice(const Match& match) {
  const Ints axes = match["axes"].ints();
  const auto is_within = [&](Value bounds) {
    if (!bounds.constant()) return match.analysis<SignAnalysis>().is_nonnegative(bounds);
    return std::ranges::all_of(iota(0, std::ssize(axes)), [&](int64_t i) {
      const int64_t size = std::max<int64_t>(match.input(0).dim(axes[i]).lower_bound(), 0);
      return bounds.constant().to_ints()[i] >= -size;
    });
  };
  const bool is_dense = !match.input(3) || is_all(match.input(3), 1);
  return !is_dense || (is_within(match.node.inputs[1]) && is_within(match.node.inputs[2]))
             ? Values()
             : without_onednn(match);
}

/// oneDNN has no adaptive pool, so Paddle gives it an ordinary one. The two agree only if the
/// windows divide the image.
Values adapt_adaptive_pool(const Match& match) {
  const Ints sizes = match["sizes"].ints();
  const auto divides = [&](int64_t i) {
    const Dim& size = match.input(0).dim(2 + i);
    return sizes[i] == 1 || (size.is_constant() && size.value() % sizes[i] == 0);
  };
  return std::ranges::all_of(iota(0, std::ssize(sizes)), divides) ? Values()
                                                                  : without_onednn(match);
}

/// Paddle swaps oneDNN's operands if the first is the smaller one, even those of a division
/// (phi/kernels/onednn/elementwise_kernel.cc).
Values adapt_division(const Match& match) {
  const Value a = match.input(0), b = match.input(1), y = match.node.outputs[0];
  const bool is_scalar = b.type().has_rank() && element_count(b.shape()) == 1;
  if (is_scalar || (y.type().has_rank() && match.node.inputs[0].type() == y.type())) return {};
  if (is_float(a.dtype()) && is_all(a, 1) && a.rank() == 0) return {emit(Op::Reciprocal, {b})};
  return without_onednn(match);
}

/// oneDNN's interpolation always samples at half pixels, and takes its ratio from the two sizes
/// (phi/kernels/onednn/interpolate_kernel.cc). From a JSON graph, Paddle 3.3 can't call it at all.
Values adapt_interpolation(const Match& match) {
  const Value x = match.input(0), scales = match.input(1);
  const std::string& mode = match["mode"].text();
  if (mode == "cubic" || (mode == "linear" && x.rank() != 4)) return {};
  const auto is_whole = [](double scale) { return scale == std::trunc(scale); };
  const auto exceeds_one = [&](int64_t axis) {
    return match.node.outputs[0].dim(axis).lower_bound() > 1;
  };
  const bool has_same_ratio = scales ? std::ranges::all_of(scales.constant().to_floats(), is_whole)
                                     : std::ranges::all_of(iota(2, 4), exceeds_one);
  // What is left of the nearest mode repeats each pixel, which is the same at half pixels.
  const bool agrees =
      mode == "nearest" ||
      (match["coordinate_transformation_mode"].text().ends_with("half_pixel") && has_same_ratio);
  return is_paddle_2(match) && agrees ? Values() : without_onednn(match);
}

}  // namespace

Graph merge_float64_casts(const Graph& graph, const Folding& folding) {
  // Both sets are of the new graph. An exact tensor is float64, but holds only float32 numbers.
  std::unordered_set<size_t> exact;
  std::unordered_map<size_t, Value> exact_sources;
  const auto is_exact = [&](Value x) {
    return x.constant() ? x.dtype() == DType::Float64 && casts_exactly(x.constant(), DType::Float32)
                        : exact.contains(x.id());
  };
  return passes::rewrite(
      graph, folding, [&](const Node& node, const Values& inputs) -> std::optional<Values> {
        const bool casts = node.op == Op::Cast;
        if (!casts && !has_trait(node.op, Trait::MovesData) && node.op != Op::Pad &&
            node.op != Op::Shape)
          return std::nullopt;
        const bool widens = casts && inputs[0].dtype() == DType::Float32 &&
                            node.outputs[0].dtype() == DType::Float64;
        if (const auto source = exact_sources.find(inputs[0].id()); source != exact_sources.end()) {
          if (widens) return Values{source->second};
          if (node.op == Op::Shape) return Values{shape_of(source->second)};
        }
        Values results = inputs[0].builder().emit(node.op, inputs, node.attributes);
        const bool moves_exact = !casts && std::ranges::all_of(inputs, [&](Value x) {
          return !x || !is_float(x.dtype()) || is_exact(x);
        });
        for (Value y : results) {
          if ((widens || moves_exact) && y.dtype() == DType::Float64) exact.insert(y.id());
        }
        if (casts && results[0].dtype() == DType::Float32 && exact.contains(inputs[0].id()))
          exact_sources[results[0].id()] = inputs[0];
        return results;
      });
}

common::Patterns onednn_patterns() {
  return {
      {"no-onednn-for-empty-tensors", {}, avoid_empty_tensors},
      {"no-onednn-for-scalars", {}, avoid_scalars},
      {"no-onednn-for-bytes", {}, avoid_bytes},
      {"no-onednn-for-high-ranks", {}, avoid_high_ranks},
      {"no-onednn-for-single-columns", {Op::Conv}, avoid_single_columns},
      {"no-onednn-for-changing-filters", {Op::Conv, Op::ConvTranspose}, avoid_changing_filters},
      {"onednn-adaptive-pool", {Op::AdaptivePool}, adapt_adaptive_pool},
      {"onednn-division", {Op::Div}, adapt_division},
      {"onednn-prelu", {Op::PRelu}, adapt_prelu},
      {"onednn-pad", {Op::Pad}, adapt_pad},
      {"onednn-slice", {Op::Slice}, adapt_slice},
      {"onednn-interpolation", {Op::Interpolate}, adapt_interpolation},
  };
}

}  // namespace graphferry::backends::paddle
