#pragma once

#include "ir/build/layout.h"

namespace graphferry::frontends::cntk {

/// The axes that CNTK keeps outside of a shape. Here they lead it.
struct DynamicAxes {
  int64_t count() const { return steps ? 2 : batch ? 1 : 0; }
  /// The extents of the axes that there are.
  ir::Terms extents() const;
  /// [batch, steps], false past each sequence's end. Only where there are `lengths`.
  ir::Value is_within() const;

  /// Extents, as int64 scalars. A weight has neither, and a step of a recurrence only the first.
  ir::Value batch = {};
  ir::Value steps = {};
  /// One for each sequence, where the model makes sequences that may be shorter than `steps`.
  /// What lies past a sequence's end means nothing.
  ir::Value lengths = {};
};

/// Where the cells of an image lie in the image that it was computed from. Crop needs to know.
struct Placement {
  ir::Value origin;
  /// For x, then y: cell `i` is centred on the origin's `scale * i + shift`.
  std::array<double, 2> scale = {1, 1};
  std::array<double, 2> shift = {0, 0};
};

/// CNTK takes the first or last step of a sequence with five primitives. These follow their work,
/// so that it becomes one Gather.
enum class Hint {
  None,
  Zeros,
  IsFirst,  ///< 1 at that step, and 0 at the others.
  IsLast,
  FirstIndex,
  LastIndex,
  FullLengths,  ///< The lengths of sequences that are all as long as their tensor.
};

/// A tensor as CNTK sees it: `value` is [batch, steps, sample...], without the axes that it lacks.
struct Minibatch {
  /// The same samples, with other contents.
  Minibatch with(ir::Value other) const { return {other, axes}; }

  /// Of one sample.
  int64_t rank() const { return value.rank() - axes.count(); }
  ir::Shape sample_shape() const { return support::sublist(value.shape(), axes.count()); }
  /// The axis of `value` for one of CNTK's, which counts from the fastest.
  int64_t axis(int64_t static_axis) const;
  support::Ints sample_axes() const { return support::iota(axes.count(), value.rank()); }

  /// With slow axes of 1 added, up to that rank.
  Minibatch widened(int64_t sample_rank) const;
  /// With each sample in that shape, which is in NumPy's order.
  Minibatch reshaped(const ir::Terms& shape) const;
  /// With each sample as a vector.
  Minibatch flattened() const;
  /// With the same samples for each of the positions in `layout`, which has at least these axes.
  Minibatch spread_over(const DynamicAxes& layout) const;
  /// With `fill` past each sequence's end.
  ir::Value masked(ir::Term fill) const;

  /// All samples along one leading axis, as ONNX's layers take them.
  ir::Value samples() const;
  /// The reverse, for a result that has one entry for each of `samples()`.
  Minibatch from_samples(ir::Value result) const;
  /// The steps of each sequence at `indices`, which is [batch] or [batch, n].
  ir::Value steps_at(ir::Value indices) const;

  ir::Value value;
  DynamicAxes axes = {};

  Hint hint = Hint::None;
  /// Whether every sequence of the batch is known to hold the same values.
  bool is_uniform = false;
  /// A cheaper way to each sequence's step at `Hint::FirstIndex` or `Hint::LastIndex`.
  std::pair<Hint, ir::Value> final_step = {};
  std::optional<Placement> placement = {};
  /// Whether it is a Constant of the file, which takes the element type of the operands beside it.
  bool adapts = false;
};

using Minibatches = std::vector<Minibatch>;

/// The most dynamic axes that any of the operands has.
DynamicAxes common_axes(const Minibatches& operands);
/// The operands' values, with axes of 1 where CNTK would broadcast, so that NumPy's rule does too.
ir::Values aligned(const Minibatches& operands);

}  // namespace graphferry::frontends::cntk
