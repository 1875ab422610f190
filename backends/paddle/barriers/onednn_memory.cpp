// How Paddle's predictor lays out and shares the memory of oneDNN's results.

#include "backends/paddle/barriers/matching.h"

namespace graphferry::backends::paddle {
namespace {

// clang-format off
/// The operators without a oneDNN kernel that Paddle 3.3 can run in place (phi/ops/yaml/ops.yaml).
constexpr std::string_view kInPlace[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "cumsum",
    "elementwise_mod", "erf", "floor", "log", "pow", "put_along_axis", "reciprocal", "scatter",
    "silu", "sin", "sinh", "tan", "where"};
/// The oneDNN kernels that take the size or the strides of a plain layout for granted, at least in
/// some of their forms.
constexpr std::string_view kNeedPlainLayout[] = {
    "concat", "exp", "expand_v2", "layer_norm", "matmul_v2", "pad", "pad3d", "reduce_max",
    "reduce_mean", "reduce_min", "reduce_sum", "round", "slice", "softmax", "softplus", "split",
    "squeeze2"};
// clang-format on

/// Whether the operator is one of an image network's usual ones, which keep oneDNN's layout.
bool keeps_layout(const Call& call) {
  static constexpr std::string_view kImageLayers[] = {
      "batch_norm", "bilinear_interp_v2", "elu", "lrn", "nearest_interp_v2", "pool2d", "prelu",
      "scale"};
  const ir::Type& type = call.outputs[0]->type;
  if (is(&call, kArithmetic)) {
    const auto has_same_rank = [&](Var x) {
      return x->type.has_rank() && x->type.rank() == type.rank();
    };
    return is_bias(&call) ||
           (type.has_rank() && has_same_rank(call.input(0)) && has_same_rank(call.input(1)));
  }
  return is(&call, kConvolutions) || is(&call, kActivations) || is(&call, kImageLayers) ||
         (is(&call, "concat") && call.arguments["axis"].integer() == 1);
}

/// Whether a float32 result certainly comes from one of Paddle's own kernels.
bool is_plain(const Call* producer) {
  return producer == nullptr || is(producer, kInPlace) || is(producer, "lookup_table_v2") ||
         (is(producer, "cast") && size_of(producer->input(0)->type.dtype()) > 1);
}

}  // namespace

bool misreads_layout(const Use& use) {
  return use.variable.may_be_blocked &&
         (is(&use.user, kNeedPlainLayout) || is(&use.user, kArithmetic)) && !keeps_layout(use.user);
}

bool returns_blocked_layout(const Call& call) {
  if (call.outputs[0]->type.dtype() != ir::DType::Float32) return false;
  const auto is_blocked = [](const Vars& slot) {
    return std::ranges::any_of(slot, &Variable::may_be_blocked);
  };
  return is(&call, kConvolutions) ||
         (keeps_layout(call) && std::ranges::any_of(call.inputs, is_blocked));
}

bool is_overwritten_while_shared(const Use& use) {
  // Paddle keeps some divisions from oneDNN.
  const bool may_overwrite = is(&use.user, kInPlace) || is(&use.user, "elementwise_div");
  if (!is_float32(use) || !may_overwrite || use.slot != (use.user.key == "where" ? 1 : 0))
    return false;
  // The pass leaves a tensor alone if it is a dynamic vector, or has a dynamic axis after the
  // first.
  const support::Ints dims = use.variable.dims();
  if (support::contains(support::sublist(dims, dims.size() > 1 ? 1 : 0), -1)) return false;
  // These are run in place as well, so their result is the same view.
  const Variable* owner = &use.variable;
  while (!owner->is_shared && (is(owner->producer, "unsqueeze2") || is(owner->producer, "assign")))
    owner = owner->producer->input(0);
  return owner->is_shared && !is_plain(owner->producer);
}

}  // namespace graphferry::backends::paddle
