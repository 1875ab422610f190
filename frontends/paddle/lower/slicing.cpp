#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// The slice bounds on one axis, as scalars with Python's semantics.
struct Bounds {
  int64_t axis;
  Value start;
  Value end;
  Value step;
  /// Whether the axis is indexed instead of sliced. `end` may then be wrong: it can be 0 for x[-1].
  bool drops;
};

/// Adjusts `end` for a negative step, so that ONNX's Slice selects the same elements as Paddle.
Value backward_end(Context& op, Value start, Value end, Value size) {
  const auto has_quirk = [&](const char* name) { return op.has(name) && op[name].flag(); };
  // onnxruntime reads the largest int32 and int64 as "through the first element".
  end = minimum(end, INT32_MAX - 1);
  // Since 3.0, a slice from before the first element is empty. ONNX would start at that element.
  if (!has_quirk("minus_one_is_before_zero")) return where(start < -size, 0, end);
  // In Paddle 2, `strided_slice` moves an end that lies before the first element onto that element,
  // and so leaves it out (phi/kernels/funcs/strided_slice.h).
  const Value stop = has_quirk("end_stops_at_zero") ? maximum(end, -size) : end;
  return where(equal(end, -1), kToStart, stop);
}

std::vector<Bounds> bounds_of(Context& op, Value x) {
  const Ints axes = normalize_axes(op["axes"].ints(), x.rank());
  const Ints dropped = normalize_axes(op["decrease"].ints(), x.rank());
  const Value starts = op.vector("starts");
  const Value ends = op.vector("ends");
  const Value steps = op.has("steps") ? op.vector("steps") : op.builder().integers({});
  op.skip("minus_one_is_before_zero");
  op.skip("end_stops_at_zero");
  std::vector<Bounds> all;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Value step = steps.dim(0) == 0 ? scalar_like(steps, 1) : gather(steps, i);
    Bounds bounds = {axes[i], gather(starts, i), gather(ends, i), step, contains(dropped, axes[i])};
    if (number_in(step).value_or(-1) < 0) {
      const Value backward = backward_end(op, bounds.start, bounds.end, dim_size(x, axes[i]));
      bounds.end = step.constant() ? backward : where(step < 0, backward, bounds.end);
    }
    all.push_back(bounds);
  }
  return all;
}

/// Indexes or slices a tensor array, which gives one tensor or a new array.
Value slice_array(Context& op, Value array) {
  require(op["axes"].ints() == Ints{0}, "an array has only axis 0");
  if (!op["decrease"].is_empty_list()) {
    for (const char* unused : {"ends", "steps", "minus_one_is_before_zero", "end_stops_at_zero"})
      op.skip(unused);
    return emit(Op::SequenceAt, {array, op.scalar("starts")});
  }
  if (array.type().kind() == Type::Kind::EmptySequence)
    refuse("it slices an array that is always empty");
  const Value all = positions(emit(Op::SequenceLength, {array}));
  const Bounds bounds = bounds_of(op, all)[0];
  const Value chosen = slice(all, 0, bounds.start, bounds.end, bounds.step);
  const auto append = [&](Value i, const Values& state) -> Iteration {
    return {
        {emit(Op::SequenceInsert, {state[0], emit(Op::SequenceAt, {array, gather(chosen, i)})})}};
  };
  return op.builder().loop(dim_size(chosen, 0), {}, {empty_array(op, array.dtype())}, append)[0];
}

Values lower_slice(Context& op) {
  Value x = op.input("Input");
  if (x.type().is_sequence()) return {slice_array(op, x)};
  std::vector<Bounds> all = bounds_of(op, x);
  Ints axes;
  Terms starts, ends, steps;
  for (const Bounds& bounds : all) {
    if (bounds.drops) continue;
    axes.push_back(bounds.axis);
    starts.emplace_back(bounds.start);
    ends.emplace_back(bounds.end);
    steps.emplace_back(bounds.step);
  }
  if (!axes.empty()) {
    Builder& builder = op.builder();
    const Value strides = index_vector(builder, steps);
    const bool is_dense = strides.constant() && all_equal(strides.constant().to_ints(), 1);
    x = emit(Op::Slice,
             {x, index_vector(builder, starts), index_vector(builder, ends),
              is_dense ? Value() : strides},
             {{"axes", axes}});
  }
  std::sort(all.begin(), all.end(),
            [](const Bounds& a, const Bounds& b) { return a.axis > b.axis; });
  for (const Bounds& bounds : all) {
    if (bounds.drops) x = gather(x, bounds.start, bounds.axis);
  }
  return {x};
}

