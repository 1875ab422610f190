#pragma once

#include "backends/paddle/barriers/barriers.h"

// The vocabulary in which the faulty passes are described. Operators go by their export table keys.
namespace graphferry::backends::paddle {

using Keys = std::span<const std::string_view>;

inline constexpr std::string_view kActivations[] = {
    "abs",  "clip",  "gelu",    "hard_sigmoid", "hard_swish", "leaky_relu",
    "relu", "relu6", "sigmoid", "sqrt",         "tanh"};
inline constexpr std::string_view kArithmetic[] = {"elementwise_add", "elementwise_div",
                                                   "elementwise_mul", "elementwise_sub"};
inline constexpr std::string_view kConvolutions[] = {"conv2d", "conv2d_transpose", "conv3d",
                                                     "depthwise_conv2d"};

/// These take a null call for the producer of an input or a parameter, which is none of the keys.
inline bool is(const Call* call, Keys keys) {
  return call != nullptr && support::contains(keys, call->key);
}
inline bool is(const Call* call, std::string_view key) {
  return call != nullptr && call->key == key;
}
inline bool is_layer(const Call* call) { return is(call, kConvolutions) || is(call, "matmul_v2"); }
/// Whether the addition is that of a convolution's bias.
inline bool is_bias(const Call* call) {
  return call != nullptr && call->arguments.find("is_bias") != nullptr;
}

/// Returns the producer of one of the operator's inputs, or null.
inline const Call* before(const Call* call, size_t slot = 0) {
  return call == nullptr || call->input(slot) == nullptr ? nullptr : call->input(slot)->producer;
}

inline bool has_rank(Var x, int64_t rank) { return x->type.has_rank() && x->type.rank() == rank; }
inline bool is_float32(const Use& use) { return use.variable.type.dtype() == ir::DType::Float32; }
/// Returns the operand of a binary operator that is not the one in use.
inline const Variable& other_operand(const Use& use) { return *use.user.input(1 - use.slot); }

/// Returns the convolution or matmul that passes would merge the operator into, or null.
const Call* layer_of(const Call* call, int depth = 5);
/// Whether a layer's result meets an addend that is neither its bias nor of the same shape. Every
/// runtime's passes fuse the addition all the same, into a kernel that doesn't broadcast.
bool broadcasts_residual(const Use& use);
/// Whether the operator would read oneDNN's blocked layout as a plain one.
bool misreads_layout(const Use& use);

struct FaultyPass {
  /// The runtime's name for the pass, or for the first of several that share the fault.
  std::string_view name;
  std::vector<Format> formats;
  bool (*trips)(const Use&);
};

std::vector<FaultyPass> predictor_passes();
std::vector<FaultyPass> lite_passes();

}  // namespace graphferry::backends::paddle
