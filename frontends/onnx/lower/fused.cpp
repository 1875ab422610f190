// The fusions of float operators that onnxruntime's optimizers write, and RMSNormalization.

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/matrices.h"
#include "ir/schema.h"

namespace graphferry::frontends::onnx {
namespace {

/// Divides by the root of the mean square of the axes from `axis` on, in at least float32.
Value rms_normalized(OpView& op, Value x, int64_t axis) {
  const Value wide = at_least_float32(x), scale = op.input("scale");
  const Value squares = mean(power(wide, 2), iota(normalize_axis(axis, x.rank()), x.rank()), true);
  return cast(wide / sqrt(squares + op["epsilon"].real()), scale.dtype()) * scale;
}

Values lower_rms_normalization(OpView& op) {
  return {rms_normalized(op, op.input("X"), op["axis"].integer())};
}

Value layer_normalized(OpView& op, Value x) {
  return emit(Op::LayerNormalization, {x, op.input("scale"), op.optional_input("B")},
              {{"epsilon", op["epsilon"]}});
}

/// The two results after the first are only for training.
Values lower_skip_normalization(OpView& op) {
  const Value total = biased(op.input("X") + op.input("skip"), op.optional_input("bias"));
  return {
      op.row().is_on("simplified") ? rms_normalized(op, total, -1) : layer_normalized(op, total),
      {},
      {},
      total};
}

Values lower_embed_normalization(OpView& op) {
  const Value ids = op.input("ids"), given = op.optional_input("positions"),
              mask = op.optional_input("mask");
  Value total = gather(op.input("words"), ids) +
                gather(op.input("position_table"), given ? given : positions(dim_size(ids, 1)));
  if (const Value segments = op.optional_input("segments"))
    total = total + gather(op.input("segment_table"), segments);
  const Value lengths = mask ? count(equal(mask, 1), {1})
                             : expand(op.builder().scalar(DType::Int64, 0), {dim_size(ids, 0)});
  return {layer_normalized(op, total), cast(lengths, DType::Int32), total};
}

Values lower_biased_gelu(OpView& op) {
  return {emit(Op::Gelu, {biased(op.input("X"), op.optional_input("bias"))},
               op.attributes_for(Op::Gelu))};
}

Values lower_fused_matmul(OpView& op) {
  const auto factor = [&](const std::string& slot) {
    Value x = op.input(slot);
    if (op["transBatch" + slot].flag()) x = move_axis(x, 0, -2);
    return op["trans" + slot].flag() ? transposed(x) : x;
  };
  return {matmul(factor("A"), factor("B")) * op["alpha"].real()};
}

/// Applies the operator that the attribute `activation` names. `parameters` are its attributes in
/// order, or the bounds of a Clip.
Value activated(OpView& op, Value x, const Floats& parameters) {
  if (!op.has("activation")) return x;
  const std::string name = op["activation"].text();
  if (name == "Clip" && parameters.size() == 2) return clip(x, parameters[0], parameters[1]);
  const std::optional<Op> function = find_op(name);
  if (!function || !has_trait(*function, Trait::Elementwise) ||
      schema_of(*function).max_inputs() != 1)
    refuse("the activation {} is not supported", name);
  Attributes attributes;
  const std::vector<AttributeSpec>& specs = schema_of(*function).attributes;
  for (size_t i = 0; i < std::min(specs.size(), parameters.size()); ++i)
    attributes.set(specs[i].name, parameters[i]);
  return emit(*function, {x}, attributes);
}

Values lower_fused_conv(OpView& op) {
  return {activated(op, biased(lower_convolution(op)[0], op.optional_input("Z")),
                    op.has("activation_params") ? op["activation_params"].reals() : Floats())};
}

Values lower_fused_gemm(OpView& op) {
  Floats parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (op.has(name)) parameters.push_back(op[name].real());
  }
  return {activated(op, lower_gemm(op)[0], parameters)};
}

}  // namespace

Lowerings fused_lowerings() {
  return {
      {"biased_gelu", lower_biased_gelu},
      {"embed_normalization", lower_embed_normalization},
      {"fused_conv", lower_fused_conv},
      {"fused_gemm", lower_fused_gemm},
      {"fused_matmul", lower_fused_matmul},
      {"rms_normalization", lower_rms_normalization},
      {"skip_normalization", lower_skip_normalization},
  };
}

}  // namespace graphferry::frontends::onnx