/// Lowers x[...] = value to a scatter over all axes up to the last sliced one.
Values lower_set_value(Context& op) {
  const Value x = op.input("Input");
  const std::vector<Bounds> all = bounds_of(op, x);
  const Value tensor = op.optional_input("ValueTensor");
  Value value = tensor ? cast(tensor, x.dtype()) : op.vector("values", x.dtype());
  const Value listed_shape = op.vector("shape");
  if (op.has("values") && !tensor && value.dim(0) != 1) value = reshape(value, {listed_shape});

  Values indices;
  std::vector<bool> is_dropped(x.rank());
  for (const Bounds& bounds : all) {
    while (std::ssize(indices) <= bounds.axis)
      indices.push_back(positions(dim_size(x, std::ssize(indices))));
    indices[bounds.axis] =
        bounds.drops ? flatten(bounds.start)
                     : slice(indices[bounds.axis], 0, bounds.start, bounds.end, bounds.step);
    is_dropped[bounds.axis] = bounds.drops;
  }
  const int64_t depth = std::ssize(indices);
  const Terms grid = map(indices, [](Value index) -> Term { return dim_size(index, 0); });

  // The value broadcasts against the slice's shape in Python, where indexed axes are dropped and
  // `None` axes are inserted.
  const Ints added = op["none_axes"].ints();
  Terms shown;
  for (int64_t axis = 0; axis <= x.rank(); ++axis) {
    const auto belongs_here = [&](int64_t position) {
      return std::min(position, x.rank()) == axis;
    };
    shown.insert(shown.end(), std::ranges::count_if(added, belongs_here), 1);
    if (axis < x.rank() && !is_dropped[axis])
      shown.push_back(axis < depth ? grid[axis] : dim_size(x, axis));
  }
  const Value updates = reshape(expand(value, shown), concatenated(grid, {shape_of(x, depth)}));
  if (depth == 0) return {updates};
  for (int64_t axis = 0; axis < depth; ++axis)
    indices[axis] = expand(unsqueeze_back(indices[axis], depth - axis), grid);
  return {scatter_nd(x, stack(indices, -1), updates)};
}

Values lower_crop(Context& op) {
  const Value x = op.input("X");
  const Value model = op.optional_input("Y");
  const Value listed = op.vector("shape");
  const Value sizes = model ? shape_of(model) : listed;
  const Value offsets = op.vector("offsets");
  const Value starts = offsets.dim(0) == 0 ? op.builder().integers(Ints(x.rank(), 0)) : offsets;
  return {emit(Op::Slice, {x, starts, where(sizes < 0, shape_of(x), starts + sizes)},
               {{"axes", iota(0, x.rank())}})};
}

/// Takes the same columns from several matrices, and concatenates or sums them.
Values lower_partial(Context& op) {
  const int64_t start = op["start_index"].integer();
  const int64_t length = op["length"].integer();
  const int64_t end = length < 0 || checked_add(start, length) == 0 ? kToEnd : start + length;
  const Values parts = map(op.inputs("X"), [&](Value x) { return slice(x, 1, start, end); });
  return {op["sums"].flag() ? sum(stack(parts, 0), {0}) : concat(parts, 1)};
}

Values lower_triangle(Context& op) {
  const Value x = op.input("X");
  const Value offset = positions_along(x, -1) - positions_along(x, -2);
  const int64_t diagonal = op["diagonal"].integer();
  return {where(op["lower"].flag() ? offset <= diagonal : offset >= diagonal, x, 0)};
}

/// Extracts the diagonal of two axes as a new last axis.
Value diagonal_of(Value x, int64_t offset, int64_t row_axis, int64_t column_axis) {
  x = transpose(x, moved_to_end(normalize_axes({row_axis, column_axis}, x.rank()), x.rank()));
  const int64_t top = std::max<int64_t>(checked_multiply(offset, -1), 0);
  const int64_t left = std::max<int64_t>(offset, 0);
  const Value width = dim_size(x, -1);
  const Value steps = positions(maximum(minimum(dim_size(x, -2) - top, width - left), 0));
  return gather(flatten(x, x.rank() - 2), (steps + top) * width + steps + left, -1);
}

