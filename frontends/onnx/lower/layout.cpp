// Shapes, layout and indexing.

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/depth_to_space.h"

namespace graphferry::frontends::onnx {
namespace {

Values lower_constant(OpView& op) {
  const bool has_floats = op.has("floats");
  const Tensor value =
      has_floats ? op["floats"].tensor().cast(DType::Float32) : op["value"].tensor();
  return {op.builder().constant(value)};
}

Values lower_constant_of_shape(OpView& op) {
  const Tensor value = op.has("value") ? op["value"].tensor() : Tensor::zeros(DType::Float32, {});
  return {expand(op.builder().constant(value.reshaped({})), {op.input("X")})};
}

/// The IR needs a static length of each index. If the file doesn't show it, the ranks imply it.
Values lower_scatter_nd(OpView& op) {
  const Value x = op.input("X"), updates = op.input("updates");
  Value indices = op.input("indices");
  if (indices.rank() > 0 && !indices.dim(-1).is_constant()) {
    const int64_t outer = indices.rank() - 1;
    indices = reshape(indices, {shape_of(indices, 0, outer), x.rank() + outer - updates.rank()});
  }
  return {scatter_nd(x, indices, updates, op["reduction"].text())};
}

Values lower_shape(OpView& op) {
  const Value shape = shape_of(op.input("X"));
  if (op.has("end")) return {slice(shape, 0, op.scalar("start"), op.scalar("end"))};
  return {op["start"].flag() ? slice(shape, 0, op.scalar("start"), kToEnd) : shape};
}

Values lower_range(OpView& op) {
  return {emit(Op::Range, map(op.source().row->inputs, [&](const std::string& slot) {
                 return scalar_if_single(op.input(slot));
               }))};
}

Values lower_size(OpView& op) { return {num_elements(op.input("X"))}; }

Values lower_reshape(OpView& op) {
  const Value x = op.input("X");
  return {emit(Op::Reshape, {x, op.translator().follow_batch(x, op.input("shape"))},
               op.attributes_for(Op::Reshape))};
}

Values lower_flatten(OpView& op) {
  const Value x = op.input("X");
  const int64_t given = op["axis"].integer();
  const int64_t axis = given == x.rank() ? given : normalize_axis(given, x.rank());
  return {reshape(x, {num_elements(x, 0, axis), num_elements(x, axis)})};
}

Values lower_squeeze(OpView& op) {
  const Value x = op.input("X");
  if (op.has("axes") && count_of(op.vector("axes")) > 0)
    return {squeeze_listed(x, op.vector("axes"))};
  return {emit(Op::SqueezeOnes, {x}, {{"axes", iota(0, x.rank())}})};
}

Values lower_unsqueeze(OpView& op) {
  const Value x = op.input("X"), axes = op.vector("axes");
  if (axes.constant()) return {unsqueeze(x, axes.constant().to_ints())};
  // Builds the new shape by indexing [1, old shape...]: new axes take index 0, and old axes count
  // up from 1.
  const Value is_old = cast(~listed(axes, x.rank() + count_of(axes)), DType::Int64);
  return {reshape(x, {gather(index_vector(op.builder(), {1, shape_of(x)}),
                             cumulative_sum(is_old, 0) * is_old)})};
}

Values lower_transpose(OpView& op) {
  const Value x = op.input("X");
  Ints reversed = iota(0, x.rank());
  std::ranges::reverse(reversed);
  return {transpose(x, op["perm"].is_empty_list() ? reversed : op["perm"].ints())};
}

Values lower_pad(OpView& op) {
  Value x = op.input("X");
  Value pads = op.vector("pads");
  if (op.has("axes")) {
    const Value axes = op.vector("axes");
    const Values sides = split(pads, {count_of(axes), count_of(axes)}, 0);
    pads =
        concat(map(sides, [&](Value side) { return for_each_axis(axes, side, 0, x.rank()); }), 0);
  }
  const Value fill = op.scalar("value", x.dtype());
  if (op["mode"].text() != "wrap") return {pad(x, {pads}, fill, op["mode"].text())};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value before = gather(pads, axis), after = gather(pads, x.rank() + axis);
    if (number_in(before) == 0 && number_in(after) == 0) continue;
    // A negative amount crops, and only what remains is repeated.
    const Value first = maximum(-before, 0), kept = dim_size(x, axis) - first + minimum(after, 0);
    const Value offsets = positions(before + dim_size(x, axis) + after) - maximum(before, 0);
    x = gather(x, first + floored_remainder(offsets, kept), axis);
  }
  return {x};
}

Values lower_center_crop_pad(OpView& op) {
  const Value x = op.input("X");
  const Value axes = op.has("axes") ? op.vector("axes") : op.builder().integers(iota(0, x.rank()));
  const Value growth = for_each_axis(axes, op.vector("shape"), shape_of(x), x.rank()) - shape_of(x);
  return {pad(x, {growth / 2, growth - growth / 2})};
}

/// Without explicit sizes, the parts are equal, except that the last may be smaller.
Values lower_split(OpView& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const int64_t parts = checked_count(op.output_count("rest"), "parts");
  require(parts > 0, "it has no outputs");
  if (const Value sizes = op.vector("split"); sizes.dim(0) != 0) return split(x, {sizes}, axis);
  if (!op.has("num_outputs")) return split(x, Terms(parts, dim_size(x, axis) / parts), axis);
  require(op["num_outputs"].integer() == parts, "it has {} outputs, not {}", parts,
          op["num_outputs"].integer());
  const Value size = (dim_size(x, axis) + (parts - 1)) / parts;
  return split(x, concatenated(Terms(parts - 1, size), {dim_size(x, axis) - size * (parts - 1)}),
               axis);
}

/// Refuses an end of INT_MAX with a negative step. The specification clamps it to the last element,
/// which gives an empty slice, but onnxruntime 1.32 continues to the first element
/// (core/providers/cpu/tensor/slice_helper.h).
void refuse_reversing_to_int_max(Value ends, Value steps) {
  if (!steps || !steps.constant() || !ends.constant()) return;
  const Ints last = ends.constant().to_ints(), strides = steps.constant().to_ints();
  for (size_t i = 0; i < std::min(last.size(), strides.size()); ++i) {
    if (strides[i] < 0 && (last[i] == INT32_MAX || last[i] == INT64_MAX))
      refuse("runtimes disagree on an end of {} with a negative step", last[i]);
  }
}

Values lower_slice(OpView& op) {
  const Value x = op.input("X");
  Values bounds = {op.vector("starts"), op.vector("ends"),
                   op.has("steps") ? op.vector("steps") : Value()};
  refuse_reversing_to_int_max(bounds[1], bounds[2]);
  const Value axes =
      op.has("axes") ? op.vector("axes")
                     : op.builder().integers(iota(0, checked_count(count_of(bounds[0]), "axes")));
  if (!axes.constant()) {
    constexpr auto kWhole = std::to_array<int64_t>({0, kToEnd, 1});
    for (size_t i = 0; i < bounds.size(); ++i) {
      if (bounds[i]) bounds[i] = for_each_axis(axes, bounds[i], kWhole[i], x.rank());
    }
  }
  return {emit(Op::Slice, concatenated({x}, bounds),
               {{"axes", axes.constant() ? axes.constant().to_ints() : iota(0, x.rank())}})};
}

int64_t block_size(OpView& op) {
  const int64_t size = op["blocksize"].integer();
  require(0 < size && size <= INT32_MAX, "its blocks have the size {}", size);
  return size;
}

Values lower_depth_to_space(OpView& op) {
  const Value x = op.input("X");
  const BlockLayout layout =
      op["mode"].text() == "CRD" ? BlockLayout::NchwCrd : BlockLayout::NchwDcr;
  return {depth_to_space(x, block_size(op), layout)};
}

Values lower_space_to_depth(OpView& op) {
  const Value x = op.input("X");
  const int64_t n = block_size(op);
  const Value rows = dim_size(x, 2) / n, columns = dim_size(x, 3) / n;
  const Value blocks = reshape(x, {shape_of(x, 0, 2), rows, n, columns, n});
  return {reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                  {dim_size(x, 0), dim_size(x, 1) * (n * n), rows, columns})};
}

