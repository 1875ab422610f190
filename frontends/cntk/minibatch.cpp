#include "frontends/cntk/minibatch.h"

#include "ir/schema.h"

namespace graphferry::frontends::cntk {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.

Terms DynamicAxes::dims() const { return sublist(Terms{batch, time_steps}, 0, count()); }

Value DynamicAxes::length_mask() const { return positions(time_steps) < unsqueeze(lengths, {1}); }

int64_t Minibatch::axis(int64_t static_axis) const {
  return value.rank() - 1 - normalize_axis(static_axis, rank());
}

Minibatch Minibatch::unsqueezed_to(int64_t sample_rank) const {
  return with(unsqueeze(value, iota(axes.count(), axes.count() + sample_rank - rank())));
}

Minibatch Minibatch::reshaped(const Terms& shape) const {
  const Value sample = index_vector(value.builder(), shape);
  const Shape now = sample_shape();
  if (contents_of(sample.facts()) == Contents(now.begin(), now.end())) return with(value);
  // A 0 in the target shape copies the input dimension, which saves computing it.
  const Terms target = concatenated(Terms(axes.count(), 0), {sample});
  return with(reshape_keeping_zeros(value, index_vector(value.builder(), target)));
}

Minibatch Minibatch::flattened() const {
  return rank() == 1 ? with(value) : reshaped({num_elements(value, axes.count())});
}

Minibatch Minibatch::broadcast_to(const DynamicAxes& layout) const {
  const Value spaced = unsqueeze(value, iota(axes.count(), layout.count()));
  return {expand(spaced, concatenated(layout.dims(), Terms(rank(), 1))), layout};
}

Value Minibatch::masked(Term fill) const {
  return axes.lengths ? where(unsqueeze_back(axes.length_mask(), value.rank()), value, fill)
                      : value;
}

Value Minibatch::samples() const {
  if (axes.count() < 2) return unsqueeze_front(value, rank() + 1);
  return reshape(value, {axes.batch * axes.time_steps, shape_of(value, 2)});
}

Minibatch Minibatch::from_samples(Value result) const {
  if (axes.count() < 2) return with(axes.batch ? result : squeeze(result, {0}));
  return with(reshape(result, {axes.batch, axes.time_steps, shape_of(result, 1)}));
}

Value Minibatch::steps_at(Value indices) const {
  return gather(samples(),
                indices + unsqueeze_back(positions(axes.batch) * axes.time_steps, indices.rank()));
}

DynamicAxes common_axes(const Minibatches& operands) {
  DynamicAxes common;
  for (const Minibatch& operand : operands) {
    if (operand.axes.count() > common.count() || (operand.axes.lengths && !common.lengths))
      common = operand.axes;
  }
  return common;
}

Values aligned(const Minibatches& operands) {
  int64_t rank = 0;
  for (const Minibatch& operand : operands) rank = std::max(rank, operand.rank());
  rank += common_axes(operands).count();
  return map(operands, [&](const Minibatch& x) {
    return x.axes.batch ? unsqueeze(x.value, iota(x.axes.count(), rank - x.rank())) : x.value;
  });
}

}  // namespace graphferry::frontends::cntk
