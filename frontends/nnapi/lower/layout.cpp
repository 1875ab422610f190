#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

Values lower_reshape(const Context& op) {
  return {op.as_declared(reshape(op.movable("x"), {op.stored("shape")}))};
}

Values lower_expand_dims(const Context& op) {
  return {unsqueeze(op.movable("x"), {op.integer("axis")})};
}

/// Without axes, it drops all of extent 1.
Values lower_squeeze(const Context& op) {
  const Value x = op.movable("x");
  std::set<int64_t> axes;
  for (int64_t axis : op.integers("axes")) axes.insert(normalize_axis(axis, x.rank()));
  for (int64_t axis = 0; !op.has("axes") && axis < x.rank(); ++axis) {
    if (!x.dim(axis).is_constant())
      refuse("without axes, the result's rank depends on an open extent");
    if (x.dim(axis) == 1) axes.insert(axis);
  }
  return {squeeze(x, {axes.begin(), axes.end()})};
}

/// Without a permutation, it reverses the axes.
Values lower_transpose(const Context& op) {
  const Value x = op.movable("x");
  Ints reversed = iota(0, x.rank());
  std::ranges::reverse(reversed);
  return {transpose(x, op.has("permutation") ? op.integers("permutation") : reversed)};
}

Values lower_concatenation(const Context& op) {
  const Values parts = op.all_movable("tensors");
  require(parts[0].rank() <= 4, "the inputs have {} axes, and NNAPI joins at most 4",
          parts[0].rank());
  return {concat(parts, op.integer("axis"))};
}

Values lower_pack(const Context& op) {
  return {stack(op.all_movable("tensors"), op.integer("axis"))};
}

/// The extent of an axis divided by `count`, which must leave nothing over.
Value share_of(Value x, int64_t axis, int64_t count) {
  const Dim& whole = x.dim(axis);
  require(!whole.is_constant() || whole.value() % count == 0, "{} doesn't divide the extent {}",
          count, whole.to_string());
  return dim_size(x, axis) / count;
}

Values lower_split(const Context& op) {
  const int64_t count = op.positive("count");
  require(count == static_cast<int64_t>(op.output_count()), "{} parts don't make {} outputs", count,
          op.output_count());
  for (size_t i = 1; i < op.output_count(); ++i)
    require(op.output_type(i).encodes_like(op.output_type()), "the outputs differ in type");
  const Value x = op.movable("x");
  return split(x, Terms(count, share_of(x, op.integer("axis"), count)), op.integer("axis"));
}

Values lower_tile(const Context& op) {
  const Value x = op.movable("x");
  return {op.as_declared(emit(Op::Tile, {x, index_vector(x.builder(), {op.stored("multiples")})}))};
}

Values lower_reverse(const Context& op) { return {reverse(op.movable("x"), op.integer("axis"))}; }

Values lower_fill(const Context& op) {
  return {op.as_declared(expand(reshape(op.stored("value"), {}), {op.stored("shape")}))};
}

Values lower_rank(const Context& op) {
  return {Term(op.stored("x").rank()).as(op.translator().builder(), DType::Int32)};
}

/// From a pair for each axis to the amounts before all axes, then those after them.
Terms pad_amounts(const Context& op, int64_t axes) {
  const Value paddings = reshape(op.stored("paddings"), {axes, 2});
  if (const Tensor& known = paddings.constant())
    require(std::ranges::min(known.to_ints()) >= 0, "a padding is negative");
  return {gather(paddings, 0, 1), gather(paddings, 1, 1)};
}

/// The value is a stored one, and by default stands for 0.
Values lower_pad(const Context& op) {
  const Value x = op.movable("x");
  const Term fill = op.has("value") ? Term(cast(reshape(op.stored("value"), {}), x.dtype()))
                                    : Term(op.output_type().zero_point);
  return {op.as_declared(pad(x, pad_amounts(op, x.rank()), fill))};
}

