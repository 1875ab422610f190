#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"
#include "ir/build/reshapes.h"
#include "ir/schema.h"

namespace graphferry::frontends::paddle {
namespace {

/// Reshapes an empty tensor. If the target has a 0, its -1 is inferred from the nonzero dimensions.
Value reshape_empty(Value x, Value target) {
  const auto nonzero_product = [](Value sizes) {
    return reduce(Op::ReduceProd, maximum(sizes, 1));
  };
  const Value rest = nonzero_product(shape_of(x)) / nonzero_product(target);
  return reshape(x, {where(target < 0, where(any(equal(target, 0)), rest, 0), target)});
}

/// Whether the target moves a dimension that may be 0 to another axis, and can have no other 0.
bool moves_empty_dimension(Value x, Value target) {
  const std::optional<Contents> known = contents_of(target.facts());
  if (!known) return false;
  bool moves = false;
  for (size_t axis = 0; axis < known->size(); ++axis) {
    const std::optional<Dim>& size = (*known)[axis];
    if (size && size->lower_bound() > 0) continue;
    if (!size || !contains(x.shape(), *size)) return false;
    moves = moves || axis >= x.shape().size() || x.shape()[axis] != *size;
  }
  return moves;
}

/// Returns the target with each 0 replaced by the dimension that it copies, or by 0 if `x` turns
/// out to be empty. Returns an absent value if no other axis of `x` is expected to be empty: the
/// exact form hides the result's shape from inference, so a network's inputs are assumed to have
/// elements.
Value target_for_maybe_empty(Value x, Value target, bool inputs_may_be_empty) {
  const std::optional<Contents> known = contents_of(target.facts());
  if (!known) return {};
  bool is_needed = false;
  Terms entries;
  for (int64_t axis = 0; axis < std::ssize(*known); ++axis) {
    const Value entry = gather(cast(target, DType::Int64), axis);
    const std::optional<Dim>& size = (*known)[axis];
    if (axis >= x.rank() || (size && (*size == -1 || size->lower_bound() > 0))) {
      entries.emplace_back(entry);
      continue;
    }
    const Value copied = dim_size(x, axis) * minimum(num_elements(x), 1);
    entries.emplace_back(entry + cast(equal(entry, 0), DType::Int64) * copied);
    for (int64_t other = 0; size == 0 && other < x.rank(); ++other) {
      const Dim& dim = x.dim(other);
      const bool depends_on_data = dim.involves_unknown() && dim.lower_bound() < 1;
      is_needed |= other != axis && !dim.is_constant() && (inputs_may_be_empty || depends_on_data);
    }
  }
  return is_needed ? index_vector(x.builder(), entries) : Value();
}

/// Lowers `reshape`. A 0 in the target copies the input's dimension. Since 3.0, it is a literal 0
/// if the input is empty (phi/infermeta/unary.cc).
Values lower_reshape(Context& op) {
  const Value x = op.input("X");
  const Value target = op.translator().follow_batch(x, op.vector("shape"));
  if (op["empty_input_keeps_zeros"].flag() && x.type().has_rank()) {
    if (contains(x.shape(), 0)) return {reshape_empty(x, target)};
    if (moves_empty_dimension(x, target)) return {reshape(x, {target})};
    if (const Value exact = target_for_maybe_empty(x, target, !op.translator().has_weights()))
      return {emit(Op::Reshape, {x, resolve_inferred_dim(x, exact)}, {{"allowzero", 1}})};
  }
  return {reshape_keeping_zeros(x, target)};
}

Values lower_flatten_to_matrix(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  require(0 <= axis && axis <= x.rank(), "a tensor of rank {} can't be split at axis {}", x.rank(),
          axis);
  return {reshape(x, {num_elements(x, 0, axis), num_elements(x, axis)})};
}

Values lower_flatten(Context& op) {
  const Value x = unsqueeze_front(op.input("X"), 1);
  const int64_t first = normalize_axis(op["start_axis"].integer(), x.rank());
  const int64_t last = normalize_axis(op["stop_axis"].integer(), x.rank());
  require(first <= last, "start_axis lies after stop_axis");
  return {flatten(x, first, last + 1)};
}

/// Lowers `squeeze`. Paddle skips an axis whose size isn't 1, so squeezing a dynamic dimension
/// gives a dynamic rank. If later operators need the rank, a listed axis must be 1, as Paddle
/// assumes when it builds a graph. If no axes are listed, those operators branch on the rank.
Values lower_squeeze(Context& op) {
  const Value x = op.input("X");
  const Ints listed = op["axes"].ints();
  if (x.rank() == 0) return {x};
  Ints ones;
  Ints dynamic;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!listed.empty() && !contains(listed, axis) && !contains(listed, axis - x.rank())) continue;
    if (!provably_differ(x.dim(axis), 1)) (x.dim(axis) == 1 ? ones : dynamic).push_back(axis);
  }
  Ints both = concatenated(ones, dynamic);
  std::ranges::sort(both);
  if (dynamic.empty()) return {squeeze(x, ones)};
  if (op.output_count("Out") == 1 &&
      op.translator().rank_is_free(op.source().outputs.at("Out")[0])) {
    return {emit(Op::SqueezeOnes, {x}, {{"axes", both}})};
  }
  if (!listed.empty()) return {squeeze(x, both)};
  return {squeeze_at_run_time(op.translator(), squeeze(x, ones))};
}

