#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

Values lower_leaky_relu(Context& op) {
  const Value x = op.input("X");
  const double slope = op["alpha"].real();
  if (op["takes_larger"].flag() && slope > 1) return {maximum(x, x * slope)};
  return {emit(Op::LeakyRelu, {x}, {{"alpha", slope}})};
}

Values lower_hard_swish(Context& op) {
  const Value x = op.input("X");
  const double threshold = op["threshold"].real();
  const double scale = op["scale"].real();
  const double offset = op["offset"].real();
  if (threshold == 6 && scale == 6 && offset == 3) return {emit(Op::HardSwish, {x})};
  return {x * clip(x + offset, 0, threshold) / scale};
}

Values lower_swish(Context& op) {
  const Value x = op.input("X");
  return {x * sigmoid(x * op["beta"].real())};
}

Values lower_swiglu(Context& op) {
  Values halves = {op.input("X"), op.optional_input("Y")};
  if (!halves[1]) halves = split(halves[0], Terms(2, dim_size(halves[0], -1) / 2), -1);
  return {halves[0] * sigmoid(halves[0]) * halves[1]};
}

Values lower_gelu(Context& op) {
  return {emit(Op::Gelu, {op.input("X")},
               {{"approximate", op["approximate"].flag() ? "tanh" : "none"}})};
}

Value softplus(Value x, double beta, double threshold) {
  const Value curved = emit(Op::Softplus, {x * beta}) / beta;
  // From 20 on, softplus(x) equals x in float32, so such a threshold needs no Where.
  return threshold >= 20 && x.dtype() != DType::Float64 ? curved
                                                        : where(x * beta > threshold, x, curved);
}

Values lower_softplus(Context& op) {
  return {softplus(op.input("X"), op["beta"].real(), op["threshold"].real())};
}

Values lower_soft_relu(Context& op) {
  const double threshold = op["threshold"].real();
  return {emit(Op::Softplus, {clip(op.input("X"), -threshold, threshold)})};
}

Values lower_mish(Context& op) {
  const Value x = op.input("X");
  return {x * tanh(softplus(x, 1, op["threshold"].real()))};
}

Values lower_log_sigmoid(Context& op) { return {-emit(Op::Softplus, {-op.input("X")})}; }

Values lower_celu(Context& op) {
  const Value x = op.input("X");
  const double alpha = op["alpha"].real();
  return {where(x < 0, (exp(x / alpha) - 1) * alpha, x)};
}

Values lower_hard_shrink(Context& op) {
  const Value x = op.input("X");
  const double threshold = op["threshold"].real();
  return {where(op["zero_at_threshold"].flag() ? abs(x) > threshold : abs(x) >= threshold, x, 0)};
}

Values lower_soft_shrink(Context& op) {
  const Value x = op.input("X");
  const double threshold = op["threshold"].real();
  return {x - clip(x, -threshold, threshold)};
}

Values lower_tanh_shrink(Context& op) { return {op.input("X") - tanh(op.input("X"))}; }

Values lower_scaled_tanh(Context& op) {
  return {tanh(op.input("X") * op["scale_a"].real()) * op["scale_b"].real()};
}

Values lower_thresholded_relu(Context& op) {
  const Value x = op.input("X");
  return {where(x > op["threshold"].real(), x, op["value"].real())};
}

Values lower_prelu(Context& op) {
  const Value x = op.input("X");
  const Value alpha = op.input("Alpha");
  const std::string mode = op["mode"].text();
  const int64_t channels = Layout(op).is_channels_last() ? -1 : 1;
  if (mode == "element") return {emit(Op::PRelu, {x, reshape(alpha, {shape_of(x, 1)})})};
  require(mode == "all" || mode == "channel", "there is no mode '{}'", mode);
  return {
      emit(Op::PRelu, {x, mode == "all" ? reshape(alpha, {}) : along_axis(alpha, x, channels)})};
}

Values lower_maxout(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  const int64_t groups = positive(op, "groups");
  const Value grouped =
      reshape(x, {shape_of(x, 0, axis), dim_size(x, axis) / groups, groups, shape_of(x, axis + 1)});
  return {reduce(Op::ReduceMax, grouped, {axis + 1})};
}

Values lower_softmax(Context& op) {
  const Value x = op.input("X");
  const Attributes axis = {{"axis", op["axis"]}};
  const bool is_scalar = x.type() == Type(x.dtype(), {});
  if (is_scalar) return {reshape(emit(function_of(op), {flatten(x)}, axis), {})};
  return {emit(function_of(op), {x}, axis)};
}

Values lower_dropout(Context& op) {
  require_inference(op);
  const std::string mode = op["mode"].text();
  const Value x = op.input("X");
  const Value dropped = op.scalar("p", DType::Float32);
  if (mode == "upscale_in_train") return {x};
  require(mode == "downgrade_in_infer", "there is no mode '{}'", mode);
  return {x * cast(1 - dropped, x.dtype())};
}

Values lower_randomized_relu(Context& op) {
  require_inference(op);
  return {emit(Op::LeakyRelu, {op.input("X")},
               {{"alpha", (op["lower"].real() + op["upper"].real()) / 2}})};
}

/// Applies a softmax to attention scores. Without a mask, each query sees the keys up to its own.
Values lower_masked_softmax(Context& op) {
  constexpr double kHidden = -10000;
  const Value x = op.input("X"), mask = op.optional_input("Mask");
  const Value scores = mask ? x + cast(mask, x.dtype())
                            : where(positions_along(x, -1) > positions_along(x, -2), kHidden, x);
  return {emit(Op::Softmax, {scores}, {{"axis", -1}})};
}

}  // namespace

Lowerings activation_lowerings() {
  return {
      {"celu", lower_celu},
      {"dropout", lower_dropout},
      {"gelu", lower_gelu},
      {"hard_shrink", lower_hard_shrink},
      {"hard_swish", lower_hard_swish},
      {"leaky_relu", lower_leaky_relu},
      {"log_sigmoid", lower_log_sigmoid},
      {"masked_softmax", lower_masked_softmax},
      {"maxout", lower_maxout},
      {"mish", lower_mish},
      {"prelu", lower_prelu},
      {"randomized_relu", lower_randomized_relu},
      {"scaled_tanh", lower_scaled_tanh},
      {"soft_relu", lower_soft_relu},
      {"soft_shrink", lower_soft_shrink},
      {"softmax", lower_softmax},
      {"softplus", lower_softplus},
      {"swiglu", lower_swiglu},
      {"swish", lower_swish},
      {"tanh_shrink", lower_tanh_shrink},
      {"thresholded_relu", lower_thresholded_relu},
  };
}

}  // namespace graphferry::frontends::paddle
