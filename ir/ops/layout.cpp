#include <cmath>

#include "ir/ops/families.h"

namespace graphferry::ir {
namespace {

/// Returns the inference result for the first operand reshaped to `shape`.
Inferred reshaped_to(const Signature& in, const Shape& shape) {
  return {{Type(in.dtype(0), shape), shape.size() <= 1 ? in.contents(0) : std::nullopt}};
}

Inferred infer_shape(const Signature& in) {
  if (!in.type(0).has_rank()) return tensor_of(DType::Int64, unknown_shape(1));
  const Shape& shape = in.shape(0);
  return {{Type(DType::Int64, {std::ssize(shape)}), Contents(shape.begin(), shape.end())}};
}

/// Returns the size that -1 stands for in a target with `allowzero`, where the other dimensions are
/// `rest`. ONNX forbids a 0 together with -1. onnxruntime 1.32 (reshape_helper.h) and Paddle 3.3
/// then leave the zeros out of both products.
Dim remaining_dimension(Shape input, Shape rest) {
  if (static_shape(rest) && !contains(rest, 0))
    return divide_exactly(element_count(input), element_count(rest));
  if (contains(rest, 0)) {
    std::erase(input, 0);
    std::erase(rest, 0);
  }
  for (Dim& dim : rest) {
    if (dim.is_constant()) continue;
    const auto same = std::ranges::find(input, dim);
    if (same == input.end()) return Dim::at_least(element_count(input).lower_bound() > 0 ? 1 : 0);
    dim = *same = 1;
  }
  return divide_exactly(element_count(input), element_count(rest));
}

/// Returns the size for entry `axis` of a target without `allowzero`. The entry may turn out to be
/// 0, and then copies the input's dimension.
Dim copying_dimension(const Shape& input, const Contents& target, size_t axis) {
  Dim entry = dim_from(target[axis]);
  if (axis >= input.size()) return entry;
  // Such a 0 is an error if it empties the input, while the rest of the target has elements.
  const auto is_positive = [](const Dim& dim) { return (dim - 1).is_provably_nonnegative(); };
  bool fails_on_zero = !entry.is_constant() && is_positive(input[axis]) &&
                       vanishes_with(element_count(input), entry);
  for (size_t other = 0; fails_on_zero && other < target.size(); ++other)
    fails_on_zero = other == axis || (target[other] && is_positive(*target[other]));
  return fails_on_zero ? entry : nonzero_or(entry, input[axis]);
}

Inferred infer_reshape(const Signature& in) {
  in.require_integer(1);
  const std::optional<Contents> target = in.contents(1);
  if (!target) return {Type::unranked(in.dtype(0))};
  const bool ranked = in.type(0).has_rank(), allows_zero = in["allowzero"].flag();
  Shape shape;
  std::optional<size_t> inferred_axis;
  for (const std::optional<Dim>& element : *target) {
    Dim size = dim_from(element);
    if (size != -1 && !allows_zero) {
      size = ranked ? copying_dimension(in.shape(0), *target, shape.size())
                    : nonzero_or(size, Dim::unknown());
    } else if (size == -1) {
      require(!inferred_axis, "the target shape has more than one -1");
      inferred_axis = shape.size();
      size = 1;
    }
    shape.push_back(size);
  }
  const Dim count = ranked ? element_count(in.shape(0)) : Dim::unknown();
  if (inferred_axis) {
    shape[*inferred_axis] = ranked && allows_zero ? remaining_dimension(in.shape(0), shape)
                                                  : divide_exactly(count, element_count(shape));
  }
  if (provably_differ(count, element_count(shape)) ||
      (in.facts(0).constant && in.facts(1).constant && !static_shape(shape))) {
    const auto text = [](const std::optional<Dim>& dim) { return dim_from(dim).to_string(); };
    fail("can't reshape {} to [{}]", to_string(in.shape(0)), join(map(*target, text)));
  }
  return reshaped_to(in, shape);
}

Inferred infer_squeeze(const Signature& in) {
  const Ints axes = normalize_axes(in["axes"].ints(), in.type(0).rank());
  Shape shape;
  for (int64_t axis = 0; axis < in.type(0).rank(); ++axis) {
    const Dim& size = in.shape(0)[axis];
    if (!contains(axes, axis)) {
      shape.push_back(size);
    } else if (provably_differ(size, 1)) {
      fail("can't squeeze axis {} of {}", axis, to_string(in.shape(0)));
    }
  }
  return reshaped_to(in, shape);
}

Inferred infer_squeeze_ones(const Signature& in) {
  const Ints axes = normalize_axes(in["axes"].ints(), in.type(0).rank());
  Shape shape;
  bool depends_on_data = false;
  for (int64_t axis = 0; axis < in.type(0).rank(); ++axis) {
    const Dim& size = in.shape(0)[axis];
    if (!contains(axes, axis) || size != 1) shape.push_back(size);
    depends_on_data |= contains(axes, axis) && !size.is_constant();
  }
  if (depends_on_data) return {Type::unranked(in.dtype(0), shape.size())};
  return reshaped_to(in, shape);
}

Inferred infer_unsqueeze(const Signature& in) {
  Ints axes = in["axes"].ints();
  axes = normalize_axes(axes, in.type(0).rank() + std::ssize(axes));
  std::ranges::sort(axes);
  Shape shape = in.shape(0);
  for (int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return reshaped_to(in, shape);
}

Inferred infer_transpose(const Signature& in) {
  const Ints permutation = in["perm"].ints();
  const Shape& shape = in.shape(0);
  if (!std::ranges::is_permutation(permutation, iota(0, std::ssize(shape)))) {
    fail("{} doesn't permute the axes of {}", to_string(permutation), to_string(shape));
  }
  return tensor_of(in.dtype(0), map(permutation, [&](int64_t axis) { return shape[axis]; }));
}

Inferred infer_expand(const Signature& in) {
  in.require_integer(1);
  const std::optional<Contents> target = in.contents(1);
  if (!target || !in.type(0).has_rank()) return {Type::unranked(in.dtype(0))};
  return tensor_of(in.dtype(0), broadcast(in.shape(0), map(*target, dim_from)));
}

Inferred infer_tile(const Signature& in) {
  Shape shape = in.shape(0);
  const Contents repeats = in.contents(1, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = shape[axis] * dim_from(repeats[axis]);
  }
  return tensor_of(in.dtype(0), shape);
}

Inferred infer_concat(const Signature& in) {
  in.require_same_dtype();
  std::optional<int64_t> rank;
  bool is_ranked = true;
  for (size_t input = 0; input < in.input_count(); ++input) {
    is_ranked &= in.type(input).has_rank();
    if (in.type(input).has_rank()) rank = in.type(input).rank();
  }
  if (!is_ranked)
    return {rank ? Type(in.dtype(0), unknown_shape(*rank)) : Type::unranked(in.dtype(0))};
  const int64_t joined = in.axis();
  Shape shape = in.shape(0);
  std::optional<Contents> contents = in.contents(0);
  for (size_t input = 1; input < in.input_count(); ++input) {
    const Shape& part = in.shape(input, std::ssize(shape));
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (axis == joined) {
        shape[axis] = shape[axis] + part[axis];
      } else if (provably_differ(shape[axis], part[axis])) {
        fail("can't concatenate {} and {} along axis {}", to_string(in.shape(0)), to_string(part),
             joined);
      } else if (part[axis].is_constant()) {
        shape[axis] = part[axis];
      }
    }
    const std::optional<Contents> more = in.contents(input);
    if (!more) contents.reset();
    if (contents && more) contents->insert(contents->end(), more->begin(), more->end());
  }
  return {{Type(in.dtype(0), shape), contents}};
}

Inferred infer_split(const Signature& in) {
  const int64_t axis = in.axis();
  const Tensor& static_sizes = in.facts(1).constant;
  const std::optional<Contents> dynamic_sizes = in.contents(1);
  if (!static_sizes && !dynamic_sizes) refuse("the number of parts depends on the data");
  if (static_sizes) checked_count(static_sizes.size(), "parts");
  const Shape sizes =
      static_sizes ? to_shape(static_sizes.to_ints()) : map(*dynamic_sizes, dim_from);
  const std::optional<Contents> contents = in.contents(0);
  Inferred parts;
  Dim offset = 0;
  for (const Dim& size : sizes) {
    Shape shape = in.shape(0);
    shape[axis] = size;
    parts.emplace_back(Type(in.dtype(0), shape));
    if (contents && static_sizes) {
      parts.back().contents = sublist(*contents, offset.value(), (offset + size).value());
    }
    offset = offset + size;
  }
  if (provably_differ(offset, in.shape(0)[axis])) {
    fail("parts of {} don't add up to axis {} of {}", to_string(sizes), axis,
         to_string(in.shape(0)));
  }
  return parts;
}

Inferred infer_pad(const Signature& in) {
  in.choice("mode", {"constant", "reflect", "edge"});
  Shape shape = in.shape(0);
  const size_t rank = shape.size();
  const Contents pads = in.contents(1, 2 * rank);
  in.require_shape(2, {});
  require(!in.has(2) || in.dtype(2) == in.dtype(0), "the padding value has another type");
  for (size_t axis = 0; axis < rank; ++axis) {
    const std::optional<Dim>& before = pads[axis];
    const std::optional<Dim>& after = pads[rank + axis];
    shape[axis] = before && after ? shape[axis] + *before + *after : Dim::unknown();
  }
  return tensor_of(in.dtype(0), shape);
}

Dim range_length(const Signature& in) {
  const Tensor& start = in.facts(0).constant;
  const Tensor& limit = in.facts(1).constant;
  const Tensor& step = in.facts(2).constant;
  if (!start || !step) return Dim::unknown();
  require(step.to_floats()[0] != 0, "the step is 0");
  if (!limit) {
    const std::optional<Dim> end = is_integer(in.dtype(1)) ? in.contents(1, 1)[0] : std::nullopt;
    const bool counts_up = end && start.to_ints()[0] == 0 && step.to_ints()[0] > 0;
    return counts_up && end->is_provably_nonnegative() ? ceil_divide(*end, step.to_ints()[0])
                                                       : Dim::unknown();
  }
  if (is_integer(in.dtype(0))) {
    const int64_t sign = step.to_ints()[0] > 0 ? 1 : -1;
    const int64_t span = ((Dim(limit.to_ints()[0]) - start.to_ints()[0]) * sign).value();
    return span <= 0 ? 0 : (span - 1) / checked_multiply(step.to_ints()[0], sign) + 1;
  }
  // onnxruntime 1.32 computes the length in float64, whatever the operands' type.
  const double length =
      std::ceil((limit.to_floats()[0] - start.to_floats()[0]) / step.to_floats()[0]);
  require(length < 0x1p62, "a range of {} elements is too long", length);
  return static_cast<int64_t>(std::max(length, 0.0));
}

Inferred infer_range(const Signature& in) {
  in.require_same_dtype();
  for (size_t input = 0; input < 3; ++input) in.require_shape(input, {});
  return tensor_of(in.dtype(0), {range_length(in)});
}

}  // namespace

Schemas layout_schemas() {
  using enum Trait;
  const OperandSpec x = data("x");
  // Axes are attributes throughout, since ranks would otherwise depend on the data.
  const AttributeSpec axes = {"axes", Ints{}, kRequired};
  // clang-format off
  return {
      {Op::Concat, "Concatenates the parts along `axis`.",
       {one_or_more(data("parts"))}, {AlongAxes, MovesData}, infer_concat,
       {{"axis", 0, kRequired}}},
      {Op::Expand, "Broadcasts x with a shape.",
       {x, parameter("shape")}, {MovesData}, infer_expand},
      {Op::Pad, "Pads or crops. `pads` has the amounts before all axes, and then those after.",
       {x, parameter("pads"), optional(data("value"))}, {AlongAxes, MovesData}, infer_pad,
       {{"mode", "constant"}}},
      {Op::Range, "The numbers from start up to limit. Their count is computed in float64.",
       {data("start"), parameter("limit"), data("step")}, {}, infer_range},
      {Op::Reshape, "Gives x a shape, in which -1 is inferred. Without `allowzero`, a 0 copies "
                    "the dimension of x, or past its rank means 0.",
       {x, parameter("shape")}, {MovesData, Reshapes}, infer_reshape, {{"allowzero", 0}}},
      {Op::Shape, "The dimensions of x.", {x}, {NonNegative, Fp16Safe}, infer_shape},
      {Op::Split, "Splits x along `axis`.",
       {x, parameter("part_sizes")}, {AlongAxes, MovesData}, infer_split, {{"axis", 0}}},
      {Op::Squeeze, "Removes `axes`, which must have size 1.",
       {x}, {MovesData, Reshapes}, infer_squeeze, {axes}},
      {Op::SqueezeOnes, "Removes those of `axes` whose size is 1 at run time.",
       {x}, {MovesData}, infer_squeeze_ones, {axes}},
      {Op::Tile, "Repeats x along each axis.", {x, parameter("repeats")}, {MovesData}, infer_tile},
      {Op::Transpose, "Result axis i is axis perm[i] of x.",
       {x}, {MovesData}, infer_transpose, {{"perm", Ints{}, kRequired}}},
      {Op::Unsqueeze, "Inserts axes of size 1, which are `axes` of the result.",
       {x}, {MovesData, Reshapes}, infer_unsqueeze, {axes}},
  };
  // clang-format on
}

}  // namespace graphferry::ir
