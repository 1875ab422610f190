#pragma once

#include "frontends/common/lowering_registry.h"
#include "frontends/common/op_view.h"
#include "ir/build/layout.h"
#include "support/error.h"

// Helpers that the ONNX lowerings share. A lowering returns the outputs of its row, in order.
namespace graphferry::frontends::onnx {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.
using common::OpView;
using Lowering = Values(OpView&);
using Lowerings = common::LoweringFamily<Lowering>;

/// The functions that rows of mappings/onnx/import.yaml name.
const common::LoweringRegistry<Lowering>& lowerings();

Lowerings arithmetic_lowerings();
Lowerings attention_lowerings();
Lowerings control_lowerings();
Lowerings fused_lowerings();
Lowerings image_lowerings();
Lowerings layout_lowerings();
Lowerings quantized_lowerings();
Lowerings reduction_lowerings();
Lowerings signal_lowerings();
Lowerings window_lowerings();

/// Returns the IR operator that the row names as `function`, or else the one with the same name as
/// the ONNX operator.
Op function_of(OpView& op);
/// These lower a standard operator, and also serve onnxruntime's fusions of it.
Values lower_convolution(OpView& op);
Values lower_gemm(OpView& op);
/// Returns `x + bias`, or `x` if the bias is absent.
inline Value biased(Value x, Value bias) { return bias ? x + bias : x; }
/// Casts fp16 to float32, for an operator that we decompose and that runtimes compute in float32.
/// Its intermediate values could otherwise overflow although its result doesn't.
Value at_least_float32(Value x);
/// Reshapes a one-element tensor to a scalar, which is how onnxruntime treats it. Any other value,
/// or an absent one, is returned unchanged.
Value scalar_if_single(Value x);
/// Returns the static length of a list of axes, whose values may be computed at run time.
int64_t count_of(Value axes);
/// Removes duplicates, which runtimes allow, from a constant list of axes of `x`.
Ints distinct_axes(const Tensor& axes, Value x);
/// Returns a boolean vector of length `rank` that is true at each of `axes`.
Value listed(Value axes, int64_t rank);
/// Squeezes `x` at `axes`, which may be computed at run time.
Value squeeze_listed(Value x, Value axes);
/// Returns a vector of length `rank` that has `values` at `axes`, and `others` elsewhere.
Value for_each_axis(Value axes, Value values, Term others, int64_t rank);

}  // namespace graphferry::frontends::onnx
