// Cumulative and order statistics.

#include <cfloat>
#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/scan.h"

namespace graphferry::frontends::paddle {
namespace {

Value is_nan(Value x) {
  return is_float(x.dtype()) ? emit(Op::IsNaN, {x})
                             : expand(x.builder().scalar(DType::Bool, 0), {shape_of(x)});
}

/// Lowers cummax and cummin. The last of equal elements wins, and NaN wins over every number.
Values lower_cumulative_extreme(Context& op) {
  const Value given = op.input("x"), x = unsqueeze_front(given, 1);
  const int64_t axis = op["axis"].integer();
  const Op comparison = function_of(op);
  const Value index = expand(positions_along(x, axis), {shape_of(x)});
  const Values best = scan_along({x, index}, axis, [&](const Values& earlier, const Values& later) {
    const Value wins = is_nan(later[0]) | emit(comparison, {later[0], earlier[0]});
    return Values{where(wins, later[0], earlier[0]), where(wins, later[1], earlier[1])};
  });
  return {reshape(best[0], {shape_of(given)}),
          cast(reshape(best[1], {shape_of(given)}), op.dtype("dtype", DType::Int64))};
}

/// The sum starts from the lowest float, and a single element is copied
/// (phi/kernels/cpu/cum_kernel.cc).
Values lower_log_cumulative_sum_exp(Context& op) {
  const bool is_reversed = op["reverse"].flag();
  op.skip("axis");
  const int64_t axis = op["flatten"].flag() ? 0 : op["axis"].integer();
  const Value x = op["flatten"].flag() ? flatten(op.input("X")) : op.input("X");
  const double lowest = x.dtype() == DType::Float64 ? -DBL_MAX : -FLT_MAX;
  const auto oriented = [&](Value each) { return is_reversed ? reverse(each, axis) : each; };
  Value terms = oriented(unsqueeze_front(where(x < lowest, lowest, x), 1));
  if (op["exclusive"].flag()) terms = slice(pad_axis(terms, axis, 1, 0, lowest), axis, 0, -1);
  const Value sums = reshape(oriented(cumulative_log_sum_exp(terms, axis)), {shape_of(x)});
  const bool may_be_single = !provably_differ(element_count(x.shape()), 1);
  return {may_be_single ? where(equal(num_elements(x), 1), x, sums) : sums};
}

/// The operand of a reduction, with the reduced axes merged into the last one.
class Rows {
 public:
  /// An empty list of axes means all.
  Rows(Value x, const Ints& axes, bool keeps_axes) {
    Ints reduced =
        axes.empty() || x.rank() == 0 ? iota(0, x.rank()) : normalize_axes(axes, x.rank());
    const Value moved = transpose(x, moved_to_end(reduced, x.rank()));
    values = flatten(unsqueeze_front(moved, 1), x.rank() - std::ssize(reduced));
    std::ranges::sort(reduced);
    if (keeps_axes) restored_axes_ = reduced;
  }

  /// Returns the indices that sort each row, with NaN last.
  Value order() const {
    const Value length = dim_size(values, -1);
    if (!is_float(values.dtype())) return top_k(values, length, -1, false).indices;
    // Runtimes don't agree on where NaN goes. The second sort puts it after infinity.
    const Value by_value =
        top_k(where(is_nan(values), HUGE_VAL, values), length, -1, false).indices;
    const Value keys = cast(is_nan(gather_elements(values, by_value, -1)), DType::Int64) * length +
                       positions(length);
    return gather_elements(by_value, top_k(keys, length, -1, false).indices, -1);
  }

  /// Returns the element at one index of each row. Both keep a last axis of size 1.
  Value at(Value index) const { return gather_elements(values, index, -1); }
  /// Gives a result that has a last axis of size 1 the shape of the reduction.
  Value as_result(Value column) const { return unsqueeze(squeeze(column, {-1}), restored_axes_); }

  Value values;

 private:
  Ints restored_axes_;
};

/// Lowers median and nanmedian. With the mode `min`, the lower of two middle elements is taken. The
/// mode `avg` takes their mean, and its indices are only there for the gradient.
Values lower_median(Context& op) {
  const Rows rows(op.input("X"), op["axis"].ints(), op["keepdim"].flag());
  const std::string mode = op["mode"].text();
  require(mode == "avg" || mode == "min", "there is no mode '{}'", mode);
  const Value missing = is_nan(rows.values), numbers = count(~missing, {-1}, true);
  const Value order = rows.order();
  // A median that doesn't skip NaN is the first NaN, which follows the numbers in the order.
  const Value takes_nan =
      op.row().is_on("skips_nan") ? equal(numbers, 0) : numbers < dim_size(missing, -1);
  const auto index_at = [&](Value rank) {
    return gather_elements(order, where(takes_nan, numbers, rank), -1);
  };
  const Value lower = index_at((numbers - 1) / 2), upper = index_at(numbers / 2);
  if (mode == "avg") {
    const Value middle = (rows.at(lower) + rows.at(upper)) / 2;
    return {rows.as_result(where(equal(lower, upper), rows.at(lower), middle))};
  }
  return {rows.as_result(rows.at(lower)),
          rows.as_result(op.row().is_on("skips_nan") ? where(takes_nan, -1, lower) : lower)};
}

/// Returns the smallest of the most frequent elements, and the index of its last occurrence.
Values lower_mode(Context& op) {
  const Rows rows(op.input("X"), {op["axis"].integer()}, op["keepdim"].flag());
  const Value order = rows.order(), sorted = rows.at(order);
  const Value rank = positions(dim_size(sorted, -1));
  const Value starts = where(equal(sorted, gather(sorted, maximum(rank - 1, 0), -1)), 0, rank);
  const Value run_lengths = rank - scan_along(starts, -1, Op::Max, 0, false);
  const Value index = gather_elements(order, argmax(run_lengths, -1, true), -1);
  return {rows.as_result(rows.at(index)), rows.as_result(index)};
}

}  // namespace

Lowerings statistics_lowerings() {
  return {
      {"cumulative_extreme", lower_cumulative_extreme},
      {"log_cumulative_sum_exp", lower_log_cumulative_sum_exp},
      {"median", lower_median},
      {"mode", lower_mode},
  };
}

}  // namespace graphferry::frontends::paddle
