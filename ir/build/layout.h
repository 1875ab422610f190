#pragma once

#include "ir/build/math.h"

// Functions that build shape, layout and indexing operators. Each entry of a `Terms` argument is a
// number or an integer tensor, whose elements are spliced in: `reshape(x, {dim_size(x, 0), -1,
// 4})`.
namespace graphferry::ir {

using Terms = std::vector<Term>;

/// Slice ends that include the last element, or (with a negative step) the first.
inline constexpr int64_t kToEnd = INT64_MAX;
inline constexpr int64_t kToStart = INT64_MIN;

/// Concatenates the elements of all terms into one int64 vector.
Value index_vector(Builder& builder, const Terms& terms);
Terms to_terms(const Ints& numbers);
/// Returns the size of one axis, as an int64 scalar.
Value dim_size(Value x, int64_t axis);
/// Returns the sizes of the axes from `begin` up to `end`, as an int64 vector.
Value shape_of(Value x, int64_t begin = 0, int64_t end = kToEnd);
/// Returns the number of elements in the axes from `begin` up to `end`, as an int64 scalar.
Value num_elements(Value x, int64_t begin = 0, int64_t end = kToEnd);

/// Reshapes `x`. One entry may be -1, and 0 means a size of 0.
Value reshape(Value x, const Terms& shape);
/// Like `reshape`, but an entry of 0 copies the corresponding dimension of `x`.
Value reshape_keeping_zeros(Value x, Value shape);
/// Merges the axes from `begin` up to `end` into one.
Value flatten(Value x, int64_t begin = 0, int64_t end = kToEnd);
Value squeeze(Value x, const Ints& axes);
Value unsqueeze(Value x, const Ints& axes);
/// These add axes of size 1 at the front or at the back, until `x` has rank `rank`.
Value unsqueeze_front(Value x, int64_t rank);
Value unsqueeze_back(Value x, int64_t rank);
Value transpose(Value x, const Ints& permutation);
Value move_axis(Value x, int64_t from, int64_t to);
Value expand(Value x, const Terms& shape);
Value filled_like(Value model, Term number);
Value concat(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
Values split(Value x, const Terms& sizes, int64_t axis);
/// Splits an axis of size `count` into `count` tensors, and drops that axis.
Values unstack(Value x, int64_t count, int64_t axis);
/// Pads `x`. `pads` lists the amounts before each axis, then the amounts after each axis.
Value pad(Value x, const Terms& pads, Term fill = 0, const std::string& mode = "constant");
Value pad_axis(Value x, int64_t axis, Term before, Term after, Term fill = 0);

/// Returns the vector 0, 1, ..., `count` - 1.
Value positions(Value count);
/// The positions along one axis of `x`, shaped to broadcast against it.
Value positions_along(Value x, int64_t axis);
Value slice(Value x, int64_t axis, Term start, Term end, Term step = 1);
Value reverse(Value x, int64_t axis);
/// Gathers along `axis`. An index that is a number or a scalar drops the axis.
Value gather(Value x, Term indices, int64_t axis = 0);
Value gather_elements(Value x, Value indices, int64_t axis);
Value gather_nd(Value x, Value indices);
Value scatter_elements(Value x, Value indices, Value updates, int64_t axis,
                       const std::string& reduction = "none");
Value scatter_nd(Value x, Value indices, Value updates, const std::string& reduction = "none");
/// Returns the index of each true element, one per row.
Value true_indices(Value mask);
/// Returns the positions of the true elements of a boolean vector.
Value true_positions(Value mask);
/// Adds a last axis of size `depth`, which is true at each index.
Value one_hot(Value indices, Term depth);
/// Repeats each index i `lengths[i]` times: lengths [2, 1] give [0, 0, 1].
Value run_numbers(Value lengths);

}  // namespace graphferry::ir