/// The number of the diagonal that each element of a matrix is on.
Value diagonals(Value x) { return positions_along(x, -1) - positions_along(x, -2); }

Values lower_triangle(OpView& op) {
  const Value x = op.input("X"), k = op.scalar("k");
  const Value stays = op["upper"].flag() ? diagonals(x) >= k : diagonals(x) <= k;
  return {x.dtype() == DType::Bool ? x & stays : where(stays, x, 0)};
}

Values lower_eye_like(OpView& op) {
  const Value x = op.input("X");
  return {cast(equal(diagonals(x), op["k"].integer()),
               op.has("dtype") ? op["dtype"].dtype() : x.dtype())};
}

Values lower_one_hot(OpView& op) {
  const Value depth = op.scalar("depth"), indices = cast(op.input("X"), DType::Int64);
  const Value is_hot = one_hot(where(indices < 0, indices + depth, indices), depth);
  return {
      gather(op.input("values"), cast(move_axis(is_hot, -1, op["axis"].integer()), DType::Int64))};
}

Values lower_compress(OpView& op) {
  const Value x = op.input("X"), chosen = true_positions(flatten(op.input("condition")));
  return {op.has("axis") ? gather(x, chosen, op["axis"].integer()) : gather(flatten(x), chosen)};
}

Values lower_gather_nd(OpView& op) {
  const Value indices = op.input("indices");
  Values parts;
  for (int64_t axis = 0; axis < std::min(op["batch_dims"].integer(), indices.rank()); ++axis)
    parts.push_back(
        expand(positions_along(indices, axis), {shape_of(indices, 0, indices.rank() - 1), 1}));
  return {gather_nd(op.input("X"), concat(concatenated(parts, {indices}), -1))};
}

