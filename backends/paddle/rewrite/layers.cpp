#include <limits>

#include "backends/paddle/rewrite/rules.h"
#include "ir/build/windows.h"

namespace graphferry::backends::paddle {
namespace {

/// The maximum epsilon and rank that Paddle's normalizations accept.
constexpr float kMaxEpsilon = 1e-3F;
constexpr int64_t kMaxNormalizedAxes = 5;

/// Rewrites a 1-D convolution or pool, which Paddle lacks, as a 2-D one with a height of 1.
Values as_2d(const Use& use) {
  Attributes lifted;
  for (const auto& [name, value] : use.node.attributes) {
    const Ints* list = std::get_if<Ints>(&value.storage());
    if (list == nullptr || list->empty()) continue;
    lifted.set(name, name == "pads" ? Ints{0, (*list)[0], 0, (*list)[1]}
                                    : Ints{name == "output_padding" ? 0 : 1, (*list)[0]});
  }
  const Values operands = map(use.inputs, [](Value operand) { return unsqueeze(operand, {2}); });
  return {squeeze(use.again(operands, lifted)[0], {2})};
}

/// Moves the padding of a convolution or pool into a separate Pad.
Values pad_first(const Use& use, const Window& window) {
  const Terms pads = {padding_for(use.input(0), window)};
  const auto slide = [&](Value image, double fill) {
    return use.again(concatenated({pad(image, pads, fill)}, sublist(use.inputs, 1)),
                     {{"pads", Ints()}, {"auto_pad", "NOTSET"}})[0];
  };
  const Value x = use.input(0);
  if (use.node.op == Op::MaxPool) return {slide(x, std::numeric_limits<float>::lowest())};
  if (use.node.op == Op::Conv || use["count_include_pad"].flag()) return {slide(x, 0)};
  return {slide(x, 0) / slide(expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)}), 0)};
}

/// Makes SAME padding explicit. If it depends on a dynamic dimension, Paddle's own SAME is used
/// where it is equivalent: that needs `fits`, and no dilations, which Paddle's SAME drops.
Values resolve_same(const Use& use, const Window& window, bool fits) {
  if (const Tensor known = padding_for(use.input(0), window).constant()) {
    const Ints all = known.to_ints();
    const int64_t rank = use.input(0).rank();
    const Ints pads = concatenated(sublist(all, 2, rank), sublist(all, rank + 2));
    return use.again(use.inputs, {{"pads", pads}, {"auto_pad", "NOTSET"}});
  }
  for (size_t axis = 0; axis < window.rank(); ++axis)
    fits &= window.dilations[axis] == 1 && window.kernel[axis] >= window.strides[axis];
  return fits ? Values() : pad_first(use, window);
}

Values simplify_conv(const Use& use) {
  const Value x = use.input(0), filter = use.input(1), bias = use.input(2);
  if (bias)
    return {use.again({x, filter})[0] +
            unsqueeze_front(unsqueeze_back(bias, x.rank() - 1), x.rank())};
  if (x.rank() == 3) return as_2d(use);
  const Window window(use.node.attributes, *static_shape(sublist(filter.shape(), 2)), x.shape());
  if (use.node.op == Op::Conv)
    return window.pads_to_same ? resolve_same(use, window, true) : Values();

  // Paddle's output padding has to be below the stride.
  const Ints extra = use["output_padding"].ints();
  if (extra.empty() || std::ranges::equal(extra, window.strides, std::less())) return {};
  Terms pads(2 * x.rank(), 0);
  for (size_t axis = 0; axis < extra.size(); ++axis) {
    pads[2 + axis] = -window.before[axis];
    pads[x.rank() + 2 + axis] = extra[axis] - window.after[axis];
  }
  return {pad(use.again(use.inputs, {{"pads", Ints()}, {"output_padding", Ints()}})[0], pads)};
}

