#include <limits>

#include "backends/paddle/rewrite/patterns.h"
#include "ir/build/windows.h"

namespace graphferry::backends::paddle {
namespace {

/// The maximum epsilon and rank that Paddle's normalizations accept.
constexpr float kMaxEpsilon = 1e-3F;
constexpr int64_t kMaxNormalizedAxes = 5;

/// Rewrites a 1-D convolution or pool, which Paddle lacks, as a 2-D one with a height of 1.
Values as_2d(const Match& match) {
  Attributes lifted;
  for (const auto& [name, value] : match.node.attributes) {
    const Ints* list = std::get_if<Ints>(&value.storage());
    if (list == nullptr || list->empty()) continue;
    lifted.set(name, name == "pads" ? Ints{0, (*list)[0], 0, (*list)[1]}
                                    : Ints{name == "output_padding" ? 0 : 1, (*list)[0]});
  }
  const Values operands = map(match.inputs, [](Value operand) {
    return operand.rank() == 3 ? unsqueeze(operand, {2}) : operand;
  });
  return {squeeze(match.rebuilt(operands, lifted)[0], {2})};
}

/// Moves the padding of a convolution or pool into a separate Pad.
Values pad_first(const Match& match, const Window& window) {
  const Terms pads = {padding_for(match.input(0), window)};
  const auto slide = [&](Value image, double fill) {
    return match.rebuilt(concatenated({pad(image, pads, fill)}, sublist(match.inputs, 1)),
                         {{"pads", Ints()}, {"auto_pad", "NOTSET"}})[0];
  };
  const Value x = match.input(0);
  if (match.node.op == Op::MaxPool) return {slide(x, std::numeric_limits<float>::lowest())};
  if (match.node.op == Op::Conv || match["count_include_pad"].flag()) return {slide(x, 0)};
  return {slide(x, 0) / slide(expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)}), 0)};
}

/// Makes SAME padding explicit. If it depends on a dynamic dimension, Paddle's own SAME is used
/// where it is equivalent: that needs `fits`, and no dilations, which Paddle's SAME drops.
Values resolve_same(const Match& match, const Window& window, bool fits) {
  if (const Tensor known = padding_for(match.input(0), window).constant()) {
    const Ints all = known.to_ints();
    const int64_t rank = match.input(0).rank();
    const Ints pads = concatenated(sublist(all, 2, rank), sublist(all, rank + 2));
    return match.rebuilt(match.inputs, {{"pads", pads}, {"auto_pad", "NOTSET"}});
  }
  for (size_t axis = 0; axis < window.rank(); ++axis)
    fits &= window.dilations[axis] == 1 && window.kernel[axis] >= window.strides[axis];
  return fits ? Values() : pad_first(match, window);
}

Values rewrite_conv(const Match& match) {
  const Value x = match.input(0), filter = match.input(1), bias = match.input(2);
  if (x.rank() == 3) return as_2d(match);
  const Window window(match.node.attributes, *static_shape(sublist(filter.shape(), 2)), x.shape());
  if (match.node.op == Op::Conv)
    return window.pads_to_same ? resolve_same(match, window, true) : Values();

  // Paddle's output padding has to be below the stride.
  const Ints extra = match["output_padding"].ints();
  if (extra.empty() || std::ranges::equal(extra, window.strides, std::less())) return {};
  Terms pads(2 * x.rank(), 0);
  for (size_t axis = 0; axis < extra.size(); ++axis) {
    pads[2 + axis] = -window.before[axis];
    pads[x.rank() + 2 + axis] = extra[axis] - window.after[axis];
  }
  const Value y =
      pad(match.rebuilt({x, filter}, {{"pads", Ints()}, {"output_padding", Ints()}})[0], pads);
  return {bias ? y + unsqueeze_back(bias, x.rank() - 1) : y};
}

Values rewrite_pool(const Match& match) {
  const Value x = match.input(0);
  if (x.rank() == 3) return as_2d(match);
  const Window window(match.node.attributes, match["kernel_shape"].ints(), x.shape());
  const bool counts_padding = match.node.op == Op::AveragePool && match["count_include_pad"].flag();
  if (window.pads_to_same) return resolve_same(match, window, !counts_padding);
  // The divisor of Paddle's average assumes the same padding at the end as at the start.
  if (!counts_padding || std::ranges::equal(window.after, window.before, std::less_equal()))
    return {};
  return pad_first(match, window);
}

