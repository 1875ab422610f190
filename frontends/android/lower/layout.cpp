#include "frontends/android/lowerings.h"
#include "ir/build/depth_to_space.h"

namespace graphferry::frontends::android {
namespace {

/// Lowers RESHAPE. TFLite also has the shape as an option, which applies unless the operand is a
/// vector. Its old files write a scalar's shape as [0] there.
Values lower_reshape(const Context& op) {
  const Value x = op.in_output_type("x");
  Value shape = op.stored("shape");
  if (const Ints option = op.integers("new_shape");
      op.has("new_shape") && (!shape || shape.rank() != 1))
    shape = op.builder().integers(option == Ints{0} ? Ints() : option);
  return {op.as_declared(reshape(x, {op.translator().follow_batch(x, shape)}))};
}

Values lower_expand_dims(const Context& op) {
  return {unsqueeze(op.in_output_type("x"), {op.integer("axis")})};
}

/// Lowers SQUEEZE. Without axes, it removes every dimension of size 1.
Values lower_squeeze(const Context& op) {
  const Value x = op.in_output_type("x");
  std::set<int64_t> axes;
  for (int64_t axis : op.integers("axes")) axes.insert(normalize_axis(axis, x.rank()));
  const bool has_axes = !axes.empty();
  for (int64_t axis = 0; !has_axes && axis < x.rank(); ++axis) {
    if (!x.dim(axis).is_constant())
      refuse("without axes, the result's rank depends on a dynamic dimension");
    if (x.dim(axis) == 1) axes.insert(axis);
  }
  return {squeeze(x, {axes.begin(), axes.end()})};
}

/// Lowers TRANSPOSE. Without a permutation, it reverses the axes.
Values lower_transpose(const Context& op) {
  const Value x = op.in_output_type("x");
  Ints reversed = iota(0, x.rank());
  std::ranges::reverse(reversed);
  return {transpose(x, op.has_operand("permutation")
                           ? normalize_axes(op.integers("permutation"), x.rank())
                           : reversed)};
}

Values lower_concatenation(const Context& op) {
  const Values parts = op.all_in_output_type("tensors");
  if (op.has("max_rank")) {
    require(parts[0].rank() <= op.integer("max_rank"),
            "the inputs have {} axes, and NNAPI joins at most {}", parts[0].rank(),
            op.integer("max_rank"));
  }
  return {concat(parts, op.integer("axis"))};
}

Values lower_pack(const Context& op) {
  return {stack(op.all_in_output_type("tensors"), op.integer("axis"))};
}

void require_divisible(const Dim& whole, int64_t count) {
  require(!whole.is_constant() || whole.value() % count == 0, "{} doesn't divide the dimension {}",
          count, whole.to_string());
}

/// Returns the size of an axis divided by `count`, which must divide it evenly.
Value divided_dim(Value x, int64_t axis, int64_t count) {
  require_divisible(x.dim(axis), count);
  return dim_size(x, axis) / count;
}

Values lower_split(const Context& op) {
  const int64_t count = op.positive("count");
  require(count == static_cast<int64_t>(op.result_count()), "{} parts don't make {} outputs", count,
          op.result_count());
  for (size_t i = 1; i < op.result_count(); ++i)
    require(op.output_type(i).encodes_like(op.output_type()), "the outputs differ in type");
  const Value x = op.in_output_type("x");
  return split(x, Terms(count, divided_dim(x, op.integer("axis"), count)), op.integer("axis"));
}

Values lower_tile(const Context& op) {
  const Value x = op.in_output_type("x");
  return {op.as_declared(emit(Op::Tile, {x, index_vector(x.builder(), {op.stored("multiples")})}))};
}

Values lower_reverse(const Context& op) {
  Value x = op.in_output_type("x");
  for (int64_t axis : normalize_axes(op.integers("axis"), x.rank())) x = reverse(x, axis);
  return {x};
}

Values lower_fill(const Context& op) {
  return {op.as_declared(expand(
      reshape(op.type("value").is_quantized ? op.in_output_type("value") : op.stored("value"), {}),
      {op.stored("shape")}))};
}

Values lower_rank(const Context& op) {
  return {Term(op.stored("x").rank()).as(op.builder(), DType::Int32)};
}

/// Converts one (before, after) pair per axis into all the before amounts followed by all the after
/// amounts.
Terms pad_amounts(const Context& op, int64_t axes, const std::string& name = "paddings") {
  const Value paddings = reshape(op.stored(name), {axes, 2});
  if (const Tensor& known = paddings.constant(); known && axes > 0)
    require(std::ranges::min(known.to_ints()) >= 0, "a padding is negative");
  return {gather(paddings, 0, 1), gather(paddings, 1, 1)};
}

Value amount_at(const Term& amounts, int64_t index) {
  return cast(gather(amounts.value(), index), DType::Int64);
}

/// Lowers a constant padding. The fill value defaults to a real 0. One that has no quantization of
/// its own is in the stored type.
Values lower_pad(const Context& op) {
  const Value x = op.in_output_type("x");
  Term fill = op.output_type().stored_zero();
  if (op.has_operand("value")) {
    const Value value =
        op.type("value").is_quantized ? op.in_output_type("value") : op.stored("value");
    fill = cast(reshape(value, {}), x.dtype());
  }
  return {op.as_declared(pad(x, pad_amounts(op, x.rank()), fill))};
}

/// Pads one axis with its mirror image, in which the edge element is repeated 0 or 1 times.
Value mirrored(Value x, int64_t axis, Term before, Term after, int64_t repeats) {
  const Value last = dim_size(x, axis) - 1;
  const Value at = positions(last + 1 + before + after) - before;
  return gather(x, where(at < 0, -at - repeats, where(at > last, last * 2 + repeats - at, at)),
                axis);
}

/// Lowers MIRROR_PAD. Mode 0 reflects about the edge element, and mode 1 also repeats that element.
Values lower_mirror_pad(const Context& op) {
  Value x = op.in_output_type("x");
  const int64_t repeats = op.integer("mode");
  require(repeats == 0 || repeats == 1, "there is no mode {}", repeats);
  if (!op.stored("paddings").constant()) {
    const Terms amounts = pad_amounts(op, x.rank());
    for (int64_t axis = 0; axis < x.rank(); ++axis)
      x = mirrored(x, axis, amount_at(amounts[0], axis), amount_at(amounts[1], axis), repeats);
    return {op.as_declared(x)};
  }
  const Ints amounts = op.integers("paddings");
  require(std::ssize(amounts) == 2 * x.rank(), "{} paddings don't fit {} axes", amounts.size(),
          x.rank());
  Ints pads(amounts.size());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = amounts[2 * axis];
    const int64_t after = amounts[2 * axis + 1];
    const Dim size = x.dim(axis);
    require(std::min(before, after) >= 0 &&
                (!size.is_constant() || std::max(before, after) < size.value() + repeats),
            "a dimension of size {} can't be mirrored by {} and {}", size.to_string(), before,
            after);
    // Pad has no mode that both repeats the edge and reflects.
    if (repeats == 1 && std::max(before, after) > 1) {
      x = mirrored(x, axis, before, after, repeats);
    } else {
      pads[axis] = before;
      pads[x.rank() + axis] = after;
    }
  }
  return {pad(x, to_terms(pads), 0, repeats == 0 ? "reflect" : "edge")};
}

Values lower_channel_shuffle(const Context& op) {
  const Value x = op.in_output_type("x");
  const int64_t axis = normalize_axis(op.integer("axis"), x.rank());
  const int64_t groups = op.positive("groups");
  const Value grouped = reshape(
      x, {shape_of(x, 0, axis), groups, divided_dim(x, axis, groups), shape_of(x, axis + 1)});
  return {reshape(move_axis(grouped, axis, axis + 1), {shape_of(x)})};
}

Values lower_depth_to_space(const Context& op) {
  const Value x = op.channels_first(op.in_output_type("x"));
  const int64_t block = op.positive("block");
  require_divisible(x.dim(1), checked_multiply(block, block));
  return {op.in_own_layout(depth_to_space(x, block, BlockLayout::NchwDcr))};
}

Values lower_space_to_depth(const Context& op) {
  const Value x = op.channels_first(op.in_output_type("x"));
  const int64_t block = op.positive("block");
  const Value height = divided_dim(x, 2, block);
  const Value width = divided_dim(x, 3, block);
  const Value blocks = reshape(x, {shape_of(x, 0, 2), height, block, width, block});
  return {op.in_own_layout(
      reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
              {dim_size(x, 0), dim_size(x, 1) * checked_multiply(block, block), height, width}))};
}

