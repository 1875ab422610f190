#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

/// Lowers GATHER. The first `batch_dims` axes of the data and of the indices go together.
Values lower_gather(const Context& op) {
  const Value x = op.in_output_type("x");
  const Value stored = op.stored("indices");
  const Value indices = size_of(stored.dtype()) < 4 ? cast(stored, DType::Int32) : stored;
  const int64_t axis = normalize_axis(op.integer("axis"), x.rank()),
                given = op.integer("batch_dims");
  const int64_t batch = given < 0 ? given + indices.rank() : given;
  if (batch == 0) return {gather(x, indices, axis)};
  require(batch > 0 && batch <= std::min(axis, indices.rank()),
          "batch_dims is {}, but the axis is {} and the indices have {} axes", given, axis,
          indices.rank());

  const Value batches = reshape(positions(num_elements(x, 0, batch)), {shape_of(x, 0, batch)});
  const Value rows =
      cast(indices, DType::Int64) + unsqueeze_back(batches * dim_size(x, axis), indices.rank());
  Value y = gather(flatten(move_axis(x, axis, batch), 0, batch + 1), rows);
  for (int64_t i = 0; i < axis - batch; ++i) y = move_axis(y, indices.rank() + i, batch + i);
  return {y};
}

Values lower_gather_nd(const Context& op) {
  return {gather_nd(op.in_output_type("x"), op.stored("indices"))};
}

/// Lowers EMBEDDING_LOOKUP. Only the rows that it picks are dequantized.
Values lower_embedding_lookup(const Context& op) {
  const Value indices = op.stored("indices", 1);
  const TensorType& type = op.type("x");
  if (!type.is_quantized || !is_float(op.output_type().dtype))
    return {gather(op.stored("x"), indices)};
  const Value table = op.stored("x"), rows = gather(table, indices);
  if (!type.is_per_channel()) return {dequantize(rows, type)};
  require_scales_along(type, 0);
  const Value scales =
      gather(reshape(common::scales_of(op.builder(), type), {dim_size(table, 0), -1, 1}), indices);
  const Value blocks =
      reshape(cast(rows, DType::Float32),
              {shape_of(scales, 0, 2), num_elements(table, 1) / dim_size(scales, 1)});
  return {reshape(blocks * scales, {shape_of(rows)})};
}

/// Lowers ONE_HOT. An index outside the depth gives a row that is all off.
Values lower_one_hot(const Context& op) {
  const DType dtype = op.output_type().dtype;
  const Value mask = one_hot(op.stored("indices"), scalar_in(op, "depth", DType::Int64));
  return {where(move_axis(mask, -1, op.integer("axis")), scalar_in(op, "on", dtype),
                scalar_in(op, "off", dtype))};
}

Values lower_top_k(const Context& op) {
  const Ranked best = top_k(op.in_output_type("x"), scalar_in(op, "k", DType::Int64), -1);
  return {best.values, cast(best.indices, op.output_type(1).dtype)};
}

Values lower_unique(const Context& op) {
  const Values found = op.builder().emit(Op::Unique, {op.stored("x", 1)}, {{"sorted", 0}});
  return {found[0], cast(found[2], op.output_type(1).dtype)};
}

Values lower_true_indices(const Context& op) {
  return {cast(true_indices(cast(op.stored("condition"), DType::Bool)), op.output_type().dtype)};
}

}  // namespace

Lowerings gather_lowerings() {
  return {
      {"embedding_lookup", lower_embedding_lookup},
      {"gather", lower_gather},
      {"gather_nd", lower_gather_nd},
      {"one_hot", lower_one_hot},
      {"top_k", lower_top_k},
      {"true_indices", lower_true_indices},
      {"unique", lower_unique},
  };
}

}  // namespace graphferry::frontends::tflite
