#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// Squeezes [N, 1] indices to [N], because Paddle treats them as a vector.
Value without_column(Value index) {
  return index.rank() == 2 && !provably_differ(index.dim(1), 1) ? squeeze(index, {1}) : index;
}

/// Casts indices to int64 unless they are int32. Runtimes accept no narrower index type.
Value as_index(Value index) {
  return index.dtype() == DType::Int32 ? index : cast(index, DType::Int64);
}

Values lower_gather(Context& op) {
  return {gather(op.input("X"), without_column(op.input("Index")), op["axis"].integer())};
}

Values lower_gather_nd(Context& op) {
  const Value x = op.input("X");
  const Value index = op.input("Index");
  if (index.dim(-1) == 0) return {expand(x, {shape_of(index, 0, index.rank() - 1), shape_of(x)})};
  return {gather_nd(x, index)};
}

Values lower_embedding(Context& op) {
  const Value given = as_index(op.input("Ids"));
  const Value ids = op["column"].flag() ? squeeze(given, {-1}) : given;
  const int64_t padding = op["padding_idx"].integer();
  const Value rows = gather(op.input("W"), ids);
  return {padding == -1 ? rows : where(unsqueeze(equal(ids, padding), {-1}), 0, rows)};
}

Values lower_multiplex(Context& op) {
  const Value choices = cast(flatten(op.input("Ids")), DType::Int64);
  return {
      gather_nd(stack(op.inputs("X"), 0), stack({choices, positions(dim_size(choices, 0))}, 1))};
}

Values lower_scatter(Context& op) {
  const Value x = op.input("X");
  const Value rows = unsqueeze(flatten(op.input("Ids")), {1});
  // Updates may have more rows than there are indices.
  const Value updates =
      slice(unsqueeze_front(op.input("Updates"), x.rank()), 0, 0, dim_size(rows, 0));
  if (op["overwrite"].flag()) return {scatter_nd(x, rows, updates)};
  return {scatter_nd(scatter_nd(x, rows, filled_like(updates, 0)), rows, updates, "add")};
}

Values lower_scatter_add(Context& op) {
  return {scatter_nd(op.input("X"), op.input("Index"), op.input("Updates"), "add")};
}

Values lower_index_add(Context& op) {
  const int64_t axis = op["axis"].integer();
  const Value sums =
      scatter_nd(move_axis(op.input("X"), axis, 0), unsqueeze(op.input("Index"), {1}),
                 move_axis(op.input("AddValue"), axis, 0), "add");
  return {move_axis(sums, 0, axis)};
}

/// Whether the operands must be reshaped to 3-D to match Paddle. Before 3.3, the kernels that index
/// along an axis view each operand as [before, axis, after]
/// (phi/kernels/funcs/gather_scatter_functor.cc). They select other elements than the definition
/// does if an operand is larger than the indices in a dimension that is merged into an earlier one.
bool merges_dimensions(Context& op, Value index, const Values& operands, int64_t axis) {
  const auto differs = [&](Value operand) {
    return operand.rank() == index.rank() &&
           std::ranges::any_of(iota(1, index.rank()), [&](int64_t other) {
             return other != axis && other != axis + 1 && operand.dim(other) != index.dim(other);
           });
  };
  return op["merges_around_axis"].flag() && std::ranges::any_of(operands, differs);
}

Value merged_around(Value x, int64_t axis) {
  return reshape(x, {num_elements(x, 0, axis), dim_size(x, axis), num_elements(x, axis + 1)});
}

Values lower_take_along_axis(Context& op) {
  const Value x = op.input("Input");
  const Value index = op.input("Index");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  if (!merges_dimensions(op, index, {x}, axis)) return {gather_elements(x, index, axis)};
  const Value taken = gather_elements(merged_around(x, axis), merged_around(index, axis), 1);
  return {reshape(taken, {shape_of(index)})};
}

/// Broadcasts `values` to the shape of `index`. Larger dimensions are cropped to their start.
Value values_for(Value index, Value values) {
  for (int64_t axis = 0; values.rank() == index.rank() && axis < index.rank(); ++axis) {
    if (values.dim(axis) != index.dim(axis) && values.dim(axis) != 1)
      values = slice(values, axis, 0, dim_size(index, axis));
  }
  return expand(values, {shape_of(index)});
}

Value put_along_axis(Context& op, Value x, Value index, Value given, int64_t axis) {
  const Value values = values_for(index, given);
  const bool includes_self = op["include_self"].flag();
  const bool truncates = op["truncates"].flag();
  const std::string reduction = op["reduce"].text();
  const auto put = [&](Value data, Value updates, const std::string& how) {
    return scatter_elements(data, index, updates, axis, how);
  };
  if (reduction == "max" || reduction == "min")
    return put(includes_self ? x : put(x, values, "none"), values, reduction);
  if (reduction == "none") return put(x, values, reduction);
  if (!includes_self) x = put(x, filled_like(values, reduction == "mul" ? 1 : 0), "none");
  if (reduction != "mean") return put(x, values, reduction);
  const Value counts =
      maximum(put(filled_like(x, includes_self ? 1 : 0), filled_like(values, 1), "add"), 1);
  const Value totals = put(x, values, "add");
  return is_float(x.dtype()) || truncates ? totals / counts : floored_quotient(totals, counts);
}