/// The operand "x" with its channels last, and the block size of each spatial axis.
struct Blocks {
  explicit Blocks(const Context& op)
      : is_nchw(op.flag("nchw")),
        x(op.in_output_type("x")),
        sizes(op.integers("block")),
        rank(std::ssize(sizes)) {
    require(rank > 0 && rank == x.rank() - 2 && std::ranges::min(sizes) > 0,
            "the block is {}, but must have a positive size for each spatial axis of {}",
            to_string(sizes), to_string(x.shape()));
    if (is_nchw) x = move_axis(x, 1, -1);
  }

  /// Splits `image` into `parts`, reorders those, and merges them into a batch of these sizes.
  Value rearranged(Value image, const Terms& parts, const Ints& order, const Terms& merged) const {
    const Terms channels = {dim_size(image, -1)};
    const Value split = reshape(image, concatenated(parts, channels));
    return reshape(transpose(split, concatenated(order, {2 * rank + 1})),
                   concatenated(merged, channels));
  }
  Value in_own_layout(Value y) const { return is_nchw ? move_axis(y, -1, 1) : y; }

  bool is_nchw;
  Value x;
  Ints sizes;
  int64_t rank;
};

Values lower_batch_to_space(const Context& op) {
  const Blocks blocks(op);
  const Value batch = divided_dim(blocks.x, 0, product(blocks.sizes));
  const Terms parts =
      concatenated(to_terms(blocks.sizes), {batch, shape_of(blocks.x, 1, blocks.rank + 1)});
  Ints order = {blocks.rank};
  Terms merged = {batch};
  for (int64_t i = 0; i < blocks.rank; ++i) {
    order.insert(order.end(), {blocks.rank + 1 + i, i});
    merged.emplace_back(dim_size(blocks.x, i + 1) * blocks.sizes[i]);
  }
  Value y = blocks.rearranged(blocks.x, parts, order, merged);
  if (op.has_operand("crops")) {
    const Terms crops = pad_amounts(op, blocks.rank, "crops");
    for (int64_t i = 0; i < blocks.rank; ++i) {
      y = slice(y, i + 1, amount_at(crops[0], i), dim_size(y, i + 1) - amount_at(crops[1], i));
    }
  }
  return {blocks.in_own_layout(y)};
}

