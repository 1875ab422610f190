#pragma once

#include "ir/build/layout.h"

namespace graphferry::frontends::cntk {

/// The batch and sequence axes, which CNTK calls dynamic axes and keeps outside a variable's shape.
/// In the IR they are the leading dimensions.
struct DynamicAxes {
  int64_t count() const { return time_steps ? 2 : batch ? 1 : 0; }
  /// Returns the sizes of the dynamic axes that are present.
  ir::Terms dims() const;
  /// Returns a [batch, time] mask that is false past the end of each sequence. Requires `lengths`.
  ir::Value length_mask() const;

  /// The batch size and the number of time steps, as int64 scalars. A weight has neither, and a
  /// value inside a recurrence has only `batch`.
  ir::Value batch = {};
  ir::Value time_steps = {};
  /// The length of each sequence. It is set only if the model produces sequences that may be
  /// shorter than `time_steps`. Values past the end of a sequence are undefined.
  ir::Value lengths = {};
};

/// Maps the pixels of an image to positions in the image that it was computed from. Crop uses this
/// to infer its offsets.
struct Placement {
  ir::Value origin;
  /// For x and then y, pixel `i` is centred on position `scale * i + shift` of the origin.
  std::array<double, 2> scale = {1, 1};
  std::array<double, 2> shift = {0, 0};
};

/// Describes what is known about a tensor's values. CNTK selects the first or last time step of a
/// sequence with five primitives. Hints track the intermediate results, so that the five become one
/// Gather.
enum class Hint {
  None,
  Zeros,
  IsFirst,  ///< 1 at the first time step, and 0 at the others.
  IsLast,
  FirstIndex,
  LastIndex,
  FullLengths,  ///< Sequence lengths that all equal the size of the sequence axis.
};

/// A tensor with CNTK's view of its axes. `value` is [batch, time, sample...], without the dynamic
/// axes that the tensor doesn't have.
struct Minibatch {
  /// Returns another value with the same dynamic axes.
  Minibatch with(ir::Value other) const { return {other, axes}; }

  /// Returns the rank of one sample.
  int64_t rank() const { return value.rank() - axes.count(); }
  ir::Shape sample_shape() const { return support::sublist(value.shape(), axes.count()); }
  /// Converts a CNTK static axis, counted from the fastest-varying one, to an axis of `value`.
  int64_t axis(int64_t static_axis) const;
  support::Ints sample_axes() const { return support::iota(axes.count(), value.rank()); }

  /// Adds leading axes of size 1 to each sample until it has this rank.
  Minibatch unsqueezed_to(int64_t sample_rank) const;
  /// Reshapes each sample to `shape`, which is in NumPy's order.
  Minibatch reshaped(const ir::Terms& shape) const;
  /// Flattens each sample to a vector.
  Minibatch flattened() const;
  /// Broadcasts the samples to the dynamic axes of `layout`, which must include this tensor's.
  Minibatch broadcast_to(const DynamicAxes& layout) const;
  /// Returns the value with `fill` past the end of each sequence.
  ir::Value masked(ir::Term fill) const;

  /// Returns all samples along one leading axis, as ONNX layers expect them.
  ir::Value samples() const;
  /// Undoes `samples()` for a result that has one entry per sample.
  Minibatch from_samples(ir::Value result) const;
  /// Gathers the time steps at `indices` from each sequence. `indices` is [batch] or [batch, n].
  ir::Value steps_at(ir::Value indices) const;

  ir::Value value;
  DynamicAxes axes = {};

  Hint hint = Hint::None;
  /// Whether every sequence of the batch is known to hold the same values.
  bool is_uniform = false;
  /// A cheaper value for the time step of each sequence at `Hint::FirstIndex` or `Hint::LastIndex`.
  std::pair<Hint, ir::Value> final_step = {};
  std::optional<Placement> placement = {};
  /// Whether this is a CNTK Constant, which takes the element type of the other operands.
  bool adapts_dtype = false;
};

using Minibatches = std::vector<Minibatch>;

/// Returns the dynamic axes of the operand that has the most of them.
DynamicAxes common_axes(const Minibatches& operands);
/// Returns the operands' values with axes of size 1 inserted, so that NumPy's broadcasting gives
/// the same result as CNTK's.
ir::Values aligned(const Minibatches& operands);

}  // namespace graphferry::frontends::cntk
