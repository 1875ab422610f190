#pragma once

#include "ir/build/math.h"

// Shapes, layout and indexing as functions. Wherever they take `Terms`, an entry is a number or an
// integer tensor, whose elements are spliced in: `reshape(x, {extent(x, 0), -1, 4})`.
namespace graphferry::ir {

using Terms = std::vector<Term>;

/// As a slice's end: through the last element, or with a negative step through the first.
inline constexpr int64_t kToEnd = INT64_MAX;
inline constexpr int64_t kToStart = INT64_MIN;

/// All the terms' elements as one int64 vector.
Value index_vector(Builder& builder, const Terms& terms);
Terms to_terms(const Ints& numbers);
/// The extent of one axis, as an int64 scalar.
Value dim_size(Value x, int64_t axis);
/// The extents of the axes from `begin` up to `end`, as an int64 vector.
Value shape_of(Value x, int64_t begin = 0, int64_t end = kToEnd);
/// The number of elements in those axes, as an int64 scalar.
Value num_elements(Value x, int64_t begin = 0, int64_t end = kToEnd);

/// One entry may be -1, and 0 means 0.
Value reshape(Value x, const Terms& shape);
/// Here an entry of 0 keeps the extent that `x` has there.
Value reshape_keeping_zeros(Value x, Value shape);
/// Merges the axes from `begin` up to `end` into one.
Value flatten(Value x, int64_t begin = 0, int64_t end = kToEnd);
Value squeeze(Value x, const Ints& axes);
Value unsqueeze(Value x, const Ints& axes);
/// Adds axes of 1 at the front, or at the back, up to that rank.
Value unsqueeze_front(Value x, int64_t rank);
Value unsqueeze_back(Value x, int64_t rank);
Value transpose(Value x, const Ints& permutation);
Value move_axis(Value x, int64_t from, int64_t to);
Value expand(Value x, const Terms& shape);
Value filled_like(Value model, Term number);
Value concat(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
Values split(Value x, const Terms& sizes, int64_t axis);
/// Splits an axis of `count` into that many tensors without it.
Values unstack(Value x, int64_t count, int64_t axis);
/// `pads` has the amounts before each axis, then those after each.
Value pad(Value x, const Terms& pads, Term fill = 0, const std::string& mode = "constant");
Value pad_axis(Value x, int64_t axis, Term before, Term after, Term fill = 0);

/// 0, 1, ... up to an integer scalar.
Value positions(Value count);
/// The positions along one axis of `x`, shaped to broadcast against it.
Value positions_along(Value x, int64_t axis);
Value slice(Value x, int64_t axis, Term start, Term end, Term step = 1);
Value reverse(Value x, int64_t axis);
/// An index that is a number or a scalar drops the axis.
Value gather(Value x, Term indices, int64_t axis = 0);
Value gather_elements(Value x, Value indices, int64_t axis);
Value gather_nd(Value x, Value indices);
Value scatter_elements(Value x, Value indices, Value updates, int64_t axis,
                       const std::string& reduction = "none");
Value scatter_nd(Value x, Value indices, Value updates, const std::string& reduction = "none");
/// The index of each true element, one to a row.
Value true_indices(Value mask);
/// Where a boolean vector is true.
Value true_positions(Value mask);
/// A new last axis of `depth`, which is true at each index.
Value one_hot(Value indices, Term depth);
/// For runs of these lengths laid end to end: the number of the run that each element is in.
Value run_numbers(Value lengths);

}  // namespace graphferry::ir
