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
  using enum Trait;
  const Operands x = {data("x")};
  const std::vector<AttributeSpec> one_axis = {{"axis", 0}, {"keepdims", 1}};
  const std::vector<AttributeSpec> axes = {{"axes", Ints{}}, {"keepdims", 1}};
  // clang-format off
  return {
      {ArgMax, "The index of the first maximum along `axis`.",
       x, {NonNegative}, infer_arg_extreme, one_axis},
      {ArgMin, "The index of the first minimum along `axis`.",
       x, {NonNegative}, infer_arg_extreme, one_axis},
      {CumSum, "The running sum along `axis`.",
       x, {AlongAxes}, infer_along_axis,
       {{"axis", 0, kRequired}, {"exclusive", 0}, {"reverse", 0}}},
      {LogSoftmax, "log(Softmax(x))", x, {AlongAxes, Fp16Safe}, infer_along_axis, {{"axis", -1}}},
      {ReduceMax, "The maximum over `axes`, or over all axes if there are none.",
       x, {AlongAxes, Reduction, Fp16Safe}, infer_reduce, axes},
      {ReduceMean, "The mean over `axes`, or over all axes if there are none.",
       x, {AlongAxes, Reduction, Fp16Safe}, infer_reduce, axes},
      {ReduceMin, "The minimum over `axes`, or over all axes if there are none.",
       x, {AlongAxes, Reduction, Fp16Safe}, infer_reduce, axes},
      {ReduceProd, "The product over `axes`, or over all axes if there are none.",
       x, {AlongAxes, Reduction}, infer_reduce, axes},
      {ReduceSum, "The sum over `axes`, or over all axes if there are none.",
       x, {AlongAxes, Reduction}, infer_reduce, axes},
      {Softmax, "exp(x) / sum(exp(x)), along `axis`.",
       x, {AlongAxes, Fp16Safe}, infer_along_axis, {{"axis", -1}}},
      {TopK, "The first k elements in sorted order, and their indices. Ties keep their order, "
             "though `any_tie_order` says that the source doesn't promise that.",
       {data("x"), parameter("k")}, {}, infer_top_k,
       {{"axis", -1}, {"largest", 1}, {"any_tie_order", 0, kHint}}},
      {Unique, "The distinct elements or slices, their first indices, the inverse, and the "
               "counts.",
       x, {}, infer_unique, {{"axis", 0, kOptional}, {"sorted", 1}}},
  };
  // clang-format on
}

}  // namespace graphferry::ir
