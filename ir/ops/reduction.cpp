#include "ir/ops/families.h"

namespace graphferry::ir {
namespace {

Shape reduced_shape(const Shape& input, const Ints& axes, bool keep) {
  Shape shape;
  for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
    if (!axes.empty() && !contains(axes, axis)) {
      shape.push_back(input[axis]);
    } else if (keep) {
      shape.emplace_back(1);
    }
  }
  return shape;
}

/// An empty list of axes means all axes.
Inferred infer_reduce(const Signature& in) {
  const bool keep = in["keepdims"].flag();
  if (in["axes"].is_empty_list() && !keep) {
    Facts result = Type(in.dtype(0), {});
    const std::optional<Contents> factors = in.contents(0);
    if (in.op() == Op::ReduceProd && factors && !contains(*factors, std::nullopt)) {
      result.contents = Contents{element_count(map(*factors, dim_from))};
    }
    return {result};
  }
  const Ints axes = normalize_axes(in["axes"].ints(), in.type(0).rank());
  return tensor_of(in.dtype(0), reduced_shape(in.shape(0), axes, keep));
}

Inferred infer_arg_extreme(const Signature& in) {
  return tensor_of(DType::Int64, reduced_shape(in.shape(0), {in.axis()}, in["keepdims"].flag()));
}

Inferred infer_along_axis(const Signature& in) {
  if (in.op() != Op::CumSum) in.require_float();
  if (in.type(0).has_rank()) in.axis();
  return {in.type(0)};
}

/// TopK always sorts its result, and ties keep their original order.
Inferred infer_top_k(const Signature& in) {
  Shape shape = in.shape(0);
  Dim& dim = shape[in.axis()];
  const Dim k = dim_from(in.contents(1, 1)[0]);
  if (k.is_constant() && dim.is_constant()) {
    require(k.value() <= dim.value(), "k is {}, but the axis has {} elements", k.value(),
            dim.value());
  }
  dim = k;
  return {Type(in.dtype(0), shape), Type(DType::Int64, shape)};
}

/// Unique returns the distinct elements or slices, their first indices, the inverse, and the
/// counts.
Inferred infer_unique(const Signature& in) {
  const Dim count = Dim::unknown();
  Shape shape = {count};
  Dim total = element_count(in.shape(0));
  if (in.attributes().find("axis") != nullptr) {
    shape = in.shape(0);
    total = std::exchange(shape[in.axis()], count);
  }
  return {Type(in.dtype(0), shape), Type(DType::Int64, {count}), Type(DType::Int64, {total}),
          Type(DType::Int64, {count})};
}

}  // namespace

Schemas reduction_schemas() {
  using enum Op;
  Schemas schemas = {
      {CumSum, 1, 1, infer_along_axis, {{"axis", 0, kRequired}, {"exclusive", 0}, {"reverse", 0}}},
      {LogSoftmax, 1, 1, infer_along_axis, {{"axis", -1}}},
      {Softmax, 1, 1, infer_along_axis, {{"axis", -1}}},
      {TopK, 2, 2, infer_top_k, {{"axis", -1}, {"largest", 1}}},
      {Unique, 1, 1, infer_unique, {{"axis", 0, kOptional}, {"sorted", 1}}},
  };
  for (Op op : {ArgMax, ArgMin}) {
    schemas.push_back({op, 1, 1, infer_arg_extreme, {{"axis", 0}, {"keepdims", 1}}});
  }
  for (Op op : {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum}) {
    schemas.push_back({op, 1, 1, infer_reduce, {{"axes", Ints{}}, {"keepdims", 1}}});
  }
  return schemas;
}

}  // namespace graphferry::ir