Values lower_diagonal(Context& op) {
  return {diagonal_of(op.input("Input"), op["offset"].integer(), op["axis1"].integer(),
                      op["axis2"].integer())};
}

/// Sums a diagonal. Before 3.1, the lower-numbered axis is the row axis, regardless of the order in
/// which the two are given (phi/kernels/funcs/diagonal.h).
Values lower_trace(Context& op) {
  const Value x = op.input("Input");
  Ints axes = normalize_axes({op["axis1"].integer(), op["axis2"].integer()}, x.rank());
  if (op["sorts_axes"].flag()) std::ranges::sort(axes);
  return {sum(diagonal_of(x, op["offset"].integer(), axes[0], axes[1]), {-1})};
}

/// Extracts the diagonal of a matrix, or builds a diagonal matrix from a vector.
Values lower_diag(Context& op) {
  const Value x = unsqueeze_front(op.input("X"), 1);
  const int64_t offset = op["offset"].integer();
  const double fill = op["padding_value"].real();
  if (x.rank() == 2) return {diagonal_of(x, offset, 0, 1)};
  const Value by_column = pad_axis(x, 0, std::max<int64_t>(offset, 0),
                                   std::max<int64_t>(checked_multiply(offset, -1), 0));
  const Value index = positions(dim_size(by_column, 0));
  return {where(equal(index - unsqueeze(index, {1}), offset), by_column, fill)};
}

/// Lays the last axis of `entries` out on a diagonal of matrices that have these dimensions, and
/// moves their rows and columns to the axes `dim1` and `dim2`. Off the diagonal, the result repeats
/// entries.
Value spread_on_diagonal(Context& op, Value entries, Value rows, Value columns) {
  const int64_t rank = entries.rank() + 1;
  const Value index = minimum(unsqueeze(positions(rows), {1}), positions(columns));
  const Value matrices =
      gather(pad_axis(entries, -1, 0, 1), minimum(index, dim_size(entries, -1)), -1);
  const Ints last = normalize_axes({op["dim1"].integer(), op["dim2"].integer()}, rank);
  return transpose(matrices, inverse_permutation(moved_to_end(last, rank)));
}

Value is_on_diagonal(Context& op, Value x) {
  return equal(positions_along(x, op["dim2"].integer()) - positions_along(x, op["dim1"].integer()),
               op["offset"].integer());
}

Values lower_embed_diagonal(Context& op) {
  const Value entries = op.input("Input");
  const Value size = dim_size(entries, -1) + std::abs(op["offset"].integer());
  const Value spread = spread_on_diagonal(op, entries, size, size);
  return {where(is_on_diagonal(op, spread), spread, 0)};
}

Values lower_replace_diagonal(Context& op) {
  const Value x = op.input("X");
  Value entries = op.input("Y");
  if (x.rank() == 2) entries = flatten(entries);
  const Value spread = spread_on_diagonal(op, entries, dim_size(x, op["dim1"].integer()),
                                          dim_size(x, op["dim2"].integer()));
  return {where(is_on_diagonal(op, x), spread, x)};
}

/// Fills a diagonal of a matrix. With
/// `wrap`, the diagonal of a tall matrix starts again after a gap of one row
/// (phi/kernels/cpu/fill_diagonal_kernel.cc).
Values lower_fill_diagonal(Context& op) {
  const Value x = op.input("X");
  require(x.rank() >= 2, "the input is {}, but needs at least 2 axes", to_string(x.shape()));
  if (x.rank() > 2)
    refuse("only a matrix is supported, because Paddle fills too little of other tensors");
  const Value width = dim_size(x, 1);
  Value rows = positions_along(x, 0);
  if (op["wrap"].flag()) rows = floored_remainder(rows, width + 1);
  const Value is_filled = (rows < width) & equal(positions(width) - rows, op["offset"].integer());
  return {where(is_filled, op.scalar("value", x.dtype()), x)};
}

}  // namespace

Lowerings slicing_lowerings() {
  return {
      {"crop", lower_crop},
      {"diag", lower_diag},
      {"diagonal", lower_diagonal},
      {"embed_diagonal", lower_embed_diagonal},
      {"fill_diagonal", lower_fill_diagonal},
      {"partial", lower_partial},
      {"replace_diagonal", lower_replace_diagonal},
      {"set_value", lower_set_value},
      {"slice", lower_slice},
      {"trace", lower_trace},
      {"triangle", lower_triangle},
  };
}

}  // namespace graphferry::frontends::paddle
