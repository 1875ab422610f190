// The faulty passes of Paddle's CPU predictor. Those for a .pdmodel are in
// paddle/fluid/framework/ir of 2.6.2 and 3.3.1, and those for JSON in paddle/fluid/pir/transforms
// of 3.3.1.

#include "backends/paddle/barriers/matching.h"

namespace graphferry::backends::paddle {
namespace {

/// The passes fuse operators of any type and rank, but the fused kernels take only float32, and
/// know neither scalars nor the product with a vector.
bool fuses_other_types(const Use& use) {
  const Call* producer = use.variable.producer;
  const Call* user = &use.user;
  const ir::Type& type = use.variable.type;
  const bool multiplies_vector = is(producer, "matmul_v2") && (has_rank(producer->input(0), 1) ||
                                                               has_rank(producer->input(1), 1));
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

/// The pass looks for the producer of a concatenation's first part, and crashes if there is none.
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
  const Variable* weights = layer->input(1);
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

}  // namespace

std::vector<FaultyPass> predictor_passes() {
  using enum Format;
  return {
      {"common_subexpression_elimination_pass", {Json}, shares_list},
      {"conv_activation_mkldnn_fuse_pass", {Json}, fuses_leaky_relu},
      {"elementwise_act_onednn_fuse_pass", {Protobuf, Json}, fuses_other_types},
      {"gpu_cpu_map_matmul_v2_to_matmul_pass", {Protobuf}, shares_both_operands},
      {"matmul_elementwise_add_fuse_pass", {Protobuf, Json}, broadcasts_residual},
      {"matmul_scale_fuse_pass", {Protobuf}, rescales_shared_tensor},
      {"matmul_transpose_reshape_mkldnn_fuse_pass", {Protobuf}, merges_other_than_heads},
      {"onednn_placement_pass", {Protobuf, Json}, misreads_layout},
      {"operator_reshape_onednn_fuse_pass", {Json}, fuses_reshape},
      {"reshape_transpose_matmul_fuse_pass", {Protobuf, Json}, splits_other_than_heads},
      {"self_attention_fuse_pass", {Protobuf}, slices_keys},
      {"seqpool_cvm_concat_fuse_pass", {Protobuf}, concatenates_parameter},
  };
}

}  // namespace graphferry::backends::paddle
