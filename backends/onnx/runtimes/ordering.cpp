// Rewrites of TopK. ONNX's lists equal elements in their original order. OpenVINO's and MNN's
// don't.

#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

Ranked in_any_order(Value x, Value k, bool largest = true) {
  const Values found =
      x.builder().emit(Op::TopK, {x, k}, {{"largest", largest}, {"any_tie_order", 1}});
  return {found[0], found[1]};
}

/// Returns the positions of `best`, the first elements of x in sorted order along its last axis:
/// first those that beat the last one, and then those that equal it, each in ascending order.
Value positions_of(Value x, Value best, bool largest) {
  const int64_t axis = x.rank() - 1;
  const Value padded = best.dim(axis).lower_bound() > 0 ? best : pad_axis(best, axis, 1, 0);
  const Value last = slice(padded, axis, -1, kToEnd);
  const auto small = [](Value number) { return cast(number, DType::Int32); };
  const Value size = small(dim_size(x, axis)),
              earliness = size - small(positions(dim_size(x, axis)));
  const Value grade = small(largest ? x > last : last > x) * 2 + small(equal(x, last));
  return in_any_order(grade * size + earliness, shape_of(best, axis)).indices;
}

/// Returns the indices of a stable sort along the last axis. It sorts by the number of each group
/// of equal elements and then by position, so that no two keys are equal.
Value stable_order(Value x, bool largest) {
  const int64_t axis = x.rank() - 1;
  const Value size = shape_of(x, axis);
  const Ranked sorted = in_any_order(x, size, largest);
  const Value before = gather(sorted.values, maximum(positions(dim_size(x, axis)) - 1, 0), axis);
  const Value groups = cumulative_sum(1 - cast(equal(sorted.values, before), DType::Int64), axis);
  return gather_elements(sorted.indices,
                         in_any_order(-(groups * size + sorted.indices), size).indices, axis);
}

Value stable_indices(Value x, Value best, bool largest) {
  if (best.dim(-1) == x.dim(-1)) return stable_order(x, largest);
  const Value chosen = positions_of(x, best, largest);
  return gather_elements(chosen, stable_order(gather_elements(x, chosen, -1), largest), -1);
}

Values stable_top_k(const Match& match) {
  if (match.node.attributes.find("any_tie_order") != nullptr || !match.input(0).type().has_rank() ||
      match.analysis<UseDef>().use_count(match.node.outputs[1]) == 0) {
    return {};
  }
  const Value x = move_axis(match.input(0), match.axis(), -1);
  const bool largest = match["largest"].flag();
  const Value best = in_any_order(x, match.input(1), largest).values;
  return {move_axis(best, -1, match.axis()),
          move_axis(stable_indices(x, best, largest), -1, match.axis())};
}

Values require_small_k(const Match& match) {
  constexpr int64_t kMaxK = 3840;
  const Value k = match.input(1);
  if (k.constant() && k.constant().to_ints().at(0) > kMaxK)
    refuse("the runtime has no TopK of more than {} elements", kMaxK);
  return {};
}

}  // namespace

Rewrites ordering_rewrites() {
  return {.patterns = {{"stable-top-k", {Op::TopK}, stable_top_k, 11},
                       {"top-k-of-at-most-3840", {Op::TopK}, require_small_k}}};
}

}  // namespace graphferry::backends::onnx
