#pragma once

#include "frontends/cntk/translator.h"
#include "support/error.h"

// What all of CNTK's lowerings share. Each gives the outputs of its row, in order.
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

/// Applies an IR operator to the row's operands, broadcast as CNTK does it.
Minibatches elementwise(Context& op, Op function);
/// CNTK's logarithm, which is -85.1 below 1e-37.
Value clipped_log(Value x);
/// An extent that the lowering can't do without.
int64_t static_dim(const Dim& extent);
/// A sample's shape in NumPy's order, if the file declares it with no open extent.
std::optional<Ints> declared_shape(const Variable& variable);

inline Placement placement_of(const Minibatch& x) {
  return x.placement.value_or(Placement{x.value});
}

/// What a PastValue or a FutureValue node does at the ends of a sequence.
struct Delay {
  explicit Delay(Context& op);
  /// [batch, offset, sample...]: the steps that precede the sequences, or else follow them.
  Value boundary(Value batch, const Terms& sample) const;

  bool looks_back;
  int64_t offset;
  Minibatch initial;
};

}  // namespace graphferry::frontends::cntk
