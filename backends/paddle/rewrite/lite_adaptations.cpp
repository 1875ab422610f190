// What Paddle Lite needs of the operators that other patterns build too. These run late, so they
// build only operators that need no further rewriting.

#include "backends/paddle/rewrite/patterns.h"

namespace graphferry::backends::paddle {
namespace {

Value choose(Value condition, Value a, Value b) {
  return emit(Op::Where, broadcast_together({condition, a, b}));
}

/// ARM has no kernel for the maximum or the minimum of integers.
Values rewrite_extreme(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  if (is_float(a.dtype())) return {};
  return {choose(match.node.op == Op::Max ? a > b : a < b, a, b)};
}

/// Lite multiplies only batches of the same shape (kernels/x86/matmul_v2_compute.h).
Values adapt_matmul(const Match& match) {
  if (match.input(0).rank() < 3 || match.input(1).rank() < 3) return {};
  return match.rebuilt(broadcast_together(match.inputs, 2));
}

/// Lite's logical operators don't broadcast, and its comparisons only a second operand of one
/// element.
Values broadcast_operands(const Match& match) {
  const bool is_against_scalar =
      match.input(0).dtype() != DType::Bool && match.input(1).rank() == 0;
  return is_against_scalar ? Values() : match.rebuilt(broadcast_together(match.inputs));
}

/// Lite's `top_k_v2` finds only the largest floats. Anything else is sorted whole.
Values rewrite_top_k(const Match& match) {
  const Value x = match.input(0);
  const int64_t axis = match.axis();
  if ((is_float(x.dtype()) && match["largest"].flag()) ||
      match.node.outputs[0].dim(axis) == match.node.inputs[0].dim(axis))
    return {};
  return map(match.rebuilt({x, dim_size(x, axis)}),
             [&](Value sorted) { return slice(sorted, axis, 0, match.input(1)); });
}

}  // namespace

common::Patterns lite_broadcasts() {
  using enum Op;
  return {
      {"lite-broadcast-matmul", {MatMul}, adapt_matmul},
      {"lite-broadcast-tests",
       {And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Or, Xor},
       broadcast_operands},
  };
}

common::Patterns lite_final_patterns() {
  using enum Op;
  return {
      {"lite-gather-elements", {GatherElements}, gather_flattened},
      {"lite-integer-extremes", {Max, Min}, rewrite_extreme},
      {"lite-sort-whole", {TopK}, rewrite_top_k},
  };
}

}  // namespace graphferry::backends::paddle
