#include <cmath>

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns the top `k` values and their indices. A scalar is returned unchanged, with index 0.
Values ranked(Value x, Term k, int64_t axis, bool largest) {
  if (x.rank() == 0) return {x, x.builder().scalar(DType::Int64, 0)};
  const Ranked best = top_k(x, k, axis, largest);
  return {best.values, best.indices};
}

Values lower_top_k(Context& op) {
  const Value x = op.input("X"), k = op.scalar("k");
  const int64_t axis = op["axis"].integer();
  const bool largest = op["largest"].flag();
  if (x.rank() == 0) return ranked(x, k, axis, largest);
  return op.builder().emit(Op::TopK, {x, index_vector(op.builder(), {k})},
                           {{"axis", axis}, {"largest", largest}, {"any_tie_order", 1}});
}

Values lower_argsort(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  return ranked(x, dim_size(unsqueeze_front(x, 1), axis), axis, op["descending"].flag());
}

Values lower_kth_value(Context& op) {
  const int64_t axis = op["axis"].integer();
  const Term last = op["keepdim"].flag() ? Term(op.builder().integers({-1})) : Term(-1);
  return map(ranked(op.input("X"), positive(op, "k"), axis, false), [&](Value smallest) {
    return smallest.rank() == 0 ? smallest : gather(smallest, last, axis);
  });
}

/// Finds each value's insertion index in a sorted sequence. NaN and both infinities go after all
/// elements (phi/kernels/impl/searchsorted_kernel_impl.h).
Values lower_search_sorted(Context& op) {
  const DType dtype = promoted(op.input("SortedSequence").dtype(), op.input("Values").dtype());
  const Value sorted = cast(op.input("SortedSequence"), dtype);
  const Value values = unsqueeze(cast(op.input("Values"), dtype), {-1});
  const Value row = sorted.rank() == 1 ? sorted : unsqueeze(sorted, {-2});
  Value is_after = op["right"].flag() ? row > values : row >= values;
  if (is_float(op.input("Values").dtype())) is_after = is_after & (abs(values) < HUGE_VAL);
  return {cast(count(~is_after, {-1}), op["out_int32"].flag() ? DType::Int32 : DType::Int64)};
}

Values lower_unique(Context& op) {
  const Ints axis = op["axis"].ints();
  Attributes attributes = {{"sorted", op["is_sorted"]}};
  if (!axis.empty()) attributes.set("axis", axis);
  Values results = op.builder().emit(Op::Unique, {op.input("X")}, attributes);
  for (size_t i = 1; i < results.size(); ++i)
    results[i] = cast(results[i], op.dtype("dtype", DType::Int64));
  return results;
}

Values lower_unique_consecutive(Context& op) {
  const Ints listed = op["axis"].ints();
  const int64_t axis = listed.empty() ? 0 : listed[0];
  const Value x = listed.empty() ? flatten(op.input("X")) : op.input("X");
  const Value rows = flatten(move_axis(x, axis, 0), 1);
  const Value index = positions(dim_size(rows, 0));
  const Value is_first = equal(index, 0) | any(~equal(rows, gather(rows, index - 1)), {1});
  const Value firsts = true_positions(is_first);
  const Value ends = slice(index_vector(op.builder(), {firsts, dim_size(rows, 0)}), 0, 1, kToEnd);
  const DType dtype = op.dtype("dtype") == DType::Int32 ? DType::Int32 : DType::Int64;
  return {gather(x, firsts, axis), cast(cumulative_sum(cast(is_first, DType::Int64), 0) - 1, dtype),
          cast(ends - firsts, dtype)};
}

Value totals_by_bin(Value bins, Value weights, Term count) {
  return scatter_elements(expand(scalar_like(weights, 0), {count}), bins, weights, 0, "add");
}

Values lower_bincount(Context& op) {
  const Value x = cast(op.input("X"), DType::Int64);
  const Value weights = op.optional_input("Weights");
  const Value size =
      reduce(Op::ReduceMax, index_vector(op.builder(), {x + 1, op.scalar("minlength")}));
  if (!weights) return {totals_by_bin(x, filled_like(x, 1), size)};
  return {totals_by_bin(
      x, cast(weights, weights.dtype() == DType::Float32 ? DType::Float32 : DType::Float64), size)};
}

Values lower_histogram(Context& op) {
  const Value x = flatten(op.input("X"));
  const Value weights = op.optional_input("Weight");
  const int64_t bins = positive(op, "bins");
  Value low = op.scalar("min", x.dtype());
  Value high = op.scalar("max", x.dtype());
  if (op["min"].same_as(op["max"])) {  // The range then comes from the data.
    low = reduce(Op::ReduceMin, x);
    high = reduce(Op::ReduceMax, x);
    const Value margin = cast(equal(low, high), x.dtype());
    low = low - margin;
    high = high + margin;
  }
  const Value inside = (x >= low) & (x <= high);
  const Value bin =
      minimum(cast((where(inside, x, low) - low) * bins / (high - low), DType::Int64), bins - 1);
  const Value shares = weights ? where(inside, cast(flatten(weights), DType::Float32), 0)
                               : cast(inside, DType::Int64);
  const Value totals = totals_by_bin(bin, shares, bins);
  if (!op["density"].flag()) return {totals};
  const Value real = cast(totals, DType::Float32);
  return {real / sum(real) / (cast(high - low, DType::Float32) / bins)};
}

}  // namespace

Lowerings sorting_lowerings() {
  return {
      {"argsort", lower_argsort},
      {"bincount", lower_bincount},
      {"histogram", lower_histogram},
      {"kth_value", lower_kth_value},
      {"search_sorted", lower_search_sorted},
      {"top_k", lower_top_k},
      {"unique", lower_unique},
      {"unique_consecutive", lower_unique_consecutive},
  };
}

}  // namespace graphferry::frontends::paddle
