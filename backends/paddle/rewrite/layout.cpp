#include <cmath>

#include "backends/paddle/rewrite/patterns.h"
#include "ir/build/reshapes.h"

namespace graphferry::backends::paddle {
namespace {

/// The maximum rank that Paddle's `squeeze` and `unsqueeze` support. Its `reshape` allows more.
constexpr int64_t kMaxSqueezedAxes = 6;

/// Rewrites a Squeeze of a dynamic dimension as a Reshape. Paddle keeps an axis that turns out not
/// to have size 1, so it couldn't infer the rank.
Values rewrite_squeeze(const Match& match) {
  const Value x = match.input(0);
  const Ints axes = normalize_axes(match["axes"].ints(), x.rank());
  if (axes.empty()) return {x};
  const auto is_one = [&](int64_t axis) { return x.dim(axis) == 1; };
  if (x.rank() <= kMaxSqueezedAxes && std::ranges::all_of(axes, is_one)) return {};
  Terms shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!contains(axes, axis)) shape.emplace_back(dim_size(x, axis));
  }
  return {reshape(x, shape)};
}

/// Sorts the axes, because Paddle inserts them one at a time.
Values rewrite_unsqueeze(const Match& match) {
  const Value x = match.input(0);
  const int64_t rank = match.node.outputs[0].rank();
  Ints axes = normalize_axes(match["axes"].ints(), rank);
  if (axes.empty()) return {x};
  std::ranges::sort(axes);
  if (rank <= kMaxSqueezedAxes)
    return axes == match["axes"].ints() ? Values() : Values{unsqueeze(x, axes)};
  Terms shape = map(iota(0, x.rank()), [&](int64_t axis) -> Term { return dim_size(x, axis); });
  for (int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {reshape(x, shape)};
}

/// Makes a 0 in the target mean the same in Paddle as in the IR. Paddle 2 copies the input's
/// dimension, unless the 0 lies past the input's rank. Paddle 3.3 reads it as size 0 whenever the
/// input is empty. For a flattened input, both meanings agree.
Values adapt_reshape(const Match& match) {
  Value x = match.input(0), target = match.input(1);
  if (!match["allowzero"].flag()) {
    const bool is_static =
        x.type().has_rank() && element_count(x.shape()).is_constant() && !contains(x.shape(), 0);
    if (is_paddle_2(match) || is_static) return {};
    return match.rebuilt({x, resolve_copied_dims(x, target)});
  }
  target = resolve_inferred_dim(x, target);
  const bool is_guarded = is_paddle_2(match) && !empty_axes(match, match.node.inputs[0]).empty() &&
                          !empty_axes(match, match.node.outputs[0]).empty();
  return match.rebuilt(
      {zero_copy_changes_shape(x, target) && !is_guarded ? flatten(x) : x, target});
}

Values rewrite_transpose(const Match& match) {
  return std::ranges::is_sorted(match["perm"].ints()) ? match.inputs : Values();
}

Values rewrite_tile(const Match& match) {
  return is_all(match.input(1), 1) ? Values{match.input(0)} : Values();
}

Values rewrite_concat(const Match& match) {
  Values parts = match.inputs;
  std::erase_if(parts, [&](Value part) { return part.dim(match.axis()) == 0; });
  if (parts.empty()) return {match.input(0)};
  return parts.size() == match.inputs.size() && parts.size() > 1
             ? Values()
             : Values{concat(parts, match.axis())};
}

/// With its optimizations off, Paddle 3 gives pools their channels last, and a Concat next to them
/// too if that saves transposes. It then fails unless the axis is that of the channels. It leaves
/// other ranks alone.
Values rewrite_concat_beside_pools(const Match& match) {
  const Values& parts = match.inputs;
  if (is_paddle_2(match) || parts.size() < 2 || !parts[0].type().has_rank() ||
      parts[0].rank() != 4 || match.axis() == 1)
    return {};
  const auto is_pooled = [](Value x) {
    return x.producer() == Op::MaxPool || x.producer() == Op::AveragePool;
  };
  if (std::ranges::none_of(parts, is_pooled) &&
      std::ranges::count(parts, parts[0]) < std::ssize(parts))
    return {};
  const Values raised = map(parts, [](Value x) { return unsqueeze(x, {4}); });
  return {squeeze(concat(raised, match.axis()), {4})};
}

/// Rewrites a Split as slices, unless its sizes are positive constants, as Paddle requires.
Values rewrite_split(const Match& match) {
  const Value x = match.input(0), sizes = match.input(1);
  if (match.node.outputs.size() == 1) return {x};
  if (sizes.constant() && !contains(sizes.constant().to_ints(), 0)) return {};
  Value end = scalar_like(sizes, 0);
  return map(iota(0, std::ssize(match.node.outputs)), [&](int64_t part) {
    const Value start = std::exchange(end, end + gather(sizes, part));
    return slice(x, match.axis(), start, end);
  });
}

/// One dimension of a broadcast: its symbolic size, and its size at run time.
struct BroadcastDim {
  Dim known;
  Value value;

  /// Broadcasts two dimensions with arithmetic, since Paddle's `where` would itself need a
  /// broadcast.
  BroadcastDim broadcast_with(const BroadcastDim& other) const {
    if (known == other.known || other.known == 1) return *this;
    if (known == 1 || other.known.is_constant()) return other;
    if (known.is_constant()) return *this;
    return {broadcast(known, other.known),
            value + cast(equal(value, 1), DType::Int64) * (other.value - 1)};
  }
};

using BroadcastDims = std::vector<BroadcastDim>;

BroadcastDims dims_of(Value x) {
  return map(iota(0, x.rank()), [&](int64_t axis) {
    return BroadcastDim{x.dim(axis), dim_size(x, axis)};
  });
}

BroadcastDims broadcast_dims(BroadcastDims a, const BroadcastDims& b) {
  if (a.size() < b.size()) return broadcast_dims(b, a);
  for (size_t i = 0; i < b.size(); ++i) {
    BroadcastDim& each = a[a.size() - b.size() + i];
    each = each.broadcast_with(b[i]);
  }
  return a;
}

Value expand_to(Value x, const BroadcastDims& target) {
  if (x.shape() == map(target, [](const BroadcastDim& each) { return each.known; })) return x;
  const Terms shape = map(target, [](const BroadcastDim& each) -> Term { return each.value; });
  return emit(Op::Expand, {x, index_vector(x.builder(), shape)});
}

/// Makes the target the full result shape, as Paddle requires. The IR broadcasts the target with
/// the operand's shape.
Values adapt_expand(const Match& match) {
  const Value x = match.input(0), shape = cast(match.input(1), DType::Int64);
  const std::optional<Contents> known = contents_of(shape.facts());
  const bool all_ones = std::ranges::count(x.shape(), Dim(1)) == x.rank();
  if (!known && x.rank() > 0) refuse("the rank of its result depends on the data");
  if (!known || (all_ones && x.rank() <= std::ssize(*known) && !known->empty())) return {};
  BroadcastDims target;
  for (const std::optional<Dim>& entry : *known)
    target.push_back({entry ? *entry : Dim::unknown(), gather(shape, std::ssize(target))});
  return {expand_to(x, broadcast_dims(target, dims_of(x)))};
}

/// Computes a float Range from an integer one. Paddle computes the length in the range's own type
/// (the IR uses float64), and accumulates the rounding errors of its steps.
Values rewrite_range(const Match& match) {
  const DType dtype = match.input(0).dtype();
  if (!is_float(dtype)) return {};
  const auto precise = [&](size_t input) { return cast(match.input(input), DType::Float64); };
  const Value count = ceil((precise(1) - precise(0)) / precise(2));
  return {cast(positions(count), dtype) * match.input(2) + match.input(0)};
}

/// Clamps the limit, because Paddle fails if the step points away from it.
Values adapt_range(const Match& match) {
  const Value start = match.input(0), limit = match.input(1), step = match.input(2);
  const std::optional<Contents> known = contents_of(limit.facts());
  const bool counts_up = step.constant() && step.constant().to_floats()[0] > 0;
  const bool is_size = known && (*known)[0] && (*known)[0]->is_provably_nonnegative();
  if (counts_up && is_all(start, 0) && is_size) return {};
  const Value end = counts_up ? maximum(limit, start)
                              : where(step > 0, maximum(limit, start), minimum(limit, start));
  return match.rebuilt({start, end, step});
}

/// Pads one axis by non-negative amounts that may be known only at run time.
Value pad_by_concat(Value x, int64_t axis, Value before, Value after, Value fill) {
  const auto margin = [&](Value amount) {
    return expand(fill, {shape_of(x, 0, axis), amount, shape_of(x, axis + 1)});
  };
  return concat({margin(before), x, margin(after)}, axis);
}

/// Applies the negative amounts in `pads`. This runs after padding, because it may remove padding.
Value crop(Value x, Value pads) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value before = minimum(gather(pads, axis), 0);
    const Value after = minimum(gather(pads, x.rank() + axis), 0);
    if (!is_all(before, 0)) x = slice(x, axis, -before, kToEnd);
    if (!is_all(after, 0))
      x = slice(x, axis, 0, after.constant() ? after : dim_size(x, axis) + after);
  }
  return x;
}