Values simplify_pool(const Use& use) {
  const Value x = use.input(0);
  if (x.rank() == 3) return as_2d(use);
  const Window window(use.node.attributes, use["kernel_shape"].ints(), x.shape());
  const bool counts_padding = use.node.op == Op::AveragePool && use["count_include_pad"].flag();
  if (window.pads_to_same) return resolve_same(use, window, !counts_padding);
  // The divisor of Paddle's average assumes the same padding at the end as at the start.
  if (!counts_padding || std::ranges::equal(window.after, window.before, std::less_equal()))
    return {};
  return pad_first(use, window);
}

/// Decomposes adaptive max pooling, because Paddle's `pool2d` adapts only an average.
Values simplify_adaptive_pool(const Use& use) {
  const int64_t rank = use.input(0).rank();
  if (rank > 5 || use["kind"].text() == "max") return use.decomposed();
  return rank == 3 ? as_2d(use) : Values();
}

Values simplify_global_pool(const Use& use) {
  const Value x = use.input(0);
  const bool is_max = use.node.op == Op::GlobalMaxPool;
  if (x.rank() == 4 && !is_max) return {emit(Op::AdaptivePool, {x}, {{"sizes", Ints{1, 1}}})};
  return {reduce(is_max ? Op::ReduceMax : Op::ReduceMean, x, iota(2, x.rank()), true)};
}

bool has_large_epsilon(const Use& use) {
  return static_cast<float>(use["epsilon"].real()) > kMaxEpsilon;
}

Values as_rank_3(const Use& use) {
  const Value x = use.input(0);
  return {
      reshape(use.again(concatenated({flatten(x, 2)}, sublist(use.inputs, 1)))[0], {shape_of(x)})};
}

Values simplify_batch_norm(const Use& use) {
  if (use.input(0).rank() > kMaxNormalizedAxes) return as_rank_3(use);
  if (!has_large_epsilon(use)) return {};
  Values operands = use.inputs;
  operands[4] = operands[4] + use["epsilon"].real();
  return use.again(operands, {{"epsilon", 0.0}});
}

Values simplify_instance_norm(const Use& use) {
  const Value x = use.input(0);
  if (x.rank() > kMaxNormalizedAxes) return as_rank_3(use);
  return has_large_epsilon(use) ? use.emulated() : Values();
}

/// Adapts LayerNormalization to Paddle, where scale and bias are vectors and the axis is positive.
Values simplify_layer_norm(const Use& use) {
  const Value x = use.input(0);
  const int64_t axis = use.axis();
  if (has_large_epsilon(use) || axis == 0) return use.decomposed();
  if (axis == x.rank() - 1)
    return use["axis"].integer() == axis ? Values() : use.again(use.inputs, {{"axis", axis}});
  const Values vectors =
      map(sublist(use.inputs, 1), [](Value operand) { return flatten(operand); });
  return {reshape(use.again(concatenated({flatten(x, axis)}, vectors), {{"axis", axis}})[0],
                  {shape_of(x)})};
}

/// Emulates LRN unless it has a float32 image, an odd window and positive constants, as Paddle
/// needs.
Values simplify_lrn(const Use& use) {
  const Value x = use.input(0);
  const int64_t size = use["size"].integer();
  const double alpha = use["alpha"].real(), beta = use["beta"].real(), bias = use["bias"].real();
  if (x.rank() == 4 && size % 2 == 1 && x.dtype() != DType::Float64 &&
      std::min({alpha, beta, bias}) > 0) {
    return {};
  }
  return use.emulated();
}

}  // namespace

RuleBook layer_rules() {
  return {
      {Op::AdaptivePool, {simplify_adaptive_pool}},
      {Op::AveragePool, {simplify_pool}},
      {Op::BatchNormalization, {simplify_batch_norm}},
      {Op::Conv, {simplify_conv}},
      {Op::ConvTranspose, {simplify_conv}},
      {Op::GlobalAveragePool, {simplify_global_pool}},
      {Op::GlobalMaxPool, {simplify_global_pool}},
      {Op::InstanceNormalization, {simplify_instance_norm}},
      {Op::LayerNormalization, {simplify_layer_norm}},
      {Op::LRN, {simplify_lrn}},
      {Op::MaxPool, {simplify_pool}},
  };
}

}  // namespace graphferry::backends::paddle
