// The faulty passes of Paddle Lite 2.13, which are in lite/core/optimizer/mir/fusion.

#include "backends/paddle/barriers/matching.h"

namespace graphferry::backends::paddle {
namespace {

/// The pass takes any transpose between two reshapes for a channel shuffle.
bool shuffles_channels(const Use& use) {
  const Call* transpose = use.variable.producer;
  return is(&use.user, "reshape2") && is(transpose, "transpose2") &&
         is(before(transpose), "reshape2");
}

/// The pass swaps the amounts of the two axes.
bool squeezes_padding(const Use& use) {
  return is(&use.user, "squeeze2") && is(use.variable.producer, "pad3d");
}

/// Lite fuses more pairs than all its kernels have forms for. These stay fused: an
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
  const Call* layer = is_bias(producer) ? before(producer) : producer;
  if (is(layer, "conv2d") || is(layer, "depthwise_conv2d"))
    return !support::contains(std::array{"hard_swish", "leaky_relu", "relu", "relu6"}, user->key);
  return !is(user, "relu") || !is(producer, "elementwise_add");
}

}  // namespace

std::vector<FaultyPass> lite_passes() {
  using enum Format;
  return {
      {"lite_conv_elementwise_fuse_pass", {Lite}, broadcasts_residual},
      {"lite_elementwise_activation_fuse_pass", {Lite}, fuses_unusual_pair},
      {"lite_shuffle_channel_fuse_pass", {Lite}, shuffles_channels},
      {"lite_unsqueeze2_pad3d_squeeze2_fuse_pass", {Lite}, squeezes_padding},
  };
}

}  // namespace graphferry::backends::paddle