/// Reduces a Pad to forms that Paddle supports: constant amounts and a float32 value. Paddle's
/// reflect and edge modes work only on the last three of five axes, and it reflects only once.
Values rewrite_pad(const Match& match) {
  Value x = match.input(0);
  const Value pads = cast(match.input(1), DType::Int64);
  const int64_t rank = x.rank();
  const std::string& mode = match["mode"].text();
  const Value fill = match.input(2) ? match.input(2) : scalar_like(x, 0);
  if (is_all(pads, 0)) return {x};

  const Ints amounts = pads.constant() ? pads.constant().to_ints() : Ints{-1};
  if (mode == "constant" && pads.constant() && std::ranges::min(amounts) < 0)
    return {crop(pad(x, {maximum(pads, 0)}, fill), pads)};
  bool fits = std::ranges::min(amounts) >= 0 && fits_float32(fill) &&
              std::isfinite(fill.constant().to_floats()[0]) && !contains(x.shape(), 0);
  for (int64_t axis = 0; fits && mode == "reflect" && axis < rank; ++axis) {
    fits = !x.dim(axis).is_constant() ||
           std::max(amounts[axis], amounts[rank + axis]) < x.dim(axis).value();
  }
  const bool is_image = fits && 3 <= rank && rank <= 5 &&
                        all_equal({amounts[0], amounts[1], amounts[rank], amounts[rank + 1]}, 0);
  if (is_image && rank < 5) {
    Ints lifted = amounts;
    for (int64_t position : {rank, int64_t{0}}) lifted.insert(lifted.begin() + position, 0);
    return {squeeze(pad(unsqueeze(x, {2}), to_terms(lifted), fill, mode), {2})};
  }
  if (is_image || (fits && mode == "constant")) return {};

  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value before = gather(pads, axis), after = gather(pads, rank + axis);
    if (is_all(before, 0) && is_all(after, 0)) continue;
    x = mode == "constant" ? pad_by_concat(x, axis, maximum(before, 0), maximum(after, 0), fill)
                           : pad_by_gathering(x, axis, before, after, mode == "reflect");
  }
  return {mode == "constant" ? crop(x, pads) : x};
}

}  // namespace

