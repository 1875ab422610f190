// Lowers operators that reshape or index within a sample.

#include <cmath>

#include "frontends/cntk/lower/lowering.h"
#include "support/limits.h"

namespace graphferry::frontends::cntk {
namespace {

/// Normalizes a position between two static axes, counted from the fastest-varying axis.
int64_t boundary(int64_t axis, int64_t rank) {
  const int64_t position = axis == kEndAxis ? rank : axis < 0 ? rank + axis : axis;
  require(0 <= position && position <= rank, "a sample has {} axes, and so no axis {}", rank, axis);
  return position;
}

/// Adds axes of size 1 until `axis` exists. CNTK treats an axis beyond the rank as having size 1.
Minibatch with_axis(const Minibatch& x, int64_t axis) {
  require(axis < limits::kRank, "the axis must be a static one");
  return x.unsqueezed_to(axis + 1);
}

Minibatches lower_reshape(Context& op) {
  const Minibatch x = op.operand("X");
  const int64_t rank = x.value.rank();
  const int64_t first =
      rank - boundary(op.has("endAxis") ? op["endAxis"].integer() : kEndAxis, x.rank());
  const int64_t end = rank - boundary(op["beginAxis"].integer(), x.rank());
  require(first <= end, "endAxis must not be less than beginAxis");
  const Ints sizes = reversed_list(op["newShape"].ints());
  Ints known = sizes;
  std::erase_if(known, [](int64_t size) { return size < 0; });
  require(known.size() + 1 >= sizes.size() && !contains(known, 0),
          "the shape {} must have no zero and at most one inferred dimension", to_string(sizes));
  Terms shape = {shape_of(x.value, x.axes.count(), first)};
  for (int64_t size : sizes)
    shape.push_back(size > 0 ? Term(size) : num_elements(x.value, first, end) / product(known));
  shape.emplace_back(shape_of(x.value, end));
  return {x.reshaped(shape)};
}

/// Lowers the oldest Reshape. Its target is an image shape in the HWC layout, in which 0 means an
/// inferred dimension.
Minibatches lower_legacy_reshape(Context& op) {
  const Minibatch x = op.operand("X");
  const int64_t rows = op["rows"].integer();
  if (x.axes.batch && element_count(x.sample_shape()) != rows)
    refuse("it reshapes across the time steps of a sequence, which is not supported");
  Ints shape = op["newShape"].ints();
  if (all_equal(shape, 0)) shape = {1, rows, 1};
  std::ranges::replace(shape, 0, -1);
  return {x.reshaped(to_terms(reversed_list(shape)))};
}

Minibatches lower_squeeze(Context& op) {
  const Minibatch x = op.operand("X");
  Ints axes = x.sample_axes();
  if (op.has("axisVec")) {
    axes = map(op["axisVec"].ints(), [&](int64_t axis) { return x.axis(axis); });
  } else {
    std::erase_if(axes, [&](int64_t axis) { return x.value.dim(axis) != 1; });
  }
  return {x.with(squeeze(x.value, axes))};
}

Minibatches lower_transpose(Context& op) {
  Minibatch x = op.operand("X");
  Ints order;
  if (op.has("axisVec")) {
    order = op["axisVec"].ints();
  } else {
    const auto [a, b] = std::pair(op["axis1"].integer(), op["axis2"].integer());
    const Ints swapped = {a < 0 ? a + x.rank() : a, b < 0 ? b + x.rank() : b};
    x = with_axis(x, std::ranges::max(swapped));
    order = iota(0, x.rank());
    std::swap(order[normalize_axis(swapped[0], x.rank())],
              order[normalize_axis(swapped[1], x.rank())]);
  }
  const Ints inner = map(reversed_list(order), [&](int64_t axis) { return x.axis(axis); });
  return {x.with(transpose(x.value, concatenated(iota(0, x.axes.count()), inner)))};
}

Minibatches lower_slice(Context& op) {
  const Minibatch x = op.operand("X");
  const Ints axes = op["axes"].ints(), begins = op["begins"].ints(), ends = op["ends"].ints();
  const Ints strides = op.has("strides") ? op["strides"].ints() : Ints(axes.size(), 1);
  require(
      begins.size() == axes.size() && ends.size() == axes.size() && strides.size() == axes.size(),
      "its axes, begins, ends and strides must have the same length");
  Value y = x.value;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = x.axis(axes[i]);
    // A negative stride covers the same range, starting from its last element.
    y = slice(y, axis, begins[i], ends[i] == 0 ? kToEnd : ends[i], strides[i] < 0 ? 1 : strides[i]);
    if (strides[i] < 0) y = slice(y, axis, -1, kToStart, strides[i]);
  }
  return {x.with(y)};
}

/// Lowers Splice, a concatenation whose operands broadcast along every other axis.
Minibatches lower_splice(Context& op) {
  Minibatches parts = op.operands("rest");
  const DynamicAxes axes = common_axes(parts);
  const int64_t rank = std::ranges::max(map(parts, [](const Minibatch& x) { return x.rank(); }));
  const int64_t given = op["axis"].integer();
  const int64_t concat_axis = given < 0 || given == kEndAxis ? boundary(given, rank) : given;
  for (Minibatch& part : parts) {
    part = with_axis(part.unsqueezed_to(rank), concat_axis);
    if (part.axes.count() < axes.count()) part = part.broadcast_to(axes);
  }
  const int64_t axis = parts[0].axis(concat_axis);
  Terms common(parts[0].value.rank(), 1);
  for (const Minibatch& part : parts) {
    for (int64_t other : part.sample_axes()) {
      if (other != axis && part.value.dim(other) != 1) common[other] = dim_size(part.value, other);
    }
  }
  const auto broadcast = [&](const Minibatch& part) {
    return contains(part.sample_shape(), 1) ? expand(part.value, common) : part.value;
  };
  return {{concat(map(parts, broadcast), axis), axes}};
}

Minibatches lower_repeat(Context& op) {
  const Minibatch x = op.operand("X").unsqueezed_to(1);
  Ints repeats(x.value.rank(), 1);
  repeats[x.axes.count()] = op["repeats"].integer();
  return {x.with(emit(Op::Tile, {x.value, op.builder().integers(repeats)}))};
}

Minibatches lower_pad(Context& op) {
  enum Mode { kConstant, kReflect, kSymmetric };
  const Minibatch x = op.operand("X");
  const Ints none(x.axes.count(), 0);
  const Ints before = concatenated(none, reversed_list(op["paddingHead"].ints()));
  const Ints after = concatenated(none, reversed_list(op["paddingFoot"].ints()));
  require(std::ssize(before) == x.value.rank() && after.size() == before.size(),
          "a sample has {} axes, and the padding another number", x.rank());
  const double fill = op["paddingConstantValue"].real();
  const int64_t mode = op["paddingMode"].integer();
  if (mode == kConstant || mode == kReflect) {
    return {x.with(pad(x.value, to_terms(concatenated(before, after)), fill,
                       mode == kReflect ? "reflect" : "constant"))};
  }
  require(mode == kSymmetric, "there is no padding mode {}", mode);
  Value y = x.value;
  for (int64_t axis : x.sample_axes()) {
    Values parts = {y};
    if (before[axis] > 0)
      parts.insert(parts.begin(), slice(y, axis, before[axis] - 1, kToStart, -1));
    if (after[axis] > 0) parts.push_back(slice(y, axis, -1, -1 - after[axis], -1));
    y = concat(parts, axis);
  }
  return {x.with(y)};
}

/// Lowers Crop. Without explicit offsets, it takes the region of X that the reference operand's
/// pixels were computed from.
Minibatches lower_crop(Context& op) {
  const Minibatch x = op.operand("X"), reference = op.operand("model");
  const Placement from = placement_of(x), to = placement_of(reference);
  // The node may name two ancestors that are aligned with each other. Otherwise the operands must
  // have a common ancestor.
  const bool is_anchored = op.has_operand("anchor");
  const Placement from_base =
      is_anchored ? placement_of(op.operand("anchor")) : Placement{from.origin};
  const Placement to_base = is_anchored ? placement_of(op.operand("modelAnchor")) : from_base;
  Minibatch y = x.with(x.value);
  y.placement = from;
  for (int64_t axis : {0, 1}) {
    double offset = 0;
    if (op.has("offset")) {
      require(op["offset"].ints().size() == 2, "it needs two offsets");
      offset = op["offset"].reals()[axis];
    } else {
      const auto relative = [&](const Placement& image, const Placement& base) {
        if (image.origin != base.origin) refuse("its offsets can't be inferred from the network");
        return std::pair(image.scale[axis] / base.scale[axis],
                         (image.shift[axis] - base.shift[axis]) / base.scale[axis]);
      };
      const auto [from_scale, from_shift] = relative(from, from_base);
      const auto [to_scale, to_shift] = relative(to, to_base);
      offset = (to_shift - from_shift) / from_scale;
      require(from_scale == to_scale && offset >= 0,
              "the reference operand must lie within the image");
      if (offset != std::floor(offset)) refuse("its offset of {} is not an integer", offset);
    }
    const auto start = static_cast<int64_t>(offset);
    y.value = slice(y.value, x.axis(axis), start,
                    dim_size(reference.value, reference.axis(axis)) + start);
    y.placement->shift[axis] += from.scale[axis] * offset;
  }
  return {y};
}

/// Lowers OneHot. An index is truncated, and an index out of range gives zeros.
Minibatches lower_one_hot(Context& op) {
  const Minibatch x = op.operand("X");
  const Minibatch last =
      x.with(cast(one_hot(floor(x.value), op["numClass"].integer()), op.dtype()));
  return {x.with(move_axis(last.value, -1, last.axis(op["onehotAxis"].integer())))};
}

Minibatches lower_gather(Context& op) {
  const Minibatch indices = op.operand("indices"), table = op.operand("X");
  if (table.axes.batch) refuse("it gathers from a tensor with dynamic axes");
  return {indices.with(gather(table.value, cast(indices.masked(0), DType::Int64)))};
}

Minibatches lower_eye_like(Context& op) {
  const Minibatch x = op.operand("X");
  require(x.value.rank() == 2, "it needs two axes, not {}", x.value.rank());
  return {
      x.with(cast(equal(positions_along(x.value, 0), positions_along(x.value, 1)), op.dtype()))};
}

Minibatches lower_diagonal(Context& op) {
  const Minibatch x = op.operand("X");
  require(!x.axes.batch && x.rank() == 2, "it needs a matrix without dynamic axes");
  return {{gather_elements(x.value, positions_along(x.value, 0), 1)}};
}

Minibatches lower_statistic(Context& op) {
  const Value value = op.builder().constant(op["value"].tensor());
  if (!op.has_operand("X")) return {{value}};
  const Minibatch x = op.operand("X");
  return {{reshape(value, {shape_of(x.value, x.axes.count())})}};
}

}  // namespace

int64_t static_dim(const Dim& dim) {
  if (!dim.is_constant())
    refuse("it needs the size of a dynamic dimension ({}); set it with --input-shape",
           dim.to_string());
  return dim.value();
}

std::optional<Ints> declared_shape(const Variable& variable) {
  if (!variable.shape ||
      std::ranges::any_of(*variable.shape, [](int64_t size) { return size <= 0; }))
    return std::nullopt;
  return reversed_list(*variable.shape);
}

Lowerings layout_lowerings() {
  return {
      {"crop", lower_crop},
      {"diagonal", lower_diagonal},
      {"eye_like", lower_eye_like},
      {"gather", lower_gather},
      {"legacy_reshape", lower_legacy_reshape},
      {"one_hot", lower_one_hot},
      {"pad", lower_pad},
      {"repeat", lower_repeat},
      {"reshape", lower_reshape},
      {"slice", lower_slice},
      {"splice", lower_splice},
      {"squeeze", lower_squeeze},
      {"statistic", lower_statistic},
      {"transpose", lower_transpose},
  };
}

}  // namespace graphferry::frontends::cntk
