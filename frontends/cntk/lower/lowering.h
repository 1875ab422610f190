#pragma once

#include "frontends/cntk/translator.h"
#include "support/error.h"

// Declarations shared by all CNTK lowerings. A lowering returns the outputs of its table row, in
// order.
namespace graphferry::frontends::cntk {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.

Lowerings convolution_lowerings();
Lowerings elementwise_lowerings();
Lowerings layer_lowerings();
Lowerings layout_lowerings();
Lowerings pooling_lowerings();
Lowerings recurrence_lowerings();
Lowerings reduction_lowerings();
Lowerings sequence_lowerings();

/// Applies an IR operator to the row's operands, with CNTK's broadcasting.
Minibatches elementwise(Context& op, Op function);
/// Computes CNTK's logarithm, which is -85.1 for inputs below 1e-37.
Value clipped_log(Value x);
/// Returns the size of a dimension, and refuses the operator if the dimension is dynamic.
int64_t static_dim(const Dim& dim);
/// Returns the sample shape in NumPy's order, if the file declares a static one.
std::optional<Ints> declared_shape(const Variable& variable);

/// Returns the placement of `x`. An image without one is its own origin.
inline Placement placement_of(const Minibatch& x) {
  return x.placement.value_or(Placement{x.value});
}

/// The settings of a PastValue or FutureValue node: its direction, offset and initial state.
struct Delay {
  explicit Delay(Context& op);
  /// Returns the time steps that precede each sequence (or follow it, for FutureValue), as [batch,
  /// offset, sample...].
  Value boundary(Value batch, const Terms& sample) const;

  bool looks_back;
  int64_t offset;
  Minibatch initial;
};

}  // namespace graphferry::frontends::cntk