Value pad_by_gathering(Value x, int64_t axis, Value before, Value after, bool reflects) {
  const Value last = dim_size(x, axis) - 1;
  const Value index = positions(last + 1 + before + after) - before;
  if (!reflects) return gather(x, minimum(maximum(index, 0), last), axis);
  return gather(x, last - abs(floored_remainder(index, maximum(last * 2, 1)) - last), axis);
}

Values broadcast_together(const Values& operands, int64_t kept) {
  BroadcastDims all;
  for (Value x : operands) all = broadcast_dims(all, sublist(dims_of(x), 0, x.rank() - kept));
  return map(operands, [&](Value x) {
    return expand_to(x, concatenated(all, sublist(dims_of(x), x.rank() - kept)));
  });
}

PatternFamily layout_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"drop-empty-concat-parts", {Concat}, rewrite_concat},
      {"concat-beside-pools", {Concat}, rewrite_concat_beside_pools},
      {"pad-forms", {Pad}, rewrite_pad},
      {"float-range", {Range}, rewrite_range},
      {"split-by-slices", {Split}, rewrite_split},
      {"squeeze-by-reshape", {Squeeze}, rewrite_squeeze},
      {"remove-no-op-tile", {Tile}, rewrite_tile},
      {"remove-no-op-transpose", {Transpose}, rewrite_transpose},
      {"sort-unsqueeze-axes", {Unsqueeze}, rewrite_unsqueeze},
  };
  const common::Patterns adaptations = {
      {"expand-to-full-shape", {Expand}, adapt_expand},
      {"clamp-range-limit", {Range}, adapt_range},
      {"reshape-with-zeros", {Reshape}, adapt_reshape},
  };
  return {rewrites, adaptations};
}

}  // namespace graphferry::backends::paddle
