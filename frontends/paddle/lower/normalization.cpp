#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns an optional scale or bias as a vector of x's type, filled with `otherwise` if absent.
Value parameter(Context& op, const char* slot, Value x, Term length, double otherwise) {
  const Value given = op.optional_input(slot);
  return given ? cast(flatten(given), x.dtype()) : expand(scalar_like(x, otherwise), {length});
}

Values lower_batch_norm(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(unsqueeze_back(op.input("X"), 2));
  Value centre = cast(op.input("Mean"), x.dtype());
  Value variance = cast(op.input("Variance"), x.dtype());
  const bool measures = op["trainable_statistics"].flag();
  const bool is_frozen = op["use_global_stats"].flag();
  if (is_frozen) {
    op.skip("is_test");
  } else {
    require_inference(op);
  }
  if (measures && !is_frozen) {
    const Ints axes = concatenated({0}, iota(2, x.rank()));
    centre = mean(x, axes);
    const Value centred = x - along_axis(centre, x, 1);
    variance = mean(centred * centred, axes);
  }
  const Value y = emit(Op::BatchNormalization,
                       {x, parameter(op, "Scale", x, dim_size(x, 1), 1),
                        parameter(op, "Bias", x, dim_size(x, 1), 0), centre, variance},
                       {{"epsilon", op["epsilon"]}});
  return {op.input("X").rank() == 1 ? flatten(y) : layout.restore(y)};
}

/// Lowers instance_norm. In a 2-D input each element is its own instance, so the result is the
/// bias.
Values lower_instance_norm(Context& op) {
  const Value x = op.input("X");
  const Value scale = parameter(op, "Scale", x, dim_size(x, 1), 1);
  const Value bias = parameter(op, "Bias", x, dim_size(x, 1), 0);
  // Each element of a matrix is its own mean. onnxruntime's kernel would lose digits on that.
  if (x.rank() == 2) return {x * 0 + bias};
  return {emit(Op::InstanceNormalization, {x, scale, bias}, {{"epsilon", op["epsilon"]}})};
}

Value scale_and_shift(Context& op, Value x, int64_t axis) {
  if (const Value scale = op.optional_input("Scale"))
    x = x * along_axis(cast(scale, x.dtype()), x, axis);
  const Value bias = op.optional_input("Bias");
  return bias ? x + along_axis(cast(bias, x.dtype()), x, axis) : x;
}

Values lower_group_norm(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const int64_t groups = positive(op, "groups");
  const auto per_group = [&](double value) { return expand(scalar_like(x, value), {groups}); };
  const Value grouped = reshape(x, {dim_size(x, 0), groups, num_elements(x, 1) / groups});
  const Value y = emit(Op::InstanceNormalization, {grouped, per_group(1), per_group(0)},
                       {{"epsilon", op["epsilon"]}});
  return {layout.restore(scale_and_shift(op, reshape(y, {shape_of(x)}), 1))};
}

Values lower_affine_channel(Context& op) {
  return {scale_and_shift(op, op.input("X"), Layout(op).is_channels_last() ? -1 : 1)};
}

Values lower_layer_norm(Context& op) {
  const Value x = op.input("X");
  const int64_t axis = normalize_axis(op["begin_norm_axis"].integer(), x.rank());
  const auto shaped = [&](const char* slot, double otherwise) {
    const Value vector = parameter(op, slot, x, num_elements(x, axis), otherwise);
    return axis == x.rank() - 1 ? vector : reshape(vector, {shape_of(x, axis)});
  };
  return {emit(Op::LayerNormalization,
               {x, shaped("Scale", 1), op.optional_input("Bias") ? shaped("Bias", 0) : Value()},
               {{"axis", axis - x.rank()}, {"epsilon", op["epsilon"]}})};
}

Values lower_l2_normalize(Context& op) {
  const Value x = op.input("X");
  const Value norm = sqrt(sum(x * x, {op["axis"].integer()}, true) + op["epsilon"].real());
  return {x / norm, norm};
}

Values lower_lrn(Context& op) {
  const Layout layout(op);
  const int64_t size = positive(op, "n");
  // ONNX divides alpha by the window's size, and Paddle doesn't.
  return {layout.restore(emit(Op::LRN, {layout.to_channels_first(op.input("X"))},
                              {{"size", size},
                               {"alpha", op["alpha"].real() * static_cast<double>(size)},
                               {"beta", op["beta"]},
                               {"bias", op["k"]}}))};
}

Values lower_data_norm(Context& op) {
  const Value count = op.input("BatchSize");
  const Value means = op.input("BatchSum") / count;
  const Value scales = sqrt(count / op.input("BatchSquareSum"));
  const Value y = (op.input("X") - means) * scales;
  const Value weight = op.optional_input("scale_w");
  const Value bias = op.optional_input("bias");
  return {op["enable_scale_and_shift"].flag() ? y * weight + bias : y, means, scales};
}

Values lower_spectral_norm(Context& op) {
  constexpr int64_t kMaxIterations = 1000;
  const Value weight = op.input("Weight");
  const Value matrix = flatten(move_axis(weight, op["dim"].integer(), 0), 1);
  const auto unit = [&, epsilon = op["eps"].real()](Value x) {
    return x / (sqrt(sum(x * x)) + epsilon);
  };
  Value u = flatten(op.input("U"));
  Value v = flatten(op.input("V"));
  if (op["power_iters"].integer() > kMaxIterations)
    refuse("power_iters is above {}", kMaxIterations);
  for (int64_t i = 0; i < op["power_iters"].integer(); ++i) {
    v = unit(matmul(u, matrix));
    u = unit(matmul(matrix, v));
  }
  return {weight / sum(u * matmul(matrix, v))};
}

}  // namespace

Lowerings normalization_lowerings() {
  return {
      {"affine_channel", lower_affine_channel}, {"batch_norm", lower_batch_norm},
      {"data_norm", lower_data_norm},           {"group_norm", lower_group_norm},
      {"instance_norm", lower_instance_norm},   {"l2_normalize", lower_l2_normalize},
      {"layer_norm", lower_layer_norm},         {"lrn", lower_lrn},

      {"spectral_norm", lower_spectral_norm},
  };
}

}  // namespace graphferry::frontends::paddle