Values lower_unsqueeze(Context& op) {
  Value x = op.input("X");
  // Each axis refers to the shape after the previous insertions.
  for (int64_t axis : op["axes"].ints()) x = unsqueeze(x, {axis});
  return {x};
}

Values lower_transpose(Context& op) {
  const Value x = op.input("X");
  return {transpose(x, normalize_axes(op["perm"].ints(), x.rank()))};
}

/// Concatenates or stacks the tensors of X, or the entries of X if it is a tensor array.
Values lower_join(Context& op) {
  Values parts = op.inputs("X");
  const int64_t axis = op["axis"].integer();
  const bool stacks = op["stacks"].flag();
  require(!parts.empty(), "the input X is missing");
  if (parts[0].type().is_sequence())
    return {emit(Op::ConcatFromSequence, parts, {{"axis", axis}, {"new_axis", stacks}})};
  if (stacks) return {stack(parts, axis)};
  // Paddle skips an empty vector, whatever the rank of the others.
  const auto is_blank = [](Value part) { return part.shape() == Shape{0}; };
  if (!std::ranges::all_of(parts, is_blank)) std::erase_if(parts, is_blank);
  return {concat(parts, axis)};
}

Values lower_split(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const int64_t parts = op["num"].integer();
  const Value sections = op.vector("sections");
  require(parts <= 0 || parts == op.output_count("Out"), "num is {}, but it has {} outputs", parts,
          op.output_count("Out"));
  if (parts > 0 && op.tensors("sections").empty())
    return split(x, Terms(parts, dim_size(x, axis) / parts), axis);
  // One section may be -1, which means the rest of the dimension.
  const Value rest = dim_size(x, axis) - sum(sections) - 1;
  if (!sections.constant()) return split(x, {where(sections < 0, rest, sections)}, axis);
  return split(x,
               map(sections.constant().to_ints(),
                   [&](int64_t size) { return size < 0 ? Term(rest) : Term(size); }),
               axis);
}

Values lower_unstack(Context& op) {
  return unstack(op.input("X"), op.output_count(op.source().row->outputs[0]), op["axis"].integer());
}

Values lower_expand(Context& op) {
  const Value shape = op.vector("shape");
  const std::optional<Contents> known = contents_of(shape.facts());
  // A -1 keeps the input's dimension, as 1 does in broadcasting. We convert each entry separately,
  // so that shape inference keeps the entries that it knows.
  if (!known || shape.constant()) return {expand(op.input("X"), {abs(shape)})};
  Terms entries;
  for (const std::optional<Dim>& entry : *known) {
    const Value given = gather(shape, std::ssize(entries));
    entries.emplace_back(entry && *entry != -1 ? given : abs(given));
  }
  return {expand(op.input("X"), entries)};
}

Values lower_expand_as(Context& op) {
  const Value model = op.optional_input("Y");
  const Value declared = op.vector("target_shape");
  return {expand(op.input("X"), {model ? shape_of(model) : abs(declared)})};
}

Values lower_tile(Context& op) {
  const Value repeats = op.vector("repeats");
  const Value x = unsqueeze_front(op.input("X"), static_dim(repeats, 0));
  const Value ones = op.builder().integers(Ints(x.rank() - static_dim(repeats, 0), 1));
  return {emit(Op::Tile, {x, index_vector(op.builder(), {ones, repeats})})};
}

