#include "frontends/nnapi/context.h"
#include "ir/build/depth_to_space.h"

namespace graphferry::frontends::nnapi {
namespace {

Values lower_reshape(const Context& op) {
  return {op.as_declared(reshape(op.in_output_type("x"), {op.stored("shape")}))};
}

Values lower_expand_dims(const Context& op) {
  return {unsqueeze(op.in_output_type("x"), {op.integer("axis")})};
}

/// Lowers SQUEEZE. Without axes, it removes every dimension of size 1.
Values lower_squeeze(const Context& op) {
  const Value x = op.in_output_type("x");
  std::set<int64_t> axes;
  for (int64_t axis : op.integers("axes")) axes.insert(normalize_axis(axis, x.rank()));
  for (int64_t axis = 0; !op.has_operand("axes") && axis < x.rank(); ++axis) {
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
  return {transpose(x, op.has_operand("permutation") ? op.integers("permutation") : reversed)};
}

Values lower_concatenation(const Context& op) {
  const Values parts = op.all_in_output_type("tensors");
  require(parts[0].rank() <= 4, "the inputs have {} axes, and NNAPI joins at most 4",
          parts[0].rank());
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
  return {reverse(op.in_output_type("x"), op.integer("axis"))};
}

Values lower_fill(const Context& op) {
  return {op.as_declared(expand(reshape(op.stored("value"), {}), {op.stored("shape")}))};
}

Values lower_rank(const Context& op) {
  return {Term(op.stored("x").rank()).as(op.builder(), DType::Int32)};
}

/// Converts one (before, after) pair per axis into all the before amounts followed by all the after
/// amounts.
Terms pad_amounts(const Context& op, int64_t axes) {
  const Value paddings = reshape(op.stored("paddings"), {axes, 2});
  if (const Tensor& known = paddings.constant())
    require(std::ranges::min(known.to_ints()) >= 0, "a padding is negative");
  return {gather(paddings, 0, 1), gather(paddings, 1, 1)};
}

/// Lowers PAD and PAD_V2. The fill value is in the stored type, and defaults to the zero point.
Values lower_pad(const Context& op) {
  const Value x = op.in_output_type("x");
  const Term fill = op.has_operand("value") ? Term(cast(reshape(op.stored("value"), {}), x.dtype()))
                                            : Term(op.output_type().zero_point);
  return {op.as_declared(pad(x, pad_amounts(op, x.rank()), fill))};
}

/// Lowers MIRROR_PAD. Mode 0 reflects about the edge element, and mode 1 also repeats that element.
Values lower_mirror_pad(const Context& op) {
  Value x = op.in_output_type("x");
  const Ints amounts = op.integers("paddings");
  const int64_t repeats = op.integer("mode");
  require(repeats == 0 || repeats == 1, "there is no mode {}", repeats);
  require(std::ssize(amounts) == 2 * x.rank(), "{} paddings don't fit {} axes", amounts.size(),
          x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = amounts[2 * axis];
    const int64_t after = amounts[2 * axis + 1];
    const Dim& size = x.dim(axis);
    require(std::min(before, after) >= 0 &&
                (!size.is_constant() || std::max(before, after) < size.value() + repeats),
            "a dimension of size {} can't be mirrored by {} and {}", size.to_string(), before,
            after);
    if (before == 0 && after == 0) continue;
    const Value last = dim_size(x, axis) - 1;
    const Value at = positions(last + (1 + before + after)) - before;
    x = gather(x, where(at < 0, -at - repeats, where(at > last, last * 2 + repeats - at, at)),
               axis);
  }
  return {x};
}

Values lower_channel_shuffle(const Context& op) {
  const Value x = op.in_output_type("x");
  const int64_t axis = normalize_axis(op.integer("axis"), x.rank());
  const int64_t groups = op.positive("groups");
  const Value grouped = reshape(
      x, {shape_of(x, 0, axis), groups, divided_dim(x, axis, groups), shape_of(x, axis + 1)});
  return {reshape(move_axis(grouped, axis, axis + 1), {shape_of(x)})};
}

/// Returns the operand "x" as NHWC.
Value channels_last(const Context& op) {
  return common::nchw_to_nhwc(op.channels_first(op.in_output_type("x")));
}

/// Converts an NHWC result to the layout that the operand "nchw" selects.
Value from_channels_last(const Context& op, Value nhwc) {
  return op.flag("nchw") ? common::nhwc_to_nchw(nhwc) : nhwc;
}

/// Splits an NHWC view of the image into `parts`, reorders those, and merges them into `result`.
Value rearrange_blocks(const Context& op, Value nhwc, const Terms& parts, const Ints& order,
                       const Terms& result) {
  return from_channels_last(op, reshape(transpose(reshape(nhwc, parts), order), result));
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
  require_divisible(x.dim(3), block * block);
  return {from_channels_last(op, depth_to_space(x, block, BlockLayout::NhwcDcr))};
}

Values lower_space_to_depth(const Context& op) {
  const Value x = channels_last(op);
  const int64_t block = op.positive("block");
  const Value height = divided_dim(x, 1, block);
  const Value width = divided_dim(x, 2, block);
  return {rearrange_blocks(op, x, {dim_size(x, 0), height, block, width, block, dim_size(x, 3)},
                           {0, 1, 3, 2, 4, 5},
                           {dim_size(x, 0), height, width, dim_size(x, 3) * (block * block)})};
}

Values lower_batch_to_space(const Context& op) {
  const Value x = channels_last(op);
  const Ints block = block_sizes(op);
  const Value batch = divided_dim(x, 0, product(block));
  return {rearrange_blocks(
      op, x, {block[0], block[1], batch, shape_of(x, 1)}, {2, 3, 0, 4, 1, 5},
      {batch, dim_size(x, 1) * block[0], dim_size(x, 2) * block[1], dim_size(x, 3)})};
}

Values lower_space_to_batch(const Context& op) {
  const Ints block = block_sizes(op);
  const Terms amounts = pad_amounts(op, 2);
  const Value x =
      pad(channels_last(op), {0, amounts[0], 0, 0, amounts[1], 0}, op.output_type().zero_point);
  const Value height = divided_dim(x, 1, block[0]);
  const Value width = divided_dim(x, 2, block[1]);
  return {op.as_declared(rearrange_blocks(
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
