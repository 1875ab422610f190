#pragma once

#include "frontends/paddle/translator.h"
#include "ir/build/layout.h"
#include "support/error.h"

// Helpers shared by all Paddle lowerings. A lowering returns the outputs of its row, in order.
namespace graphferry::frontends::paddle {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.

Lowerings activation_lowerings();
Lowerings alignment_lowerings();
Lowerings arithmetic_lowerings();
Lowerings box_lowerings();
Lowerings complex_lowerings();
Lowerings control_lowerings();
Lowerings convolution_lowerings();
Lowerings creation_lowerings();
Lowerings decoding_lowerings();
Lowerings factorization_lowerings();
Lowerings image_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings linear_algebra_lowerings();
Lowerings loss_lowerings();
Lowerings message_passing_lowerings();
Lowerings normalization_lowerings();
Lowerings proposal_lowerings();
Lowerings quantization_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings sequence_lowerings();
Lowerings signal_lowerings();
Lowerings slicing_lowerings();
Lowerings sorting_lowerings();
Lowerings special_function_lowerings();
Lowerings statistics_lowerings();
Lowerings suppression_lowerings();
Lowerings weight_only_lowerings();
Lowerings yolo_loss_lowerings();

/// Returns the IR operator that the row names in `function`.
Op function_of(Context& op);
/// Returns a scalar argument, as a number if it is constant, so that adding 0 or multiplying by 1
/// emits no node.
Term term_of(Context& op, std::string_view argument, DType dtype);
/// Returns an argument that must be a list of exactly `count` integers.
Ints ints_of(Context& op, std::string_view argument, size_t count);
/// Returns an argument that must be a positive integer.
int64_t positive(Context& op, std::string_view argument);
/// Returns an input, cast to float64.
Value float64_input(Context& op, std::string_view slot);
/// Returns a dimension that the lowering needs to be static.
int64_t static_dim(Value x, int64_t axis);
/// Returns a constant with the given values and shape, and the element type of `model`.
Value constant_like(Value model, const Floats& values, const Ints& shape);
/// Reshapes a vector so that it broadcasts along one axis of `x`.
Value along_axis(Value vector, Value x, int64_t axis);
/// Returns the permutation that moves `axes` to the end, in their order.
Ints moved_to_end(const Ints& axes, int64_t rank);
/// Returns an empty tensor array.
Value empty_array(Context& op, DType dtype);
/// Returns a copy of `x` that can have its own notes.
Value distinct(Value x);
/// Returns the common type of two operands, following C++'s type promotion.
DType promoted(DType a, DType b);
/// Compares as Paddle's `equal` does: floats are equal if they differ by less than the argument
/// `tolerance` (phi/kernels/funcs/compare_functors.h).
Value nearly_equal(Context& op, Value a, Value b);
/// Refuses an operator whose argument `is_test` is false. Paddle's executor then runs in training
/// mode, while its predictor uses inference mode for some operators and training mode for others.
void require_inference(Context& op);
/// Keeps constant weights as int8 behind a DequantizeLinear, if they fit int8 exactly and either
/// they are int8 already or the float32 activations are quantized.
Value weights_for(Context& op, Value activations, Value weights);

/// Converts between channels-first and the data layout in the argument `layout`.
class Layout {
 public:
  explicit Layout(Context& op);

  bool is_channels_last() const { return channels_last_; }
  Value to_channels_first(Value x) const { return channels_last_ ? move_axis(x, -1, 1) : x; }
  Value restore(Value y) const { return channels_last_ ? move_axis(y, 1, -1) : y; }

 private:
  bool channels_last_;
};

/// Extracts the sliding windows of an image, as [images, channels, window rows, window columns,
/// rows, columns]. `pads` is top, left, bottom, right.
Value image_windows(Value x, const Ints& kernel, const Ints& strides, const Ints& dilations,
                    const Ints& pads);

}  // namespace graphferry::frontends::paddle