Values lower_tile_as(Context& op) {
  const Value x = op.input("X");
  return {emit(Op::Tile, {x, shape_of(op.input("target_tensor")) / shape_of(x)})};
}

Values lower_broadcast_together(Context& op) {
  const Values tensors = op.inputs("X");
  return map(tensors, [&](Value x) {
    for (Value other : tensors) x = expand(x, {shape_of(other)});
    return x;
  });
}

Values lower_meshgrid(Context& op) {
  const Values vectors = map(op.inputs("X"), [](Value x) { return flatten(x); });
  const Terms shape = map(vectors, [](Value x) -> Term { return dim_size(x, 0); });
  return map(iota(0, std::ssize(vectors)), [&](int64_t axis) {
    return expand(unsqueeze_back(vectors[axis], std::ssize(vectors) - axis), shape);
  });
}

Values lower_flip(Context& op) {
  Value x = op.input("X");
  for (int64_t axis : op["axis"].ints()) x = reverse(x, axis);
  return {x};
}

Values lower_roll(Context& op) {
  const Value x = op.input("X");
  const Ints axes = op["axis"].ints();
  const auto roll = [&](Value y, int64_t axis, int64_t entry) {
    const Value cut =
        floored_remainder(-gather(op.vector("shifts"), entry), maximum(dim_size(y, axis), 1));
    const Value rolled = concat({slice(y, axis, cut, kToEnd), slice(y, axis, 0, cut)}, axis);
    return rolled.type() == y.type() ? rolled : reshape(rolled, {shape_of(y)});
  };
  if (axes.empty()) return {reshape(roll(flatten(x), 0, 0), {shape_of(x)})};
  Value y = x;
  for (int64_t i = 0; i < std::ssize(axes); ++i) y = roll(y, axes[i], i);
  return {y};
}

Values lower_pad(Context& op) {
  const Value x = op.input("X");
  const Value pairs = reshape(op.vector("paddings"), {x.rank(), 2});
  return {pad(x, {gather(pairs, 0, 1), gather(pairs, 1, 1)}, op.scalar("value", x.dtype()))};
}

Values lower_pad_like(Context& op) {
  const Value y = op.input("Y");
  const Value zeros = op.builder().integers(Ints(y.rank(), 0));
  return {pad(y, {zeros, shape_of(op.input("X")) - shape_of(y)}, op["pad_value"].real())};
}

Values lower_pad_image(Context& op) {
  Value x = op.input("X");
  const int64_t rank = x.rank();
  const int64_t first = Layout(op).is_channels_last() ? 1 : 2;
  const std::string mode = op["mode"].text();
  const Value fill = op.scalar("value", x.dtype());
  Value pairs = reshape(op.vector("paddings"), {rank - 2, 2});
  if (op["last_axis_first"].flag()) pairs = reverse(pairs, 0);
  pairs = pad_axis(pairs, 0, first, 2 - first);
  if (mode != "circular") return {pad(x, {gather(pairs, 0, 1), gather(pairs, 1, 1)}, fill, mode)};
  for (int64_t axis = first; axis < first + rank - 2; ++axis) {
    const Value pair = gather(pairs, axis);
    x = gather(x,
               floored_remainder(positions(dim_size(x, axis) + sum(pair)) - gather(pair, 0),
                                 dim_size(x, axis)),
               axis);
  }
  return {x};
}

}  // namespace

Lowerings layout_lowerings() {
  return {
      {"broadcast_together", lower_broadcast_together},
      {"expand", lower_expand},
      {"expand_as", lower_expand_as},
      {"flatten", lower_flatten},
      {"flatten_to_matrix", lower_flatten_to_matrix},
      {"flip", lower_flip},
      {"join", lower_join},
      {"meshgrid", lower_meshgrid},
      {"pad", lower_pad},
      {"pad_image", lower_pad_image},
      {"pad_like", lower_pad_like},
      {"reshape", lower_reshape},
      {"roll", lower_roll},
      {"split", lower_split},
      {"squeeze", lower_squeeze},
      {"tile", lower_tile},
      {"tile_as", lower_tile_as},
      {"transpose", lower_transpose},
      {"unsqueeze", lower_unsqueeze},
      {"unstack", lower_unstack},
  };
}

}  // namespace graphferry::frontends::paddle
