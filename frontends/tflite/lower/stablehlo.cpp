// The StableHLO operators that LiteRT runs, and its own two that were made for them.

#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

/// Puts `factor` - 1 copies of `fill` between the elements of each axis.
Value dilated(Value x, const Ints& factors, Value fill) {
  require(std::ssize(factors) == x.rank(), "{} dilations don't fit {} axes", factors.size(),
          x.rank());
  for (int64_t axis = 0; axis < std::ssize(factors); ++axis) {
    const int64_t factor = factors[axis];
    require(factor > 0 && factor <= INT32_MAX, "it has a dilation of {}", factor);
    if (factor == 1) continue;
    const Value spaced = pad_axis(unsqueeze(x, {axis + 1}), axis + 1, 0, factor - 1, fill);
    x = slice(flatten(spaced, axis, axis + 2), axis, 0, 1 - factor);
  }
  return x;
}

Values lower_dilate(const Context& op) {
  const Value x = op.stored("x");
  return {dilated(x, op.integers("dilations"), scalar_in(op, "fill", x.dtype()))};
}

Values lower_interior_pad(const Context& op) {
  const Value x = op.stored("x"), fill = scalar_in(op, "fill", x.dtype());
  const Ints factors =
      map(op.integers("between"), [](int64_t count) { return checked_add(count, 1); });
  return {pad(dilated(x, factors, fill),
              to_terms(concatenated(op.integers("before"), op.integers("after"))), fill)};
}

/// A way to combine elements, under its names in the IR and in the two kinds of operator.
struct Combiner {
  std::string_view body;
  Op binary, reduction;
  const char* scatter;
};

/// In the order of REDUCE_WINDOW's functions, from 1.
constexpr auto kCombiners = std::to_array<Combiner>({
    {"STABLEHLO_ADD", Op::Add, Op::ReduceSum, "add"},
    {"STABLEHLO_MULTIPLY", Op::Mul, Op::ReduceProd, "mul"},
    {"STABLEHLO_MINIMUM", Op::Min, Op::ReduceMin, "min"},
    {"STABLEHLO_MAXIMUM", Op::Max, Op::ReduceMax, "max"},
    {"LOGICAL_AND", Op::Min, Op::ReduceMin, "min"},
    {"LOGICAL_OR", Op::Max, Op::ReduceMax, "max"},
});

const Combiner& combiner_of(const Context& op) {
  if (op.source().blocks.empty()) {
    const int64_t function = op.positive("function");
    require(function <= std::ssize(kCombiners), "there is no function {}", function);
    return kCombiners[function - 1];
  }
  const common::SourceBlock& body = op.source().blocks[0];
  if (body.ops.size() == 1 && body.results == body.ops[0].outputs.at(kOutputSlot)) {
    Strings operands;
    for (const auto& [slot, variables] : body.ops[0].inputs)
      operands = concatenated(operands, variables);
    const auto found = std::ranges::find(kCombiners, body.ops[0].type, &Combiner::body);
    if (found != kCombiners.end() && std::ranges::is_permutation(operands, body.arguments))
      return *found;
  }
  refuse("its subgraph must be one sum, product, minimum or maximum of its two arguments");
}

Value as_numbers(Value x) { return x.dtype() == DType::Bool ? cast(x, DType::Int32) : x; }

/// Lowers both window reductions. The order of combining is free, so each axis is done by itself.
Values lower_reduce_window(const Context& op) {
  const Combiner& combiner = combiner_of(op);
  Value x = as_numbers(op.stored("x"));
  const Value first = scalar_in(op, "first", x.dtype());
  const auto per_axis = [&](const char* name, int64_t count, int64_t fallback) {
    const Ints given = op.integers(name);
    const auto fits = [&](int64_t value) {
      return (value > 0 || fallback == 0) && value >= INT32_MIN && value <= INT32_MAX;
    };
    require(given.empty() ||
                (std::ssize(given) == count * x.rank() && std::ranges::all_of(given, fits)),
            "{} is {}, which doesn't fit {} axes", name, to_string(given), x.rank());
    return given.empty() ? Ints(count * x.rank(), fallback) : given;
  };
  const Ints window = per_axis("window", 1, 1), strides = per_axis("strides", 1, 1),
             dilations = per_axis("dilations", 1, 1), pads = per_axis("pads", 2, 0);
  x = dilated(x, per_axis("input_dilations", 1, 1), first);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    x = pad_axis(x, axis, pads[2 * axis], pads[2 * axis + 1], first);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (window[axis] == 1 && strides[axis] == 1) continue;
    const Value room = dim_size(x, axis) - (window[axis] - 1) * dilations[axis];
    const Value starts =
        positions(maximum(room + (strides[axis] - 1), 0) / strides[axis]) * strides[axis];
    const Value offsets = positions(scalar_like(room, window[axis])) * dilations[axis];
    x = reduce(combiner.reduction, gather(x, unsqueeze(starts, {1}) + offsets, axis), {axis + 1});
  }
  return {cast(emit(combiner.binary, {x, first}), op.output_type().dtype)};
}

