#pragma once

#include "frontends/paddle/translator.h"
#include "ir/build/layout.h"
#include "support/error.h"

// What all of Paddle's lowerings share. Each gives the outputs of its row, in order.
namespace graphferry::frontends::paddle {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.

Lowerings activation_lowerings();
Lowerings arithmetic_lowerings();
Lowerings box_lowerings();
Lowerings control_lowerings();
Lowerings convolution_lowerings();
Lowerings creation_lowerings();
Lowerings decoding_lowerings();
Lowerings image_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings linear_algebra_lowerings();
Lowerings normalization_lowerings();
Lowerings proposal_lowerings();
Lowerings quantization_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings sequence_lowerings();
Lowerings slicing_lowerings();
Lowerings sorting_lowerings();
Lowerings suppression_lowerings();

/// The IR operator that the row gives as `function`.
Op function_of(Context& op);
/// A scalar argument as a number if it is known now, so that adding 0 or scaling by 1 builds
/// nothing.
Term term_of(Context& op, std::string_view argument, DType dtype);
/// An argument that is a list of exactly `count` integers.
Ints ints_of(Context& op, std::string_view argument, size_t count);
/// An argument that is a positive integer.
int64_t positive(Context& op, std::string_view argument);
/// Returns a dimension that the lowering needs to be static.
int64_t static_dim(Value x, int64_t axis);
/// A constant of that shape, with the element type of `model`.
Value constant_like(Value model, const Floats& values, const Ints& shape);
/// A vector, shaped to broadcast along one axis of `x`.
Value along_axis(Value vector, Value x, int64_t axis);
/// A tensor array without entries.
Value empty_array(Context& op, DType dtype);
/// A copy that can have notes of its own.
Value distinct(Value x);
/// The type in which C++ computes with two numbers of these types.
DType promoted(DType a, DType b);
/// Paddle's equality, which takes floats as equal if they differ by less than the argument
/// `tolerance` (phi/kernels/funcs/compare_functors.h).
Value nearly_equal(Context& op, Value a, Value b);
/// Refuses an operator whose argument `is_test` is false. Paddle's executor then trains, while its
/// predictor infers with some operators and trains with others.
void require_inference(Context& op);
/// Beside quantized activations, weights that hold small integers stay integers.
Value weights_for(Context& op, Value activations, Value weights);

/// Where an image has its channels, by the argument `layout`.
class Layout {
 public:
  explicit Layout(Context& op);

  bool is_channels_last() const { return channels_last_; }
  Value to_channels_first(Value x) const { return channels_last_ ? move_axis(x, -1, 1) : x; }
  Value restore(Value y) const { return channels_last_ ? move_axis(y, 1, -1) : y; }

 private:
  bool channels_last_;
};

/// The windows of an image, as [images, channels, window rows, window columns, rows, columns].
/// `pads` is top, left, bottom, right.
Value image_windows(Value x, const Ints& kernel, const Ints& strides, const Ints& dilations,
                    const Ints& pads);

}  // namespace graphferry::frontends::paddle
