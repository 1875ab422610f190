#include "ir/ops/families.h"
#include "ir/ops/geometry.h"
#include "support/limits.h"

namespace graphferry::ir {
namespace {

/// A lower bound on how many elements a slice takes from a dynamic dimension.
int64_t min_slice_size(const Dim& dim, const Dim& start, const Dim& end, int64_t step) {
  const int64_t min_size = std::max<int64_t>(dim.lower_bound(), 0);
  if (!start.is_constant() || !end.is_constant())
    return start == 0 && step > 0 && end.lower_bound() > 0 && min_size > 0 ? 1 : 0;
  // As the axis grows, the count either only rises, or rises and then falls.
  return std::min(slice_range(start.value(), end.value(), step, min_size).count,
                  slice_range(start.value(), end.value(), step, limits::kElements).count);
}

/// Returns the size of a sliced axis. Symbolic bounds may be clamped at run time, so a dynamic size
/// stays an expression only if the slice spans the whole axis.
Dim sliced_dim(const Dim& dim, const std::optional<Dim>& start, const std::optional<Dim>& end,
               const std::optional<Dim>& step) {
  const std::optional<Ints> bounds = constant_contents(Contents{start, end, step});
  if (bounds && dim.is_constant()) {
    return slice_range((*bounds)[0], (*bounds)[1], (*bounds)[2], dim.value()).count;
  }
  if (!start || !end || !step || !step->is_constant()) return Dim::unknown();
  const bool to_end = *end == dim || (end->is_constant() && end->value() >= INT32_MAX);
  if (*start == 0 && to_end && step->value() > 0) return ceil_divide(dim, step->value());
  const bool reverses =
      *start == -1 && *step == -1 && end->is_constant() && end->value() <= INT32_MIN;
  return reverses ? dim : Dim::at_least(min_slice_size(dim, *start, *end, step->value()));
}

Inferred infer_slice(const Signature& in) {
  const Ints axes = normalize_axes(in["axes"].ints(), in.type(0).rank());
  const Contents starts = in.contents(1, axes.size());
  const Contents ends = in.contents(2, axes.size());
  const Contents steps = in.has(3) ? in.contents(3, axes.size()) : Contents(axes.size(), Dim(1));
  Shape shape = in.shape(0);
  for (size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = sliced_dim(shape[axes[i]], starts[i], ends[i], steps[i]);
  }
  Facts result = Type(in.dtype(0), shape);
  const std::optional<Contents> data = in.contents(0);
  if (data && axes.size() == 1) {
    if (const auto bounds = constant_contents(Contents{starts[0], ends[0], steps[0]})) {
      const int64_t step = (*bounds)[2];
      const SliceRange range = slice_range((*bounds)[0], (*bounds)[1], step, std::ssize(*data));
      result.contents =
          map(iota(0, range.count), [&](int64_t i) { return (*data)[range.first + i * step]; });
    }
  }
  return {result};
}

Inferred infer_gather(const Signature& in) {
  in.require_integer(1);
  if (!in.type(0).has_rank() || !in.type(1).has_rank()) return {Type::unranked(in.dtype(0))};
  const int64_t axis = in.axis();
  const Shape shape = concatenated(concatenated(sublist(in.shape(0), 0, axis), in.shape(1)),
                                   sublist(in.shape(0), axis + 1));
  Facts result = Type(in.dtype(0), shape);
  const std::optional<Contents> data = in.contents(0);
  const std::optional<Ints> indices = constant_contents(in.contents(1));
  if (data && indices) {
    const int64_t length = std::ssize(*data);
    result.contents = map(*indices, [&](int64_t index) {
      require(-length <= index && index < length, "index {} is outside an axis of {}", index,
              length);
      return (*data)[index < 0 ? index + length : index];
    });
  }
  return {result};
}

Inferred infer_gather_elements(const Signature& in) {
  in.require_integer(1);
  const Shape& indices = in.shape(1, in.type(0).rank());
  const int64_t indexed = in.axis();
  for (int64_t axis = 0; axis < std::ssize(indices); ++axis) {
    const Dim& dim = in.shape(0)[axis];
    if (axis != indexed && dim.is_constant() && indices[axis].is_constant() &&
        indices[axis].value() > dim.value()) {
      fail("indices of {} reach outside data of {}", to_string(indices), to_string(in.shape(0)));
    }
  }
  return tensor_of(in.dtype(0), indices);
}

Inferred infer_gather_nd(const Signature& in) {
  in.require_integer(1);
  const Shape& indices = in.shape(1);
  require(!indices.empty(), "the indices are a scalar");
  if (!indices.back().is_constant()) refuse("the length of each index depends on the data");
  const int64_t depth = indices.back().value();
  require(depth <= in.type(0).rank(), "indices of length {} address a tensor of rank {}", depth,
          in.type(0).rank());
  return tensor_of(in.dtype(0), concatenated(sublist(indices, 0, std::ssize(indices) - 1),
                                             sublist(in.shape(0), depth)));
}

/// The updates have the shape that gathering with the same indices would give.
template <Inferred (*InferGather)(const Signature&)>
Inferred infer_scatter(const Signature& in) {
  in.choice("reduction", {"none", "add", "mul", "max", "min"});
  in.require_shape(2, InferGather(in)[0].type.shape());
  require(in.dtype(2) == in.dtype(0), "the updates are {}, the data {}", name_of(in.dtype(2)),
          name_of(in.dtype(0)));
  return {in.type(0)};
}

Inferred infer_non_zero(const Signature& in) {
  require(in.type(0).rank() > 0, "NonZero of a scalar is not defined");
  return tensor_of(DType::Int64, {in.type(0).rank(), Dim::unknown()});
}

}  // namespace

Schemas indexing_schemas() {
  using enum Op;
  using enum Trait;
  const Operands gather = {data("x"), parameter("indices")};
  const Operands scatter = {data("x"), parameter("indices"), data("updates")};
  const Operands slice = {data("x"), parameter("starts"), parameter("ends"),
                          optional(parameter("steps"))};
  const AttributeSpec axis = {"axis", 0};
  const AttributeSpec reduction = {"reduction", "none"};
  // clang-format off
  return {
      {Gather, "Picks a slice along `axis` for each index.",
       gather, {MovesData}, infer_gather, {axis}},
      {GatherElements, "Picks one element along `axis` for each index.",
       gather, {MovesData}, infer_gather_elements, {axis}},
      {GatherND, "Picks a slice for each tuple of indices into the leading axes.",
       gather, {MovesData}, infer_gather_nd},
      {NonZero, "The coordinates of the nonzero elements, as [rank, count].",
       {data("x")}, {Filters, NonNegative}, infer_non_zero},
      {ScatterElements, "Writes the updates where GatherElements would read.",
       scatter, {}, infer_scatter<infer_gather_elements>, {axis, reduction}},
      {ScatterND, "Writes the updates where GatherND would read.",
       scatter, {}, infer_scatter<infer_gather_nd>, {reduction}},
      {Slice, "Takes a range along each of `axes`. The bounds are clamped.",
       slice, {AlongAxes, MovesData}, infer_slice, {{"axes", Ints{}, kRequired}}},
  };
  // clang-format on
}

}  // namespace graphferry::ir