/// The windows of the data that a gather reads or a scatter writes. Their elements are laid out as
/// [indices..., window...].
struct IndexedWindows {
  explicit IndexedWindows(const Context& op) : x(op.stored("x")) {
    const Value given = indices_in(op, "indices");
    const int64_t vector_axis = op.integer("vector_axis");
    vectors =
        vector_axis == given.rank() ? unsqueeze(given, {-1}) : move_axis(given, vector_axis, -1);
    indexed = normalize_axes(op.integers("indexed_axes"), x.rank());
    kept = iota(0, x.rank());
    const Ints dropped = normalize_axes(op.integers("dropped_axes"), x.rank());
    std::erase_if(kept, [&](int64_t axis) { return contains(dropped, axis); });

    const int64_t rank = vectors.rank() - 1 + std::ssize(kept);
    window_axes = normalize_axes(op.integers("window_axes"), rank);
    require(
        window_axes.size() == kept.size() && !provably_differ(vectors.dim(-1), std::ssize(indexed)),
        "its lists of axes don't fit its operands");
    order = iota(0, rank);
    std::erase_if(order, [&](int64_t axis) { return contains(window_axes, axis); });
    order = concatenated(order, window_axes);
  }

  /// Returns where each window starts along an axis of the data.
  Value starts(int64_t axis) const {
    const auto found = std::ranges::find(indexed, axis);
    const Value each = found == indexed.end() ? expand(scalar_like(vectors, 0),
                                                       {shape_of(vectors, 0, vectors.rank() - 1)})
                                              : gather(vectors, found - indexed.begin(), -1);
    return unsqueeze_back(each, std::ssize(order));
  }

  /// Returns the offsets within a window along one of the `kept` axes.
  Value offsets(int64_t position, Value size) const {
    return unsqueeze_back(positions(size), std::ssize(kept) - position);
  }

  Value x, vectors;
  /// The axes of the data that the vectors index, and those that a window has.
  Ints indexed, kept;
  /// The axes of the other tensor that are those of a window, and all its axes in our layout.
  Ints window_axes, order;
};

/// Lowers STABLEHLO_GATHER, which moves a window as far as it takes to fit.
Values lower_gather_windows(const Context& op) {
  const IndexedWindows windows(op);
  const Value x = windows.x;
  const Ints sizes = op.integers("window");
  require(std::ssize(sizes) == x.rank(), "the window {} doesn't fit {} axes", to_string(sizes),
          x.rank());
  Value cells = scalar_like(windows.vectors, 0);
  for (int64_t axis = 0, position = 0; axis < x.rank(); ++axis) {
    const Value size = scalar_like(cells, sizes[axis]);
    cells = cells * dim_size(x, axis) + clip(windows.starts(axis), 0, dim_size(x, axis) - size);
    if (contains(windows.kept, axis)) cells = cells + windows.offsets(position++, size);
  }
  return {transpose(gather(flatten(x), cells), inverse_permutation(windows.order))};
}

/// Lowers STABLEHLO_SCATTER. Updates that lie outside the data go to a spare element.
Values lower_scatter_windows(const Context& op) {
  const IndexedWindows windows(op);
  const Value x = as_numbers(windows.x);
  const Value updates =
      transpose(as_numbers(op.stored("updates", std::ssize(windows.order))), windows.order);
  Value cells = scalar_like(windows.vectors, 0), is_inside = op.builder().scalar(DType::Bool, 1);
  for (int64_t axis = 0, position = 0; axis < x.rank(); ++axis) {
    Value at = windows.starts(axis);
    if (contains(windows.kept, axis)) {
      at = at + windows.offsets(position, dim_size(updates, position - std::ssize(windows.kept)));
      ++position;
    }
    cells = cells * dim_size(x, axis) + at;
    is_inside = is_inside & (at >= 0) & (at < dim_size(x, axis));
  }
  const common::SourceBlock& body = op.source().blocks[0];
  const bool replaces = body.ops.empty() && body.results == sublist(body.arguments, 1);
  const Value y = scatter_nd(pad_axis(flatten(x), 0, 0, 1),
                             reshape(where(is_inside, cells, num_elements(x)), {-1, 1}),
                             flatten(updates), replaces ? "none" : combiner_of(op).scatter);
  return {cast(reshape(slice(y, 0, 0, -1), {shape_of(x)}), windows.x.dtype())};
}

}  // namespace

Lowerings stablehlo_lowerings() {
  return {
      {"dilate", lower_dilate},
      {"gather_windows", lower_gather_windows},
      {"interior_pad", lower_interior_pad},
      {"reduce_window", lower_reduce_window},
      {"scatter_windows", lower_scatter_windows},
  };
}

}  // namespace graphferry::frontends::tflite