Values lower_reverse_sequence(OpView& op) {
  const Value x = op.input("X");
  const int64_t time = op["time_axis"].integer();
  const Value lengths = unsqueeze_back(
      op.input("lengths"), x.rank() - normalize_axis(op["batch_axis"].integer(), x.rank()));
  const Value time_steps = positions_along(x, time);
  return {gather_elements(
      x, expand(where(time_steps < lengths, lengths - 1 - time_steps, time_steps), {shape_of(x)}),
      time)};
}

}  // namespace

int64_t count_of(Value axes) {
  if (!axes.dim(0).is_constant()) refuse("the number of axes depends on the data");
  return axes.dim(0).value();
}

Ints distinct_axes(const Tensor& axes, Value x) {
  if (!x.type().has_rank()) return axes.to_ints();
  Ints distinct;
  std::set<int64_t> seen;
  for (int64_t axis : axes.to_ints()) {
    if (seen.insert(normalize_axis(axis, x.rank())).second) distinct.push_back(axis);
  }
  return distinct;
}

Value listed(Value axes, int64_t rank) {
  return any(one_hot(floored_remainder(axes, rank), rank), {0});
}

Value squeeze_listed(Value x, Value axes) {
  if (axes.constant()) return squeeze(x, distinct_axes(axes.constant(), x));
  const int64_t rank = x.rank() - count_of(axes);
  if (rank == 0) return reshape(x, {});
  const Value kept = top_k(cast(listed(axes, x.rank()), DType::Int64), rank, 0, false).indices;
  return reshape(x, {gather(shape_of(x), kept)});
}

Value for_each_axis(Value axes, Value values, Term others, int64_t rank) {
  const Value all = expand(scalar_like(values, others), {rank});
  if (!axes.constant()) return scatter_elements(all, floored_remainder(axes, rank), values, 0);
  Ints sources = iota(0, rank);
  int64_t next = rank;
  for (int64_t axis : normalize_axes(axes.constant().to_ints(), rank)) sources[axis] = next++;
  return gather(concat({all, values}, 0), axes.builder().integers(sources));
}

Lowerings layout_lowerings() {
  return {
      {"center_crop_pad", lower_center_crop_pad},
      {"compress", lower_compress},
      {"constant", lower_constant},
      {"constant_of_shape", lower_constant_of_shape},
      {"depth_to_space", lower_depth_to_space},
      {"eye_like", lower_eye_like},
      {"flatten", lower_flatten},
      {"gather_nd", lower_gather_nd},
      {"one_hot", lower_one_hot},
      {"pad", lower_pad},
      {"range", lower_range},
      {"reshape", lower_reshape},
      {"reverse_sequence", lower_reverse_sequence},
      {"scatter_nd", lower_scatter_nd},
      {"shape", lower_shape},
      {"size", lower_size},
      {"slice", lower_slice},
      {"space_to_depth", lower_space_to_depth},
      {"split", lower_split},
      {"squeeze", lower_squeeze},
      {"transpose", lower_transpose},
      {"triangle", lower_triangle},
      {"unsqueeze", lower_unsqueeze},
  };
}

}  // namespace graphferry::frontends::onnx
