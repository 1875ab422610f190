#include <cfloat>

#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

/// Lowers SCATTER_ND, which adds up the updates of one element.
Values lower_scatter_nd(const Context& op) {
  const Value stored = op.stored("updates");
  const Value updates = size_of(stored.dtype()) == 1 ? cast(stored, DType::Int32) : stored;
  const Value zeros = expand(scalar_like(updates, 0), {op.stored("shape")});
  return {cast(scatter_nd(zeros, op.stored("indices"), updates, "add"), stored.dtype())};
}

Values lower_sparse_to_dense(const Context& op) {
  const Value shape = op.stored("shape", 1), values = op.stored("values");
  const Value indices = reshape(op.stored("indices"), {-1, dim_size(shape, 0)});
  return {scatter_nd(expand(scalar_in(op, "fill", values.dtype()), {shape}), indices,
                     expand(values, {dim_size(indices, 0)}))};
}

/// Combines the rows of `x` that have the same id. A row with a negative id is dropped.
Value combine_segments(Value x, Value ids, Value count, const std::string& reduction) {
  const bool is_real = is_float(x.dtype());
  const Term lowest = is_real ? Term(-FLT_MAX) : Term(range_of(x.dtype()).lowest);
  const Term highest = is_real ? Term(FLT_MAX) : Term(range_of(x.dtype()).highest);
  const Term identity = reduction == "max"   ? lowest
                        : reduction == "min" ? highest
                                             : Term(reduction == "mul" ? 1 : 0);
  const Value row_shape = shape_of(x, ids.rank());
  const Value rows = reshape(x, {num_elements(ids), row_shape});
  const Value targets = unsqueeze(flatten(where(ids < 0, count, ids)), {1});
  return slice(scatter_nd(expand(scalar_like(x, identity), {count + 1, row_shape}), targets, rows,
                          reduction),
               0, 0, count);
}

Values lower_segments(const Context& op) {
  const Value ids = indices_in(op, "ids");
  const Value count = op.has_operand("count")
                          ? scalar_in(op, "count", DType::Int64)
                          : reduce(Op::ReduceMax, pad_axis(ids, 0, 1, 0, -1)) + 1;
  return {combine_segments(op.stored("x"), ids, count,
                           op.source().row->find_switch("reduction")->text())};
}

/// Lowers EMBEDDING_LOOKUP_SPARSE. Each entry of a sparse tensor has an id and a weight, and those
/// along its last axis are combined: by their sum, weighted mean, or sum over the weights' norm.
Values lower_sparse_lookup(const Context& op) {
  enum Combiner { kSum, kMean, kRootOfSquares };
  const int64_t combiner = op.integer("combiner");
  require(combiner <= kRootOfSquares, "there is no combiner {}", combiner);
  const Value table = op.as_float32("table"), weights = op.as_float32("weights", 1);
  const Value indices = cast(op.stored("indices", 2), DType::Int64),
              shape = indices_in(op, "shape");
  if (!indices.dim(1).is_constant()) refuse("the rank of its sparse tensor must be static");
  const int64_t rank = checked_count(indices.dim(1).value(), "axes") - 1;

  Value groups = expand(scalar_like(indices, 0), {dim_size(indices, 0)}),
        count = scalar_like(indices, 1);
  for (int64_t axis = 0; axis < rank; ++axis) {
    groups = groups * gather(shape, axis) + gather(indices, axis, 1);
    count = count * gather(shape, axis);
  }
  const auto total = [&](Value x) { return combine_segments(x, groups, count, "add"); };
  Value y = total(gather(table, op.stored("ids", 1)) * unsqueeze_back(weights, table.rank()));
  if (combiner != kSum) {
    const Value divisor = combiner == kMean ? total(weights) : sqrt(total(weights * weights));
    y = y / unsqueeze_back(where(total(filled_like(weights, 1)) > 0, divisor, 1), table.rank());
  }
  return {reshape(y, {slice(shape, 0, 0, rank), shape_of(table, 1)})};
}

/// Lowers DYNAMIC_UPDATE_SLICE, which moves the update as far as it takes to fit.
Values lower_update_slice(const Context& op) {
  const Value x = op.in_output_type("x"), update = op.in_output_type("update");
  if (x.rank() == 0) {
    op.skip("starts");
    return {update};
  }
  const Value room = shape_of(x) - shape_of(update);
  const Value before = minimum(maximum(indices_in(op, "starts"), 0), room);
  const Value y = pad(update, {before, room - before});
  Value is_updated;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value offset = positions_along(x, axis) - gather(before, axis);
    const Value inside = (offset >= 0) & (offset < dim_size(update, axis));
    is_updated = is_updated ? is_updated & inside : inside;
  }
  return {reshape(where(is_updated, y, x), {shape_of(x)})};
}

Values lower_matrix_diagonal(const Context& op) {
  const Value column = unsqueeze(op.stored("diagonal"), {-1});
  const Value steps = positions(dim_size(column, -2));
  return {where(equal(unsqueeze(steps, {1}), steps), column, 0)};
}

Values lower_set_diagonal(const Context& op) {
  const Value x = op.in_output_type("x"), diagonal = op.in_output_type("diagonal");
  const Value column =
      unsqueeze(pad_axis(diagonal, -1, 0, dim_size(x, -2) - dim_size(diagonal, -1)), {-1});
  return {where(equal(positions_along(x, -2), positions_along(x, -1)), column, x)};
}

}  // namespace

Lowerings scatter_lowerings() {
  return {
      {"matrix_diagonal", lower_matrix_diagonal},
      {"scatter_nd", lower_scatter_nd},
      {"segments", lower_segments},
      {"set_diagonal", lower_set_diagonal},
      {"sparse_lookup", lower_sparse_lookup},
      {"sparse_to_dense", lower_sparse_to_dense},
      {"update_slice", lower_update_slice},
  };
}

}  // namespace graphferry::frontends::tflite
