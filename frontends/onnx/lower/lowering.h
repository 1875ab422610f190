#pragma once

#include "frontends/common/op_view.h"
#include "ir/build/layout.h"
#include "support/error.h"

// What all of ONNX's lowerings share. Each gives the outputs of its row, in order.
namespace graphferry::frontends::onnx {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.
using common::OpView;
using Lowerings = std::map<std::string, Values (*)(OpView&)>;

/// The functions that rows of mappings/onnx/import.yaml name.
const Lowerings& lowerings();

Lowerings arithmetic_lowerings();
Lowerings control_lowerings();
Lowerings image_lowerings();
Lowerings layout_lowerings();
Lowerings reduction_lowerings();
Lowerings window_lowerings();

/// The IR operator that the row gives as `function`, or else the one of the operator's own name.
Op function_of(OpView& op);
/// Casts float16 to float32, in which runtimes compute an operator that we take apart. Its steps
/// could otherwise overflow where its result doesn't.
Value at_least_float32(Value x);
/// A tensor of one element as a scalar, which onnxruntime takes it for. Any other value, or an
/// absent one, is given back.
Value scalar_if_single(Value x);
/// The length of a list of axes that the model may compute.
int64_t count_of(Value axes);
/// A constant list of axes of `x`, without the repeats that runtimes allow in it.
Ints distinct_axes(const Tensor& axes, Value x);
/// For each of `rank` axes, whether such a list has it.
Value listed(Value axes, int64_t rank);
/// Drops axes of extent 1 that the model may compute.
Value squeeze_listed(Value x, Value axes);
/// A vector with an entry for each of `rank` axes: the `values` at `axes`, and else the `others`.
Value for_each_axis(Value axes, Value values, Term others, int64_t rank);

}  // namespace graphferry::frontends::onnx