/// Mode 0 mirrors about the edge cell, and mode 1 repeats that cell.
Values lower_mirror_pad(const Context& op) {
  Value x = op.movable("x");
  const Ints amounts = op.integers("paddings");
  const int64_t repeats = op.integer("mode");
  require(repeats == 0 || repeats == 1, "there is no mode {}", repeats);
  require(std::ssize(amounts) == 2 * x.rank(), "{} paddings don't fit {} axes", amounts.size(),
          x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = amounts[2 * axis];
    const int64_t after = amounts[2 * axis + 1];
    const Dim& cells = x.dim(axis);
    require(std::min(before, after) >= 0 &&
                (!cells.is_constant() || std::max(before, after) < cells.value() + repeats),
            "an extent of {} can't be mirrored by {} and {}", cells.to_string(), before, after);
    if (before == 0 && after == 0) continue;
    const Value last = dim_size(x, axis) - 1;
    const Value at = positions(last + (1 + before + after)) - before;
    x = gather(x, where(at < 0, -at - repeats, where(at > last, last * 2 + repeats - at, at)),
               axis);
  }
  return {x};
}

Values lower_channel_shuffle(const Context& op) {
  const Value x = op.movable("x");
  const int64_t axis = normalize_axis(op.integer("axis"), x.rank());
  const int64_t groups = op.positive("groups");
  const Value grouped =
      reshape(x, {shape_of(x, 0, axis), groups, share_of(x, axis, groups), shape_of(x, axis + 1)});
  return {reshape(move_axis(grouped, axis, axis + 1), {shape_of(x)})};
}

/// Splits an NHWC view of the image into `parts`, reorders those, and merges them into `result`.
Value regrouped(const Context& op, Value nhwc, const Terms& parts, const Ints& order,
                const Terms& result) {
  const Value y = reshape(transpose(reshape(nhwc, parts), order), result);
  return op.flag("nchw") ? transpose(y, {0, 3, 1, 2}) : y;
}

Value channels_last(const Context& op) {
  return transpose(op.channels_first(op.movable("x")), {0, 2, 3, 1});
}

Ints block_sizes(const Context& op) {
  Ints block = op.integers("block");
  require(block.size() == 2 && std::ranges::min(block) > 0,
          "the block is {}, but must be two positive sizes", to_string(block));
  return block;
}

Values lower_depth_to_space(const Context& op) {
  const Value x = channels_last(op);
  const int64_t block = op.positive("block");
  const Value depth = share_of(x, 3, block * block);
  return {regrouped(op, x, {shape_of(x, 0, 3), block, block, depth}, {0, 1, 3, 2, 4, 5},
                    {dim_size(x, 0), dim_size(x, 1) * block, dim_size(x, 2) * block, depth})};
}

Values lower_space_to_depth(const Context& op) {
  const Value x = channels_last(op);
  const int64_t block = op.positive("block");
  const Value height = share_of(x, 1, block);
  const Value width = share_of(x, 2, block);
  return {regrouped(op, x, {dim_size(x, 0), height, block, width, block, dim_size(x, 3)},
                    {0, 1, 3, 2, 4, 5},
                    {dim_size(x, 0), height, width, dim_size(x, 3) * (block * block)})};
}

Values lower_batch_to_space(const Context& op) {
  const Value x = channels_last(op);
  const Ints block = block_sizes(op);
  const Value batch = share_of(x, 0, product(block));
  return {regrouped(op, x, {block[0], block[1], batch, shape_of(x, 1)}, {2, 3, 0, 4, 1, 5},
                    {batch, dim_size(x, 1) * block[0], dim_size(x, 2) * block[1], dim_size(x, 3)})};
}

Values lower_space_to_batch(const Context& op) {
  const Ints block = block_sizes(op);
  const Terms amounts = pad_amounts(op, 2);
  const Value x =
      pad(channels_last(op), {0, amounts[0], 0, 0, amounts[1], 0}, op.output_type().zero_point);
  const Value height = share_of(x, 1, block[0]);
  const Value width = share_of(x, 2, block[1]);
  return {op.as_declared(regrouped(
      op, x, {dim_size(x, 0), height, block[0], width, block[1], dim_size(x, 3)},
      {2, 4, 0, 1, 3, 5}, {dim_size(x, 0) * product(block), height, width, dim_size(x, 3)}))};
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

}  // namespace graphferry::frontends::nnapi
