// Lowers matmul and normalization operators.

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

/// Contracts the `shared` slowest-varying axes of `left` with the fastest-varying axes of `right`.
/// In NumPy's order, this is `right @ left`.
Minibatch contract(const Minibatch& left, const Minibatch& right, int64_t shared) {
  require(shared <= right.rank(), "it contracts {} axes, but the right operand has {}", shared,
          right.rank());
  const int64_t left_end = left.axes.count() + shared, right_end = right.value.rank() - shared;
  const Terms kept = {shape_of(right.value, right.axes.count(), right_end)};
  const Value depth = num_elements(right.value, right_end);
  const Minibatch matrix = left.reshaped(
      {num_elements(left.value, left.axes.count(), left_end), num_elements(left.value, left_end)});
  Minibatch result;
  if (left.axes.batch) {
    const Minibatches both = {
        right.reshaped({num_elements(right.value, right.axes.count(), right_end), depth}), matrix};
    result = {emit(Op::MatMul, aligned(both)), common_axes(both)};
  } else {
    result = right.with(matmul(right.reshaped(concatenated(kept, {depth})).value, matrix.value));
  }
  return result.reshaped(concatenated(kept, {shape_of(left.value, left_end)}));
}

Minibatches lower_times(Context& op) {
  const Minibatch left = op.operand("A"), right = op.operand("B");
  const int64_t output_rank = op["outputRank"].integer();
  const bool sums = op["inferInputRankToMap"].integer() == kSumsOverSequence;
  if (left.rank() == 0 || (right.rank() == 0 && left.rank() > output_rank))
    return elementwise(op, Op::Mul);
  require(0 <= output_rank && output_rank <= left.rank(),
          "it keeps {} of the left operand's {} axes", output_rank, left.rank());
  Minibatch weights = left;
  int64_t shared = left.rank() - output_rank;
  // In v1, a matrix contracts as many axes of the right operand as are needed to match its width.
  if (left.rank() == 2 && shared == 1 && !left.axes.batch) {
    const Shape sample = right.sample_shape();
    for (int64_t axes = 2;
         provably_differ(sample.back(), left.value.dim(0)) && axes <= right.rank(); ++axes) {
      const Shape taken = sublist(sample, right.rank() - axes);
      if (element_count(taken) != left.value.dim(0)) continue;
      weights = left.reshaped(
          {shape_of(right.value, right.value.rank() - axes), dim_size(left.value, 1)});
      shared = axes;
      break;
    }
  }
  const Minibatch y = contract(weights, right, shared);
  if (!sums) return {y};
  require(bool(y.axes.time_steps), "it sums over a sequence, but has none");
  return {{sum(y.masked(0), {1}), {y.axes.batch}}};
}

Minibatches lower_transpose_times(Context& op) {
  const Minibatch left = op.operand("A").unsqueezed_to(2);
  require(left.rank() == 2, "the left operand has {} axes", left.rank());
  return {contract(left.with(move_axis(left.value, -1, -2)), op.operand("B").unsqueezed_to(1), 1)};
}

/// Lowers an embedding lookup. A sample may hold several concatenated words.
Minibatches lower_lookup_table(Context& op) {
  const Minibatch table = op.operand("A"), words = op.operand("B");
  require(!table.axes.batch && table.rank() == 2, "its table must be a matrix");
  const Value count = num_elements(words.value, words.axes.count()) / dim_size(table.value, 0);
  return {contract(table, words.reshaped({count, dim_size(table.value, 0)}), 1).flattened()};
}

Minibatches lower_khatri_rao(Context& op) {
  const Minibatch a = op.operand("A").flattened(), b = op.operand("B").flattened();
  if (!a.axes.batch || !b.axes.batch) refuse("it is supported only for operands with dynamic axes");
  const Minibatches both = {a, b.with(unsqueeze(b.value, {-1}))};
  return {Minibatch{emit(Op::Mul, aligned(both)), common_axes(both)}.flattened()};
}

/// Lowers per-dimension normalization and its inverse. Old files store the statistics as column
/// vectors, regardless of the sample shape.
Minibatches lower_normalize(Context& op) {
  const Minibatch x = op.operand("X");
  const auto statistic = [&](const char* slot) {
    const Value given = op.operand(slot).value;
    const bool covers_sample =
        element_count(given.shape()) == static_dim(element_count(x.sample_shape()));
    return covers_sample ? reshape(given, {shape_of(x.value, x.axes.count())}) : given;
  };
  const Value mean = statistic("mean"), scale = statistic("invStdDev");
  if (std::max(mean.rank(), scale.rank()) > x.rank())
    refuse("its statistics have more axes than its samples");
  return {x.with(op["inverse"].flag() ? x.value / scale + mean : (x.value - mean) * scale)};
}

Minibatches lower_batch_normalization(Context& op) {
  const Minibatch x = op.operand("X");
  const double epsilon = op["epsilon"].real();
  if (op["spatial"].flag() && op["imageLayoutKind"].integer() == 0)
    refuse("CNTK has no spatial normalization in the HWC layout");
  op.skip("imageLayoutKind");
  const auto vector = [&](const char* slot) { return flatten(op.operand(slot).value); };
  Value variance = vector("variance");
  // CNTK adds epsilon when it loads such a file, and again when it runs it.
  if (op["invertedDeviation"].flag()) variance = 1 / (variance * variance) + epsilon;

  // The statistics cover the slowest-varying axes: either the channel axis or all axes.
  const Value channels = dim_size(variance, 0);
  const bool is_channels_first = x.rank() > 0 && x.sample_shape()[0] == variance.dim(0);
  const Minibatch planes =
      is_channels_first ? x
                        : x.reshaped({channels, num_elements(x.value, x.axes.count()) / channels});
  const Value y =
      emit(Op::BatchNormalization,
           {planes.samples(), vector("scale"), vector("bias"), vector("mean"), variance},
           {{"epsilon", epsilon}});
  return {planes.from_samples(y).reshaped({shape_of(x.value, x.axes.count())})};
}

}  // namespace

Lowerings layer_lowerings() {
  return {
      {"batch_normalization", lower_batch_normalization},
      {"khatri_rao", lower_khatri_rao},
      {"lookup_table", lower_lookup_table},
      {"normalize", lower_normalize},
      {"times", lower_times},
      {"transpose_times", lower_transpose_times},
  };
}

}  // namespace graphferry::frontends::cntk
