#include "backends/paddle/faulty_passes.h"

namespace graphferry::backends::paddle {
namespace {

using Keys = std::span<const std::string_view>;

constexpr std::string_view kActivations[] = {"abs",        "clip",       "gelu", "hard_sigmoid",
                                             "hard_swish", "leaky_relu", "relu", "relu6",
                                             "sigmoid",    "sqrt",       "tanh"};
constexpr std::string_view kArithmetic[] = {"elementwise_add", "elementwise_div", "elementwise_mul",
                                            "elementwise_sub"};
constexpr std::string_view kConvolutions[] = {"conv2d", "conv2d_transpose", "conv3d",
                                              "depthwise_conv2d"};

bool is(const Call* call, Keys keys) {
  return call != nullptr && support::contains(keys, call->key);
}
bool is(const Call* call, std::string_view key) { return call != nullptr && call->key == key; }

const Call* before(const Call* call, size_t slot = 0) {
  return call == nullptr || call->input(slot) == nullptr ? nullptr : call->input(slot)->producer;
}

bool is_layer(const Call* call) { return is(call, kConvolutions) || is(call, "matmul_v2"); }

/// Returns the convolution or matmul that passes would merge the operator into, or null.
const Call* layer_of(const Call* call, int depth = 5) {
  if (call == nullptr || depth == 0 || is_layer(call)) return is_layer(call) ? call : nullptr;
  const bool adds = is(call, "elementwise_add");
  if (!adds && !is(call, kActivations) && !is(call, "scale") && !is(call, "batch_norm"))
    return nullptr;
  const Call* layer = layer_of(before(call), depth - 1);
  return layer == nullptr && adds ? layer_of(before(call, 1), depth - 1) : layer;
}

bool is_float32(const Use& use) { return use.variable.type.dtype() == ir::DType::Float32; }

/// Returns the operand of a binary operator that is not the one in use.
const Variable& other_operand(const Use& use) { return *use.user.input(1 - use.slot); }

/// Whether an addition has the form of a layer's bias.
bool adds_bias(const Use& use) {
  const Variable& bias = other_operand(use);
  if (use.slot != 0 || !use.variable.type.has_rank()) return false;
  if (is(use.variable.producer, "matmul_v2")) {
    const Var weights = use.variable.producer->input(1);
    return bias.data && weights->data && weights->data.rank() == 2 &&
           use.variable.type.rank() > 1 && bias.data.shape() == support::Ints{weights->data.dim(1)};
  }
  return is(use.variable.producer, kConvolutions) && use.user.arguments.find("is_bias") != nullptr;
}

bool fuses_other_types(const Use& use) {
  const Call* producer = use.variable.producer;
  const Call* user = &use.user;
  if (is_float32(use) || use.variable.is_shared) return false;
  if (is_layer(producer)) return !is(user, "assign") && !is(user, "cast");
  if (is(producer, kArithmetic))
    return is(user, kActivations) || is(user, "scale") || is(user, "unsqueeze2");
  if (is(producer, "transpose2"))
    return is(user, "reshape2") || is(user, "unsqueeze2") || is(user, "matmul_v2");
  return (is(producer, "squeeze2") && is(user, "transpose2")) ||
         ((is(producer, "batch_norm") || is(producer, "softplus")) && is(user, kActivations));
}

bool broadcasts_residual(const Use& use) {
  if (!is(&use.user, "elementwise_add") || use.variable.is_shared ||
      layer_of(use.variable.producer) == nullptr)
    return false;
  return !adds_bias(use) &&
         (other_operand(use).type != use.variable.type || other_operand(use).data);
}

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
    return call.arguments.find("is_bias") != nullptr ||
           (type.has_rank() && has_same_rank(call.input(0)) && has_same_rank(call.input(1)));
  }
  return is(&call, kConvolutions) || is(&call, kActivations) || is(&call, kImageLayers) ||
         (is(&call, "concat") && call.arguments["axis"].integer() == 1);
}

