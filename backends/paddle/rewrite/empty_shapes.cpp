// Reshape and Expand of a tensor that may be empty, in Paddle 2.

#include "backends/paddle/rewrite/padding.h"
#include "backends/paddle/rewrite/patterns.h"
#include "ir/build/reshapes.h"

namespace graphferry::backends::paddle {
namespace {

/// Reshapes the tensor together with a padding row. That works if the same number of elements lies
/// before the padded axis in both shapes. Returns no values otherwise.
Values reshape_with_padding_row(const Match& match) {
  const Emptiness& emptiness = match.analysis<Emptiness>();
  const Value x = match.node.inputs[0], y = match.node.outputs[0];
  if (emptiness.axes(x).size() != 1 || emptiness.axes(y).size() != 1) return {};
  const int64_t from = emptiness.axes(x)[0], to = emptiness.axes(y)[0];
  Ints input_padding(x.rank(), 0), output_padding(y.rank(), 0);
  const auto multiple = [](const Dim& larger, const Dim& smaller) -> int64_t {
    const Dim factor = divide_exactly(larger, smaller);
    return factor.is_constant() && smaller * factor == larger ? factor.value() : 1;
  };
  input_padding[from] = multiple(x.dim(from), y.dim(to));
  output_padding[to] = multiple(y.dim(to), x.dim(from));
  if (x.dim(from) * output_padding[to] != y.dim(to) * input_padding[from] ||
      element_count(sublist(x.shape(), 0, from)) != element_count(sublist(y.shape(), 0, to))) {
    return {};
  }
  const Value target = cast(match.input(1), DType::Int64);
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
  const Value padded = append_padding(match.input(0), input_padding, 0);
  return {remove_padding(emit(Op::Reshape, {padded, index_vector(match.builder(), others)}),
                         output_padding)};
}

}  // namespace

/// Keeps a Reshape from seeing an empty tensor. Paddle 2 allocates no memory for the result, so its
/// consumers fail. If a padding row can't survive the reshape, arbitrary elements fill a result
/// that has size 1 instead of 0, which is then cropped.
Values guard_reshape(const Match& match) {
  if (Values cheap = reshape_with_padding_row(match); !cheap.empty()) return cheap;
  const Ints& from = empty_axes(match, match.node.inputs[0]);
  const Value result = match.node.outputs[0];
  if (from.empty() || empty_axes(match, result).empty()) return {};
  Ints dynamic_axes = iota(0, result.rank());
  const Contents entries = contents_of(match.input(1).facts()).value();
  // A -1 may become 0 even if its inferred size is static, when another entry is 0 and so copies.
  std::erase_if(dynamic_axes, [&](int64_t axis) {
    return result.dim(axis).is_constant() && result.dim(axis) != 0 && entries[axis] != Dim(-1);
  });
  Value given = cast(match.input(1), DType::Int64);
  if (!match["allowzero"].flag()) given = resolve_copied_dims(match.input(0), given);
  const auto padded_num_elements = [](Value shape) {
    return reduce(Op::ReduceProd, maximum(shape, 1));
  };
  const Value size = num_elements(match.input(0));
  const Value target = maximum(given, 0) - minimum(given, 0) * (size / padded_num_elements(given));
  const Value flat = reshape(pad_if_empty(match.input(0), from), {-1});
  // The Reshape must still fail if the number of elements doesn't match the target.
  const Value size_mismatch = size - reduce(Op::ReduceProd, target);
  const Value indices =
      minimum(positions(padded_num_elements(target) + size_mismatch), dim_size(flat, 0) - 1);
  return {crop_to(emit(Op::Reshape, {gather(flat, indices), maximum(target, 1)}), target,
                  dynamic_axes)};
}

/// Keeps an Expand from seeing an empty tensor. An axis may have size 1 and broadcast, which a
/// padding row would break, so an axis is padded only if it is empty at run time.
Values guard_expand(const Match& match) {
  const Value result = match.node.outputs[0];
  const Ints& maybe_empty_axes = empty_axes(match, result);
  if (maybe_empty_axes.empty() || match.input(1).dim(0) != result.rank()) return {};
  const Value x = pad_if_empty(unsqueeze_front(match.input(0), result.rank()), maybe_empty_axes);
  const Value target = cast(match.input(1), DType::Int64);
  return {crop_to(emit(Op::Expand, {x, maximum(target, 1)}), target, maybe_empty_axes)};
}

}  // namespace graphferry::backends::paddle
