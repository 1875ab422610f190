#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

/// Lowers ARGMAX and ARGMIN. Quantization preserves order, so the input is not dequantized.
Values lower_arg_extreme(const Context& op) {
  const Value indices = emit(op.op_named_by("function"), {op.stored("x")},
                             {{"axis", op.integer("axis")}, {"keepdims", 0}});
  return {cast(indices, op.output_type().dtype)};
}

/// Lowers a reduction. An axis may be listed more than once.
Values lower_reduce(const Context& op) {
  const Value x = op.real("x");
  std::set<int64_t> axes;
  for (int64_t axis : op.integers("axes")) axes.insert(normalize_axis(axis, x.rank()));
  const bool keeps_axes = op.integer("keep") > 0;
  if (axes.empty() && op.flag("no_axes_is_identity")) return {x};
  const Value numbers = x.dtype() == DType::Bool ? cast(x, DType::Int32) : x;
  return {cast(reduce(op.op_named_by("function"), numbers, {axes.begin(), axes.end()}, keeps_axes),
               x.dtype())};
}

Values lower_softmax(const Context& op) {
  const double beta = op.number("beta");
  const Value x = beta == 1 ? op.real("x") : cast(op.real("x"), DType::Float32) * beta;
  return {emit(op.op_named_by("function"), {x}, {{"axis", op.integer_or("axis", -1)}})};
}

Values lower_l2_normalization(const Context& op) {
  const Value x = op.as_float32("x");
  return {x / maximum(sqrt(sum(x * x, {op.integer_or("axis", -1)}, true)), 1e-6)};
}

/// Lowers LRN. ONNX's alpha multiplies the window's mean, while Android's multiplies its sum.
Values lower_local_response_normalization(const Context& op) {
  const Value x = op.as_float32("x");
  require(x.rank() <= 4, "the input has more than 4 axes");
  const int64_t axis = normalize_axis(op.integer_or("axis", -1), x.rank()) + 4 - x.rank();
  const int64_t size = 2 * op.integer("radius") + 1;
  const double alpha = op.number("alpha") * static_cast<double>(size);
  if (alpha <= 0 || op.number("beta") <= 0) refuse("runtimes need a positive alpha and beta");
  const Value y = emit(
      Op::LRN, {move_axis(unsqueeze_front(x, 4), axis, 1)},
      {{"size", size}, {"alpha", alpha}, {"beta", op.number("beta")}, {"bias", op.number("bias")}});
  return {squeeze(move_axis(y, 1, axis), iota(0, 4 - x.rank()))};
}

/// Draws classes. Each uniform draw selects the class whose interval of the cumulative
/// distribution contains it.
Values lower_multinomial(const Context& op) {
  op.translator().warn(op.source().type +
                       " draws from the runtime's generator, and ignores its seeds");
  const Value bounds = cumulative_sum(emit(Op::Softmax, {op.as_float32("logits", 2)}), 1);
  const Value draws =
      emit(Op::RandomUniformLike,
           {expand(scalar_like(bounds, 0), {dim_size(bounds, 0), op.positive("count"), 1})});
  return {
      cast(count(unsqueeze(slice(bounds, 1, 0, -1), {1}) <= draws, {2}), op.output_type().dtype)};
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"arg_extreme", lower_arg_extreme},
      {"l2_normalization", lower_l2_normalization},
      {"local_response_normalization", lower_local_response_normalization},
      {"multinomial", lower_multinomial},
      {"reduce", lower_reduce},
      {"softmax", lower_softmax},
  };
}

}  // namespace graphferry::frontends::android