/// oneDNN's other kernels take the size or the strides of a plain layout for granted.
bool misreads_layout(const Use& use) {
  static constexpr std::string_view kUnsafe[] = {
      "concat",  "elementwise_add", "elementwise_div", "elementwise_mul", "elementwise_sub",
      "exp",     "expand_v2",       "layer_norm",      "matmul_v2",       "pad",
      "pad3d",   "reduce_max",      "reduce_mean",     "reduce_min",      "reduce_sum",
      "round",   "slice",           "softmax",         "softplus",        "split",
      "squeeze2"};
  return use.variable.may_be_blocked && is(&use.user, kUnsafe) && !keeps_layout(use.user);
}

/// The pass looks for the operator that has computed a concatenation's first part.
bool concatenates_parameter(const Use& use) {
  return is(&use.user, "concat") && use.user.arguments["axis"].integer() == 1 && use.variable.data;
}

/// The fused operator declares its result with the shape from before the reshape.
bool fuses_reshape(const Use& use) {
  const Call* producer = use.variable.producer;
  const bool is_constant =
      is(&use.user, "reshape2") && use.user.input(1) == nullptr && use.user.input(2) == nullptr;
  return (is_constant || is(&use.user, "unsqueeze2")) && !use.variable.is_shared &&
         (is(producer, "transpose2") || is(layer_of(producer), "matmul_v2") ||
          (is(producer, "elementwise_mul") && !is_constant));
}

/// These passes fold a scale or a batch normalization into the weights, though other layers share
/// them. The one for matmuls also drops a result that has other uses.
bool rescales_shared_tensor(const Use& use) {
  const Call* layer = layer_of(use.variable.producer);
  if (layer == nullptr || (!is(&use.user, "scale") && !is(&use.user, "batch_norm"))) return false;
  const Var weights = layer->input(1);
  return use.variable.is_shared || (weights->is_shared && !weights->is_dynamic);
}

struct FaultyPass {
  /// Paddle's name for the pass, or for the first of several that share the fault.
  std::string_view name;
  std::vector<Format> formats;
  bool (*trips)(const Use&);
};

}  // namespace

bool trips_faulty_fusion(Format format, const Use& use) {
  using enum Format;
  static const std::vector<FaultyPass> passes = {
      {"elementwise_act_onednn_fuse_pass", {Protobuf, Json}, fuses_other_types},
      {"matmul_elementwise_add_fuse_pass", {Protobuf, Json}, broadcasts_residual},
      {"matmul_scale_fuse_pass", {Protobuf}, rescales_shared_tensor},
      {"onednn_placement_pass", {Protobuf, Json}, misreads_layout},
      {"operator_reshape_onednn_fuse_pass", {Json}, fuses_reshape},
      {"seqpool_cvm_concat_fuse_pass", {Protobuf}, concatenates_parameter},
  };
  return use.user.key != "assign" && std::ranges::any_of(passes, [&](const FaultyPass& pass) {
           return support::contains(pass.formats, format) && pass.trips(use);
         });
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
  // The operators that Paddle doesn't always give to oneDNN, and has an in-place form of
  // (phi/ops/yaml/ops.yaml).
  static constexpr std::string_view kInPlace[] = {"acos",
                                                  "acosh",
                                                  "asin",
                                                  "asinh",
                                                  "atan",
                                                  "atanh",
                                                  "ceil",
                                                  "cos",
                                                  "cosh",
                                                  "cumsum",
                                                  "elementwise_div",
                                                  "elementwise_mod",
                                                  "erf",
                                                  "floor",
                                                  "log",
                                                  "pow",
                                                  "put_along_axis",
                                                  "reciprocal",
                                                  "scatter",
                                                  "silu",
                                                  "sin",
                                                  "sinh",
                                                  "tan",
                                                  "where"};
  if (!is_float32(use) || !is(&use.user, kInPlace) || use.slot != (use.user.key == "where" ? 1 : 0))
    return false;
  // These are run in place as well, so their result is the same view.
  const Variable* owner = &use.variable;
  while (!owner->is_shared && (is(owner->producer, "unsqueeze2") || is(owner->producer, "assign")))
    owner = owner->producer->input(0);
  // The pass leaves a tensor alone if an axis other than the first is dynamic.
  const support::Ints dims = use.variable.dims();
  return owner->is_shared && owner->producer != nullptr &&
         !support::contains(support::sublist(dims, dims.size() > 1 ? 1 : 0), -1);
}

}  // namespace graphferry::backends::paddle