Values lower_space_to_batch(const Context& op) {
  const Blocks blocks(op);
  const Terms amounts = pad_amounts(op, blocks.rank);
  const Value x =
      pad(blocks.x, {0, amounts[0], 0, 0, amounts[1], 0}, op.output_type().stored_zero());
  Terms parts = {dim_size(x, 0)}, merged = {dim_size(x, 0) * product(blocks.sizes)};
  Ints within, across = {0};
  for (int64_t i = 0; i < blocks.rank; ++i) {
    merged.emplace_back(divided_dim(x, i + 1, blocks.sizes[i]));
    parts.insert(parts.end(), {merged.back(), blocks.sizes[i]});
    across.push_back(2 * i + 1);
    within.push_back(2 * i + 2);
  }
  return {op.as_declared(
      blocks.in_own_layout(blocks.rearranged(x, parts, concatenated(within, across), merged)))};
}

}  // namespace

Lowerings layout_lowerings() {
  return {
      {"batch_to_space", lower_batch_to_space},
      {"channel_shuffle", lower_channel_shuffle},
      {"concatenation", lower_concatenation},
      {"depth_to_space", lower_depth_to_space},
      {"expand_dims", lower_expand_dims},
      {"fill", lower_fill},
      {"mirror_pad", lower_mirror_pad},
      {"pack", lower_pack},
      {"pad", lower_pad},
      {"rank", lower_rank},
      {"reshape", lower_reshape},
      {"reverse", lower_reverse},
      {"space_to_batch", lower_space_to_batch},
      {"space_to_depth", lower_space_to_depth},
      {"split", lower_split},
      {"squeeze", lower_squeeze},
      {"tile", lower_tile},
      {"transpose", lower_transpose},
  };
}

}  // namespace graphferry::frontends::android
