#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/scan.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns the axes to reduce. An empty list means all axes.
Ints reduced_axes(Context& op) {
  const Ints axes = op["axes"].ints();
  return op["reduce_all"].flag() ? Ints{} : axes;
}

/// Returns `result`, or `fallback` if a reduced axis of `x` is empty. Paddle 3 defines the result
/// of an empty reduction, while ONNX leaves it undefined or infinite.
Value or_if_empty(Value result, Value x, const Ints& axes, double fallback) {
  if (!x.type().has_rank()) return result;
  for (int64_t axis : axes.empty() ? iota(0, x.rank()) : axes) {
    if (x.rank() > 0 && x.dim(axis).lower_bound() <= 0)
      result = where(dim_size(x, axis) > 0, result, fallback);
  }
  return result;
}

Values lower_reduce(Context& op) {
  Value x = op.input("X");
  if (op.row().is_on("skips_nan") && is_float(x.dtype())) x = where(emit(Op::IsNaN, {x}), 0, x);
  const bool widens = op.has("widens") && op["widens"].flag() &&
                      (x.dtype() == DType::Bool || x.dtype() == DType::Int32);
  x = cast(x, op.dtype("dtype", widens ? DType::Int64 : x.dtype()));
  const Op function = function_of(op);
  const Ints axes = reduced_axes(op);
  // Paddle sums and divides booleans as booleans, so both the sum and the mean are a logical OR.
  if (x.dtype() == DType::Bool && (function == Op::ReduceSum || function == Op::ReduceMean))
    return {any(x, axes, op["keep"].flag())};
  const Value y = reduce(function, x, axes, op["keep"].flag());
  if (function == Op::ReduceMax || function == Op::ReduceMin) return {or_if_empty(y, x, axes, 0)};
  return {function == Op::ReduceMean && is_float(x.dtype()) ? or_if_empty(y, x, axes, NAN) : y};
}

Values lower_any(Context& op) {
  return {any(cast(op.input("X"), DType::Bool), reduced_axes(op), op["keep"].flag())};
}

Values lower_all(Context& op) {
  return {~any(~cast(op.input("X"), DType::Bool), reduced_axes(op), op["keep"].flag())};
}

Values lower_equal_all(Context& op) {
  const Value x = op.input("X");
  const Value y = op.input("Y");
  const Value no = op.builder().scalar(DType::Bool, 0);
  op.skip("tolerance");
  if (x.rank() != y.rank()) return {no};
  return op.builder().if_else(
      any(~equal(shape_of(x), shape_of(y))), [&] { return Values{no}; },
      [&] { return Values{~any(~nearly_equal(op, x, y))}; });
}

Values lower_logsumexp(Context& op) {
  const Value x = op.input("X");
  const Ints axes = reduced_axes(op);
  const Value largest = reduce(Op::ReduceMax, x, axes, true);
  const Value shift = where(abs(largest) < HUGE_VAL, largest, 0);
  // The outer sum is over dimensions of 1, and only serves to drop them.
  return {sum(log(sum(exp(x - shift), axes, true)) + shift, axes, op["keep"].flag())};
}

Value p_norm(Value x, double p, const Ints& axes, bool keep) {
  if (p == 0) return sum(cast(~equal(x, 0), x.dtype()), axes, keep);
  if (std::isinf(p))
    return or_if_empty(reduce(p > 0 ? Op::ReduceMax : Op::ReduceMin, abs(x), axes, keep), x, axes,
                       0);
  if (p == 1) return sum(abs(x), axes, keep);
  if (p == 2) return sqrt(sum(x * x, axes, keep));
  const Value norm = power(sum(power(abs(x), p), axes, keep), 1 / p);
  return p < 0 ? or_if_empty(norm, x, axes, 0) : norm;
}

Values lower_p_norm(Context& op) {
  return {p_norm(op.input("X"), op["p"].real(), reduced_axes(op), op["keep"].flag())};
}

Values lower_distance(Context& op) {
  return {p_norm(op.input("X") - op.input("Y"), op["p"].real(), {}, false)};
}

