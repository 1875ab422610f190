#include "backends/paddle/rewrite/patterns.h"
#include "ir/ops/geometry.h"

namespace graphferry::backends::paddle {
namespace {

/// The maximum rank that Paddle's `slice` supports.
constexpr int64_t kMaxSlicedAxes = 6;

/// One axis of a Slice.
struct Bounds {
  int64_t axis;
  Value start;
  Value end;
  Value step;

  static std::vector<Bounds> of(const Match& match) {
    std::vector<Bounds> all;
    for (int64_t axis : normalize_axes(match["axes"].ints(), match.input(0).rank())) {
      const auto entry = [&](size_t input) {
        return match.input(input) ? gather(cast(match.input(input), DType::Int64), std::ssize(all))
                                  : match.builder().scalar(DType::Int64, 1);
      };
      all.push_back({axis, entry(1), entry(2), entry(3)});
    }
    return all;
  }

  static int64_t number(Value bound) { return bound.constant().to_ints()[0]; }
  bool is_static() const { return start.constant() && end.constant() && step.constant(); }
  bool runs_to_end() const { return end.constant() && number(end) >= INT32_MAX; }
  bool spans_axis() const { return is_all(start, 0) && runs_to_end(); }
  /// Whether the end can't lie before the start, whatever the axis's size.
  bool is_ordered() const {
    if (is_all(start, 0) || runs_to_end()) return true;
    return is_static() && number(start) <= number(end) && (number(start) < 0) == (number(end) < 0);
  }
  bool is_reversal() const {
    return is_static() && number(start) == -1 && number(step) == -1 && number(end) <= -INT32_MAX;
  }
};

Value clamp_bound(Value bound, Value size, Term low, Term high) {
  return minimum(maximum(from_front(bound, size), low), high);
}

Value slice_by_gathering(Value x, const Bounds& bounds) {
  const Value size = dim_size(x, bounds.axis);
  const Value back = cast(bounds.step < 0, DType::Int64);
  const Value start = clamp_bound(bounds.start, size, 0, size - back);
  const Value end = clamp_bound(bounds.end, size, -back, size - back);
  return gather(x, emit(Op::Range, {start, end, bounds.step}), bounds.axis);
}

/// Reduces a Slice to forms that Paddle supports: a step of 1, a larger step with bounds that are
/// known to fit, or the reversal of one whole axis. Paddle's releases disagree on any other
/// negative step, and `flip` takes no type narrower than 32 bits.
Values rewrite_slice(const Match& match) {
  Value x = match.input(0);
  const std::vector<Bounds> all = Bounds::of(match);
  if (all.empty()) return {x};
  const auto is_dense = [](const Bounds& bounds) { return is_all(bounds.step, 1); };
  // Paddle 2's `strided_slice` takes an element even from an empty range.
  const auto is_strided = [&](const Bounds& bounds) {
    return bounds.is_static() && Bounds::number(bounds.step) > 0 &&
           (bounds.spans_axis() || match.node.outputs[0].dim(bounds.axis).is_constant()) &&
           match.node.outputs[0].dim(bounds.axis) != 0;
  };
  const bool flips = all.size() == 1 && all[0].is_reversal() && size_of(x.dtype()) >= 4;
  if (x.rank() <= kMaxSlicedAxes &&
      (std::ranges::all_of(all, is_dense) || std::ranges::all_of(all, is_strided) || flips)) {
    return {};
  }
  if (all.size() == 1) {
    const auto [axis, start, end, step] = all[0];
    if (x.rank() > kMaxSlicedAxes || !step.constant() || Bounds::number(step) < 0)
      return {slice_by_gathering(x, all[0])};
    x = slice(x, axis, start, end);
    return {x.dim(axis) == 0 ? x : slice(x, axis, 0, kToEnd, step)};
  }
  for (const Bounds& bounds : all) x = slice(x, bounds.axis, bounds.start, bounds.end, bounds.step);
  return {x};
}

/// Clamps the bounds, because Paddle fails if a slice ends before it starts.
Values adapt_slice(const Match& match) {
  const Value x = match.input(0);
  Terms starts, ends;
  for (Bounds bounds : Bounds::of(match)) {
    if (bounds.is_reversal()) return {};
    const Value size = dim_size(x, bounds.axis);
    if (!bounds.is_ordered() || (bounds.is_static() && size.constant())) {
      bounds.start = clamp_bound(bounds.start, size, 0, size);
      bounds.end = clamp_bound(bounds.end, size, bounds.start, size);
    }
    starts.emplace_back(bounds.start);
    ends.emplace_back(bounds.end);
  }
  return match.rebuilt({x, index_vector(match.builder(), starts),
                        index_vector(match.builder(), ends), match.input(3)});
}

/// Flattens the indices, because only an embedding takes more than a vector. A constant scalar
/// index stays, and is written as a slice.
Values rewrite_gather(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const bool slices = indices.rank() == 0 && indices.constant() && x.rank() <= kMaxSlicedAxes;
  if (indices.rank() == 1 || slices || is_embedding(match.node)) return {};
  const int64_t axis = match.axis();
  const Value rows = gather(x, flatten(indices), axis);
  if (indices.rank() == 0) return {squeeze(rows, {axis})};
  return {reshape(rows, {shape_of(x, 0, axis), shape_of(indices), shape_of(x, axis + 1)})};
}

Values adapt_gather(const Match& match) {
  if (match.input(1).rank() == 0) return {};
  return match.rebuilt(
      {match.input(0), nonnegative_indices(match, 1, dim_size(match.input(0), match.axis()))});
}

Values adapt_gather_nd(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  return match.rebuilt({x, nonnegative_indices(match, 1, shape_of(x, 0, indices.dim(-1).value()))});
}

/// Crops the data, because Paddle requires the indices to span every axis but the indexed one.
Values adapt_gather_elements(const Match& match) {
  Value x = match.input(0);
  const Value indices = nonnegative_indices(match, 1, dim_size(x, match.axis()));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (axis != match.axis() && x.dim(axis) != indices.dim(axis))
      x = slice(x, axis, 0, dim_size(indices, axis));
  }
  return {gather_elements(x, indices, match.axis())};
}

bool has_no_updates(const Match& match) { return contains(match.input(2).shape(), 0); }

/// Scatters into the flattened tensor, unless the indices span every axis but the indexed one, as
/// Paddle requires.
Values rewrite_scatter_elements(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  if (has_no_updates(match)) return {x};
  const auto spans = [&](int64_t axis) {
    return axis == match.axis() || x.dim(axis) == indices.dim(axis);
  };
  if (std::ranges::all_of(iota(0, x.rank()), spans)) return {};
  const Value flat =
      match.rebuilt({flatten(x), flat_positions(match), flatten(match.input(2))}, {{"axis", 0}})[0];
  return {reshape(flat, {shape_of(x)})};
}

Values adapt_scatter_elements(const Match& match) {
  const Value x = match.input(0);
  return match.rebuilt(
      {x, nonnegative_indices(match, 1, dim_size(x, match.axis())), match.input(2)},
      {{"axis", match.axis()}});
}

/// Reduces ScatterND to forms that Paddle supports. Paddle can add at any indices, but overwrites
/// only whole rows, and has the other reductions only along an axis.
Values rewrite_scatter_nd(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const std::string& reduction = match["reduction"].text();
  const int64_t depth = indices.dim(-1).value();
  if (has_no_updates(match)) return {x};
  if (reduction == "add" || (reduction == "none" && depth == 1 && indices.rank() == 2)) return {};
  Value rows = flat_rows(match);
  const Value table = reshape(x, {num_elements(x, 0, depth), num_elements(x, depth)});
  const Value updates = reshape(match.input(2), {dim_size(rows, 0), num_elements(x, depth)});
  rows = unsqueeze(rows, {1});
  if (reduction == "none") return {reshape(scatter_nd(table, rows, updates), {shape_of(x)})};
  const Value flat_indices = rows * dim_size(table, 1) + positions(dim_size(table, 1));
  return {
      reshape(scatter_elements(flatten(x), flatten(flat_indices), flatten(updates), 0, reduction),
              {shape_of(x)})};
}

Values adapt_scatter_nd(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  return match.rebuilt(
      {x, nonnegative_indices(match, 1, shape_of(x, 0, indices.dim(-1).value())), match.input(2)});
}

}  // namespace

