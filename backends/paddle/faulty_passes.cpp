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
  const ir::Type& type = use.variable.type;
  const auto is_vector = [](Var x) { return x->type.has_rank() && x->type.rank() == 1; };
  const bool multiplies_vector =
      is(producer, "matmul_v2") && (is_vector(producer->input(0)) || is_vector(producer->input(1)));
  if ((is_float32(use) && type.has_rank() && type.rank() > 0 && !multiplies_vector) ||
      use.variable.is_shared)
    return false;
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

/// If two matmuls take the same operands in both orders, the pass matches each twice, and crashes.
bool shares_both_operands(const Use& use) {
  return is(&use.user, "matmul_v2") && use.slot == 1 && use.variable.is_shared &&
         use.variable.is_dynamic && other_operand(use).is_shared;
}

/// Paddle 3.3 stores the slope as a double, which these passes read as a float.
bool fuses_leaky_relu(const Use& use) {
  const Call* producer = use.variable.producer;
  return is(&use.user, "leaky_relu") && !use.variable.is_shared &&
         (layer_of(producer) != nullptr || is(producer, kArithmetic) || is(producer, "concat") ||
          is(producer, "softplus"));
}

/// Equal lists become one list, whose oneDNN tensors are then converted for its first user only.
bool shares_list(const Use& use) {
  return is(&use.user, "rnn") && use.slot == 1 && use.variable.is_shared &&
         use.variable.producer != nullptr;
}

bool has_rank(Var x, int64_t rank) { return x->type.has_rank() && x->type.rank() == rank; }

bool permutes(const Call* transpose, const support::Ints& order) {
  return transpose->arguments["perm"].ints() == order;
}

/// The pass reads a matmul's operand straight from before its reshape and transpose. That is right
/// only for the heads of an attention.
bool splits_other_than_heads(const Use& use) {
  const Call* transpose = use.variable.producer;
  const Call* reshape = before(transpose);
  if (!is(&use.user, "matmul_v2") || !is(transpose, "transpose2") || !is(reshape, "reshape2"))
    return false;
  return use.variable.is_shared || transpose->input(0)->is_shared ||
         !has_rank(reshape->input(0), 3) || !has_rank(use.user.input(1 - use.slot), 4) ||
         (!permutes(transpose, {0, 2, 1, 3}) && !permutes(transpose, {0, 2, 3, 1}));
}

/// These passes take a transpose before a reshape for the merging of an attention's heads, or for a
/// channel shuffle.
bool merges_other_than_heads(const Use& use) {
  const Call* transpose = use.variable.producer;
  const Call* source = before(transpose);
  if (!is(&use.user, "reshape2") || !is(transpose, "transpose2")) return false;
  if (is(source, "reshape2") && permutes(transpose, {0, 2, 1, 3, 4}))
    return source->input(0)->type != use.user.outputs[0]->type;
  return is(layer_of(source), "matmul_v2") &&
         (!permutes(transpose, {0, 2, 1, 3}) || !has_rank(use.user.outputs[0], 3) ||
          use.user.outputs[0]->type.shape()[1] != use.variable.type.shape()[1]);
}

/// On a processor with AVX-512, the pass replaces a whole attention, whichever slices are its
/// queries, keys and values, and whatever the axis of its softmax.
bool slices_keys(const Use& use) {
  const Call* slice = use.variable.producer;
  return is(&use.user, "transpose2") && is(slice, "slice") && is(before(slice), "transpose2") &&
         has_rank(slice->input(0), 5);
}

bool shuffles_channels(const Use& use) {
  const Call* transpose = use.variable.producer;
  return is(&use.user, "reshape2") && is(transpose, "transpose2") &&
         is(before(transpose), "reshape2");
}

/// The pass swaps the amounts of the two axes.
bool squeezes_padding(const Use& use) {
  return is(&use.user, "squeeze2") && is(use.variable.producer, "pad3d");
}

/// Lite fuses more pairs than all its kernels have forms for. These stay fused: a layer or an
/// addition with a Relu, and a convolution with the activations of mobile networks.
bool fuses_unusual_pair(const Use& use) {
  const Call* producer = use.variable.producer;
  const Call* user = &use.user;
  if (use.variable.is_shared) return false;
  if (is(user, "cast")) return is(producer, "greater_than");
  if (is(user, "softmax")) return is(producer, "transpose2");
  if (is(user, "matmul_v2"))
    return use.slot == 0 && (is(producer, "reshape2") || is(producer, "squeeze2")) &&
           has_rank(producer->input(0), 4);
  const bool may_fuse =
      layer_of(producer) != nullptr || is(producer, kArithmetic) || is(producer, "scale");
  if (is(user, "scale")) return may_fuse || is(producer, kActivations);
  if (!may_fuse || (!is(user, kActivations) && !is(user, "prelu") && !is(user, "silu")))
    return false;
  const bool is_biased = producer->arguments.find("is_bias") != nullptr;
  if (is(is_biased ? before(producer) : producer, "conv2d") ||
      is(is_biased ? before(producer) : producer, "depthwise_conv2d"))
    return !support::contains(std::array{"hard_swish", "leaky_relu", "relu", "relu6"}, user->key);
  return !is(user, "relu") || !is(producer, "elementwise_add");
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
      {"matmul_elementwise_add_fuse_pass", {Protobuf, Json, Lite}, broadcasts_residual},
      {"common_subexpression_elimination_pass", {Json}, shares_list},
      {"conv_activation_mkldnn_fuse_pass", {Json}, fuses_leaky_relu},
      {"gpu_cpu_map_matmul_v2_to_matmul_pass", {Protobuf}, shares_both_operands},
      {"lite_elementwise_activation_fuse_pass", {Lite}, fuses_unusual_pair},
      {"lite_shuffle_channel_fuse_pass", {Lite}, shuffles_channels},
      {"lite_unsqueeze2_pad3d_squeeze2_fuse_pass", {Lite}, squeezes_padding},
      {"matmul_scale_fuse_pass", {Protobuf}, rescales_shared_tensor},
      {"onednn_placement_pass", {Protobuf, Json}, misreads_layout},
      {"operator_reshape_onednn_fuse_pass", {Json}, fuses_reshape},
      {"matmul_transpose_reshape_mkldnn_fuse_pass", {Protobuf}, merges_other_than_heads},
      {"reshape_transpose_matmul_fuse_pass", {Protobuf, Json}, splits_other_than_heads},
      {"self_attention_fuse_pass", {Protobuf}, slices_keys},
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
  const bool is_plain =
      owner->producer == nullptr || is(owner->producer, kInPlace) ||
      is(owner->producer, "lookup_table_v2") ||
      (is(owner->producer, "cast") && size_of(owner->producer->input(0)->type.dtype()) > 1);
  return owner->is_shared && (!is_plain || is(owner->producer, "elementwise_div")) &&
         !support::contains(support::sublist(dims, dims.size() > 1 ? 1 : 0), -1);
}

}  // namespace graphferry::backends::paddle