Values lower_put_along_axis(Context& op) {
  const Value x = op.input("Input");
  const Value index = op.input("Index");
  const Value values = op.input("Value");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  if (!merges_dimensions(op, index, {x, values}, axis))
    return {put_along_axis(op, x, index, values, axis)};
  const Value updates = values.rank() == index.rank() ? values : values_for(index, values);
  const Value y = put_along_axis(op, merged_around(x, axis), merged_around(index, axis),
                                 merged_around(updates, axis), 1);
  return {reshape(y, {shape_of(x)})};
}

Values lower_index_put(Context& op) {
  const Value x = op.input("x");
  Values indices;
  for (Value index : op.inputs("indices")) {
    const bool is_mask = index.dtype() == DType::Bool;
    indices = concatenated(indices, is_mask ? unstack(emit(Op::NonZero, {index}), index.rank(), 0)
                                            : Values{cast(index, DType::Int64)});
  }
  const Values broadcast = map(indices, [&](Value index) {
    for (Value other : indices) index = expand(index, {shape_of(other)});
    return index;
  });
  const Value tuples = stack(broadcast, -1);
  const Terms shape = {shape_of(tuples, 0, tuples.rank() - 1), shape_of(x, std::ssize(indices))};
  const Value updates = reshape(expand(op.input("value"), shape), shape);
  return {scatter_nd(x, tuples, updates, op["accumulate"].flag() ? "add" : "none")};
}

Values lower_masked_select(Context& op) {
  const Value x = op.input("X");
  const Value mask = op.input("Mask");
  return {gather(flatten(expand(x, {shape_of(mask)})),
                 true_positions(flatten(expand(mask, {shape_of(x)}))))};
}

Values lower_masked_fill(Context& op) {
  const Value x = op.input("X");
  return {where(cast(op.input("Mask"), DType::Bool), cast(op.input("Value"), x.dtype()), x)};
}

Values lower_nonzero(Context& op) {
  return {true_indices(cast(op.input("Condition"), DType::Bool))};
}

Values lower_repeat_interleave(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const Value repeats = op.vector("repeats");
  if (repeats.dim(0) != 1)
    return {gather(x, run_numbers(expand(repeats, {dim_size(x, axis)})), axis)};
  const Value each = reshape(repeats, {});
  return {gather(x, positions(dim_size(x, axis) * each) / maximum(each, 1), axis)};
}

Values lower_unpool(Context& op) {
  const Value x = op.input("X");
  require(x.rank() > 2, "the input is {}, which has no spatial axis", to_string(x.shape()));
  const Ints kernel = ints_of(op, "ksize", x.rank() - 2);
  const Ints strides = ints_of(op, "strides", x.rank() - 2);
  const Ints paddings = ints_of(op, "paddings", x.rank() - 2);
  const Value asked = op.vector("output_size");
  Builder& builder = op.builder();
  const Value usual = (shape_of(x, 2) - 1) * builder.integers(strides) -
                      builder.integers(paddings) * 2 + builder.integers(kernel);
  const Value size = asked.dim(0) == 0 ? usual : where(asked > 0, asked, usual);
  const Value zeros = expand(scalar_like(x, 0), {shape_of(x, 0, 2), reduce(Op::ReduceProd, size)});
  return {reshape(scatter_elements(zeros, flatten(op.input("Indices"), 2), flatten(x, 2), 2),
                  {shape_of(x, 0, 2), size})};
}

Values lower_shard_index(Context& op) {
  const Value x = op.input("X");
  const int64_t shards = positive(op, "nshards");
  const int64_t size = (positive(op, "index_num") + shards - 1) / shards;
  return {where(equal(x / size, op["shard_id"].integer()), floored_remainder(x, size),
                op["ignore_value"].integer())};
}

}  // namespace

Lowerings indexing_lowerings() {
  return {
      {"embedding", lower_embedding},
      {"gather", lower_gather},
      {"gather_nd", lower_gather_nd},
      {"index_add", lower_index_add},
      {"index_put", lower_index_put},
      {"masked_fill", lower_masked_fill},
      {"masked_select", lower_masked_select},
      {"multiplex", lower_multiplex},
      {"nonzero", lower_nonzero},
      {"put_along_axis", lower_put_along_axis},
      {"repeat_interleave", lower_repeat_interleave},
      {"scatter", lower_scatter},
      {"scatter_add", lower_scatter_add},
      {"shard_index", lower_shard_index},
      {"take_along_axis", lower_take_along_axis},
      {"unpool", lower_unpool},
  };
}

}  // namespace graphferry::frontends::paddle