/// Decomposes adaptive max pooling, because Paddle's `pool2d` adapts only an average.
Values rewrite_adaptive_pool(const Match& match) {
  const int64_t rank = match.input(0).rank();
  if (rank > 5 || match["kind"].text() == "max") return match.decomposed();
  return rank == 3 ? as_2d(match) : Values();
}

Values rewrite_global_pool(const Match& match) {
  const Value x = match.input(0);
  const bool is_max = match.node.op == Op::GlobalMaxPool;
  if (x.rank() == 4 && !is_max) return {emit(Op::AdaptivePool, {x}, {{"sizes", Ints{1, 1}}})};
  return {reduce(is_max ? Op::ReduceMax : Op::ReduceMean, x, iota(2, x.rank()), true)};
}

bool has_large_epsilon(const Match& match) {
  return static_cast<float>(match["epsilon"].real()) > kMaxEpsilon;
}

Values as_rank_3(const Match& match) {
  const Value x = match.input(0);
  return {reshape(match.rebuilt(concatenated({flatten(x, 2)}, sublist(match.inputs, 1)))[0],
                  {shape_of(x)})};
}

Values rewrite_batch_norm(const Match& match) {
  if (match.input(0).rank() > kMaxNormalizedAxes) return as_rank_3(match);
  if (!has_large_epsilon(match)) return {};
  Values operands = match.inputs;
  operands[4] = operands[4] + match["epsilon"].real();
  return match.rebuilt(operands, {{"epsilon", 0.0}});
}

Values rewrite_instance_norm(const Match& match) {
  const Value x = match.input(0);
  if (x.rank() > kMaxNormalizedAxes) return as_rank_3(match);
  return has_large_epsilon(match) ? match.emulated() : Values();
}

/// Adapts LayerNormalization to Paddle, where scale and bias are vectors and the axis is positive.
Values rewrite_layer_norm(const Match& match) {
  const Value x = match.input(0);
  const int64_t axis = match.axis();
  if (has_large_epsilon(match) || axis == 0) return match.decomposed();
  // oneDNN's kernel ignores a scale that comes without a bias.
  if (!match.input(2)) return match.rebuilt({x, match.input(1), filled_like(match.input(1), 0)});
  if (axis == x.rank() - 1)
    return match["axis"].integer() == axis ? Values()
                                           : match.rebuilt(match.inputs, {{"axis", axis}});
  const Values vectors =
      map(sublist(match.inputs, 1), [](Value operand) { return flatten(operand); });
  return {reshape(match.rebuilt(concatenated({flatten(x, axis)}, vectors), {{"axis", axis}})[0],
                  {shape_of(x)})};
}

/// Emulates LRN unless it has a float32 image, an odd window and positive constants, as Paddle
/// needs.
Values rewrite_lrn(const Match& match) {
  const Value x = match.input(0);
  const int64_t size = match["size"].integer();
  const double alpha = match["alpha"].real(), beta = match["beta"].real(),
               bias = match["bias"].real();
  if (x.rank() == 4 && size % 2 == 1 && x.dtype() != DType::Float64 &&
      std::min({alpha, beta, bias}) > 0) {
    return {};
  }
  return match.emulated();
}

}  // namespace

PatternFamily layer_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"adaptive-pool-forms", {AdaptivePool}, rewrite_adaptive_pool},
      {"pool-padding", {AveragePool, MaxPool}, rewrite_pool},
      {"batch-norm-limits", {BatchNormalization}, rewrite_batch_norm},
      {"convolution-forms", {Conv, ConvTranspose}, rewrite_conv},
      {"global-pool-by-reduction", {GlobalAveragePool, GlobalMaxPool}, rewrite_global_pool},
      {"instance-norm-limits", {InstanceNormalization}, rewrite_instance_norm},
      {"layer-norm-on-vectors", {LayerNormalization}, rewrite_layer_norm},
      {"emulate-lrn", {LRN}, rewrite_lrn},
  };
  return {rewrites, {}};
}

}  // namespace graphferry::backends::paddle
