// Reshape and Expand of a tensor that may be empty, in Paddle 2.

#include "backends/paddle/rewrite/padding.h"
#include "backends/paddle/rewrite/rules.h"
#include "ir/build/reshapes.h"

namespace graphferry::backends::paddle {
namespace {

/// A spare slice stays whole if the same number of elements lies before it in both shapes.
Values reshape_with_spare_slice(const Use& use) {
  const Emptiness& emptiness = use.emptiness;
  const Value x = use.node.inputs[0], y = use.node.outputs[0];
  if (emptiness.axes(x).size() != 1 || emptiness.axes(y).size() != 1) return {};
  const int64_t from = emptiness.axes(x)[0], to = emptiness.axes(y)[0];
  Ints spare(x.rank(), 0), excess(y.rank(), 0);
  const auto multiple = [](const Dim& larger, const Dim& smaller) -> int64_t {
    const Dim factor = divide_exactly(larger, smaller);
    return factor.is_constant() && smaller * factor == larger ? factor.value() : 1;
  };
  spare[from] = multiple(x.dim(from), y.dim(to));
  excess[to] = multiple(y.dim(to), x.dim(from));
  if (x.dim(from) * excess[to] != y.dim(to) * spare[from] ||
      element_count(sublist(x.shape(), 0, from)) != element_count(sublist(y.shape(), 0, to))) {
    return {};
  }
  const Value target = cast(use.input(1), DType::Int64);
  const Contents entries = contents_of(target.facts()).value();
  Terms others;
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    if (axis == to || y.dim(axis).is_constant()) {
      others.emplace_back(axis == to ? -1 : y.dim(axis).value());
    } else if (entries[axis] == Dim(-1)) {
      return {};
    } else {
      others.emplace_back(gather(target, axis));
    }
  }
  const Value lengthened = lengthen(use.input(0), spare, 0);
  return {shorten(emit(Op::Reshape, {lengthened, index_vector(use.builder(), others)}), excess)};
}

}  // namespace

/// Paddle 2 gives a reshaped empty tensor no memory, which whatever reads it then misses. Where a
/// spare slice would be split, any elements fill a result that has 1 for each extent of 0.
Values guard_reshape(const Use& use) {
  if (Values cheap = reshape_with_spare_slice(use); !cheap.empty()) return cheap;
  const Ints& from = use.emptiness.axes(use.node.inputs[0]);
  const Value result = use.node.outputs[0];
  if (from.empty() || use.emptiness.axes(result).empty()) return {};
  Ints open = iota(0, result.rank());
  std::erase_if(
      open, [&](int64_t axis) { return result.dim(axis).is_constant() && result.dim(axis) != 0; });
  Value given = cast(use.input(1), DType::Int64);
  if (!use["allowzero"].flag()) given = with_copies_written_out(use.input(0), given);
  const auto least_volume = [](Value shape) { return reduce(Op::ReduceProd, maximum(shape, 1)); };
  const Value size = num_elements(use.input(0));
  const Value target = maximum(given, 0) - minimum(given, 0) * (size / least_volume(given));
  const Value flat = reshape(never_empty(use.input(0), from), {-1});
  // Elements that don't fit the target must still fail the Reshape.
  const Value misfit = size - reduce(Op::ReduceProd, target);
  const Value picks = minimum(positions(least_volume(target) + misfit), dim_size(flat, 0) - 1);
  return {cut_to(emit(Op::Reshape, {gather(flat, picks), maximum(target, 1)}), target, open)};
}

/// An Expand whose operand may have 1 or the whole extent can't have a spare slice in any case. It
/// gets one only where it is empty.
Values guard_expand(const Use& use) {
  const Value result = use.node.outputs[0];
  const Ints& at_risk = use.emptiness.axes(result);
  if (at_risk.empty() || use.input(1).dim(0) != result.rank()) return {};
  const Value x = never_empty(unsqueeze_front(use.input(0), result.rank()), at_risk);
  const Value target = cast(use.input(1), DType::Int64);
  return {cut_to(emit(Op::Expand, {x, maximum(target, 1)}), target, at_risk)};
}

}  // namespace graphferry::backends::paddle
