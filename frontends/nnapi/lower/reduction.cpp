#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

/// Lowers ARGMAX and ARGMIN. Quantization preserves order, so the input is not dequantized.
Values lower_arg_extreme(const Context& op) {
  const Value indices = emit(op.op_named_by("function"), {op.stored("x")},
                             {{"axis", op.integer("axis")}, {"keepdims", 0}});
  return {cast(indices, DType::Int32)};
}

/// Lowers a reduction. An axis may be listed more than once.
Values lower_reduce(const Context& op) {
  const Value x = op.real("x");
  std::set<int64_t> axes;
  for (int64_t axis : op.integers("axes")) axes.insert(normalize_axis(axis, x.rank()));
  const Value numbers = x.dtype() == DType::Bool ? cast(x, DType::Int32) : x;
  return {cast(reduce(op.op_named_by("function"), numbers, {axes.begin(), axes.end()},
                      op.integer("keep") > 0),
               x.dtype())};
}

Values lower_softmax(const Context& op) {
  const double beta = op.number("beta");
  const Value x = beta == 1 ? op.real("x") : cast(op.real("x"), DType::Float32) * beta;
  return {emit(op.op_named_by("function"), {x}, {{"axis", op.integer_or("axis", -1)}})};
}

/// Lowers TOPK_V2. Among equal elements, Android returns the later one first.
Values lower_top_k(const Context& op) {
  const Value x = op.in_output_type("x");
  const Ranked best = top_k(reverse(x, -1), op.positive("k"), -1);
  return {best.values, cast(dim_size(x, -1) - 1 - best.indices, DType::Int32)};
}

Values lower_l2_normalization(const Context& op) {
  const Value x = op.as_float32("x");
  return {x / maximum(sqrt(sum(x * x, {op.integer_or("axis", -1)}, true)), 1e-6)};
}

Values lower_instance_normalization(const Context& op) {
  const Value x = op.channels_first(op.as_float32("x"));
  const auto per_channel = [&](const char* name) {
    return expand(scalar_like(x, op.number(name)), {dim_size(x, 1)});
  };
  return {op.in_own_layout(emit(Op::InstanceNormalization,
                                {x, per_channel("gamma"), per_channel("beta")},
                                {{"epsilon", op.number("epsilon")}}))};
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

/// Lowers RANDOM_MULTINOMIAL. Each uniform draw selects the class whose interval of the cumulative
/// distribution contains it.
Values lower_multinomial(const Context& op) {
  op.translator().warn(
      "RANDOM_MULTINOMIAL draws from the runtime's generator, and ignores its seeds");
  const Value bounds = cumulative_sum(emit(Op::Softmax, {op.as_float32("logits", 2)}), 1);
  const Value draws =
      emit(Op::RandomUniformLike,
           {expand(scalar_like(bounds, 0), {dim_size(bounds, 0), op.positive("count"), 1})});
  return {cast(count(unsqueeze(slice(bounds, 1, 0, -1), {1}) <= draws, {2}), DType::Int32)};
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"arg_extreme", lower_arg_extreme},
      {"instance_normalization", lower_instance_normalization},
      {"l2_normalization", lower_l2_normalization},
      {"local_response_normalization", lower_local_response_normalization},
      {"multinomial", lower_multinomial},
      {"reduce", lower_reduce},
      {"softmax", lower_softmax},
      {"top_k", lower_top_k},
  };
}

}  // namespace graphferry::frontends::nnapi