Values lower_variance(Context& op) {
  const Value x = op.input("X");
  const Ints axes = op["axes"].ints();
  const Value centred = x - mean(x, axes, true);
  const Value squares = sum(centred * centred, axes, op["keep"].flag());
  Value samples = axes.empty() ? num_elements(x) : op.builder().scalar(DType::Int64, 1);
  for (int64_t axis : axes) samples = samples * dim_size(x, axis);
  const double correction = op["correction"].real();
  const Value variance =
      or_if_empty(squares / (cast(samples, x.dtype()) - (op["unbiased"].flag() ? correction : 0)),
                  x, axes, NAN);
  return {op["root"].flag() ? sqrt(variance) : variance};
}

Values lower_arg_extreme(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const bool keep = op["keepdims"].flag();
  const bool flat = op["flatten"].flag() || x.rank() == 0;
  const Value index = emit(function_of(op), {flat ? flatten(x) : x},
                           {{"axis", flat ? 0 : axis}, {"keepdims", keep && !flat}});
  // A scalar is treated as a one-element vector, unless `flatten` is set.
  const int64_t rank = op["flatten"].flag() ? x.rank() : std::max<int64_t>(x.rank(), 1);
  return {cast(keep ? unsqueeze_front(index, rank) : index, op.dtype("dtype", DType::Int64))};
}

Values lower_cumsum(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const bool flat = op["flatten"].flag();
  const Value terms = flat ? flatten(x) : unsqueeze_front(x, 1);
  Value sums =
      emit(Op::CumSum, {terms},
           {{"axis", flat ? 0 : axis}, {"exclusive", op["exclusive"]}, {"reverse", op["reverse"]}});
  // Since 2.5, a single element is copied, even in an exclusive sum
  // (phi/kernels/cpu/cum_kernel.cc).
  const bool may_be_single = !provably_differ(element_count(x.shape()), 1);
  if (op["copies_single_element"].flag() && op["exclusive"].flag() && may_be_single)
    sums = where(equal(num_elements(x), 1), terms, sums);
  return {!flat && x.rank() == 0 ? reshape(sums, {}) : sums};
}

Values lower_cumprod(Context& op) {
  const int64_t axis = op["dim"].integer();
  const bool exclusive = op["exclusive"].flag();
  const bool backwards = op["reverse"].flag();
  // A scalar is copied, even in an exclusive product (phi/kernels/cpu/cumprod_kernel.cc).
  if (op.input("X").rank() == 0) return {op.input("X")};
  const auto oriented = [&](Value x) { return backwards ? reverse(x, axis) : x; };
  return {oriented(scan_along(oriented(op.input("X")), axis, Op::Mul, 1, exclusive))};
}

/// Sums over the axes along which `Target` would be broadcast to the shape of X.
Values lower_reduce_as(Context& op) {
  const Value target = op.input("Target");
  Value x = op.input("X");
  if (x.dtype() == DType::Bool || x.dtype() == DType::Int32) x = cast(x, DType::Int64);
  if (x.rank() > target.rank()) x = sum(x, iota(0, x.rank() - target.rank()));
  for (int64_t axis = 0; axis < target.rank(); ++axis) {
    if (x.dim(axis) == target.dim(axis) || provably_differ(target.dim(axis), 1)) continue;
    const Value size = dim_size(target, axis), total = sum(x, {axis}, true);
    x = target.dim(axis) == 1 ? total : slice(where(equal(size, 1), total, x), axis, 0, size);
  }
  return {x};
}

/// Scales down each slice along an axis whose norm exceeds `max_norm`.
Values lower_renormalize(Context& op) {
  const Value x = op.input("X");
  Ints others = iota(0, x.rank() + 1);
  if (op.has("axis")) std::erase(others, normalize_axis(op["axis"].integer(), x.rank()));
  // The extra axis keeps the list from being empty, which would mean all axes.
  const Value norms = squeeze(p_norm(unsqueeze(x, {-1}), op["p"].real(), others, true), {-1});
  const double limit = op["max_norm"].real();
  return {x * where(norms > limit, limit / norms, 1)};
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"all", lower_all},
      {"any", lower_any},
      {"arg_extreme", lower_arg_extreme},
      {"cumprod", lower_cumprod},
      {"cumsum", lower_cumsum},
      {"distance", lower_distance},
      {"equal_all", lower_equal_all},
      {"logsumexp", lower_logsumexp},
      {"p_norm", lower_p_norm},
      {"reduce", lower_reduce},
      {"reduce_as", lower_reduce_as},
      {"renormalize", lower_renormalize},
      {"variance", lower_variance},
  };
}

}  // namespace graphferry::frontends::paddle
