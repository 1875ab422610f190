#pragma once

#include "frontends/android/context.h"
#include "frontends/common/lowering_registry.h"

// The lowerings that NNAPI and TFLite share, and the parts that their own lowerings use.
namespace graphferry::frontends::android {

using Lowering = Values(const Context&);
using Lowerings = common::LoweringFamily<Lowering>;
using Registry = common::LoweringRegistry<Lowering>;

Lowerings control_lowerings();
Lowerings elementwise_lowerings();
Lowerings indexing_lowerings();
Lowerings layer_lowerings();
Lowerings layout_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings resize_lowerings();

/// Returns the registry of a format, which has the shared lowerings and its own.
inline Registry make_registry(const mappings::ImportTable& table,
                              const std::vector<Lowerings>& own) {
  return {table, concatenated({control_lowerings(), elementwise_lowerings(), indexing_lowerings(),
                               layer_lowerings(), layout_lowerings(), recurrent_lowerings(),
                               reduction_lowerings(), resize_lowerings()},
                              own)};
}

/// Translates one of the operator's subgraphs on these operands, and returns its results.
Values run_subgraph(const Context& op, size_t index, const Values& operands);

/// These return a setting for each spatial axis.
Ints strides_of(const Context& op);
Ints dilations_of(const Context& op);
Ints explicit_pads(const Context& op);
bool pads_to_same(const Context& op);
/// Returns the spatial size of a channels-first filter.
Ints kernel_of(Value filter);

/// A channels-first image, and the strides, dilations and padding of a window over it.
struct WindowedImage {
  Value image;
  Attributes attributes;
};
/// Where runtimes can't pad a dynamic image to SAME, this pads it with `fill`, or else refuses.
WindowedImage windowed(const Context& op, Value x, const Ints& kernel, std::optional<Term> fill);

/// Returns the operand "bias" as real numbers, given the type of the weights that it goes with.
Value real_bias(const Context& op, const TensorType& weights);
void require_scales_along(const TensorType& filter, int64_t axis);

/// The code of tanh, which only recurrent layers have as their activation.
inline constexpr int64_t kTanhActivation = 4;
/// Returns a state as [batch, units]. A scalar is a state that has that value everywhere.
Value state_of(const Context& op, const std::string& name, Value batch, Value units);
/// Advances an LSTM by one step, and returns its output and its cell state.
Values lstm_step(const Context& op);

struct Svdf {
  Value output;
  /// The recent features as [batch, filters, steps], oldest first.
  Value memory;
};
/// Advances an SVDF layer by one step. The past starts at the index `oldest` of its state, which is
/// 0 or 1.
Svdf svdf_step(const Context& op, int64_t oldest);

/// Decodes the operands "anchors" and "deltas", both (y, x, height, width), into [images, anchors,
/// 4] boxes as (y1, x1, y2, x2).
Value decoded_boxes(const Context& op);

}  // namespace graphferry::frontends::android