Value from_front(Value indices, Value size) {
  indices = cast(indices, DType::Int64);
  const auto is_negative = [](int64_t index) { return index < 0; };
  if (indices.constant() && std::ranges::none_of(indices.constant().to_ints(), is_negative))
    return indices;
  return indices + cast(indices < 0, DType::Int64) * size;
}

Value nonnegative_indices(const Match& match, size_t operand, Value size) {
  const bool is_nonnegative =
      match.analysis<SignAnalysis>().is_nonnegative(match.node.inputs[operand]);
  return is_nonnegative ? cast(match.input(operand), DType::Int64)
                        : from_front(match.input(operand), size);
}

Value flat_positions(const Match& match) {
  const Value x = match.input(0);
  Value flat = match.builder().scalar(DType::Int64, 0);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value size = dim_size(x, axis);
    flat = flat * size + (axis == match.axis() ? nonnegative_indices(match, 1, size)
                                               : positions_along(match.input(1), axis));
  }
  return flatten(flat);
}

Value flat_rows(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const int64_t depth = indices.dim(-1).value();
  const Value tuples = nonnegative_indices(match, 1, shape_of(x, 0, depth));
  Value rows =
      expand(match.builder().scalar(DType::Int64, 0), {shape_of(indices, 0, indices.rank() - 1)});
  for (int64_t axis = 0; axis < depth; ++axis)
    rows = rows * dim_size(x, axis) + gather(tuples, axis, -1);
  return flatten(rows);
}

Values gather_flattened(const Match& match) {
  return {
      reshape(gather(flatten(match.input(0)), flat_positions(match)), {shape_of(match.input(1))})};
}

PatternFamily indexing_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"flatten-gather-indices", {Gather}, rewrite_gather},
      {"flatten-scatter-elements", {ScatterElements}, rewrite_scatter_elements},
      {"scatter-nd-by-rows", {ScatterND}, rewrite_scatter_nd},
      {"strided-slice", {Slice}, rewrite_slice},
  };
  const common::Patterns adaptations = {
      {"wrap-gather-indices", {Gather}, adapt_gather},
      {"crop-gather-elements", {GatherElements}, adapt_gather_elements},
      {"wrap-gather-nd-indices", {GatherND}, adapt_gather_nd},
      {"wrap-scatter-indices", {ScatterElements}, adapt_scatter_elements},
      {"wrap-scatter-nd-indices", {ScatterND}, adapt_scatter_nd},
      {"clamp-slice-bounds", {Slice}, adapt_slice},
  };
  return {rewrites, adaptations};
}

}  // namespace graphferry::backends::paddle
