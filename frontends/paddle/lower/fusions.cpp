#include "frontends/paddle/lower/fusions.h"

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// Applies one of oneDNN's elementwise functions, which all take the same two parameters.
Value activated(Value x, const std::string& name, double alpha, double beta) {
  static const std::map<std::string, Op> plain = {{"abs", Op::Abs},       {"gelu", Op::Gelu},
                                                  {"gelu_erf", Op::Gelu}, {"sigmoid", Op::Sigmoid},
                                                  {"sqrt", Op::Sqrt},     {"tanh", Op::Tanh}};
  if (plain.contains(name)) return emit(plain.at(name), {x});
  if (name == "relu" || name == "leaky_relu")
    return alpha == 0 ? emit(Op::Relu, {x}) : emit(Op::LeakyRelu, {x}, {{"alpha", alpha}});
  if (name == "clip") return clip(x, alpha, beta);
  // Since oneDNN 3, the upper bound is in beta rather than in alpha.
  if (name == "relu6") return beta == 0 ? clip(x, 0, alpha) : clip(x, alpha, beta);
  if (name == "gelu_tanh") return emit(Op::Gelu, {x}, {{"approximate", "tanh"}});
  if (name == "swish") return x * sigmoid(x * alpha);
  if (name == "mish") return x * tanh(emit(Op::Softplus, {x}));
  const auto gate = [&] { return emit(Op::HardSigmoid, {x}, {{"alpha", alpha}, {"beta", beta}}); };
  if (name == "hard_sigmoid") return gate();
  // Before oneDNN 3, this function had no parameters.
  if (name == "hard_swish") return alpha == 0 ? emit(Op::HardSwish, {x}) : x * gate();
  refuse("the fused activation {} is not supported", name);
}

}  // namespace

Value with_fusions(Context& op, Value y, int64_t channel_axis) {
  const Value bias = op.optional_input("Bias");
  const bool adds_residual = op.has("adds_residual") && op["adds_residual"].flag();
  const std::string activation = op.has("activation") ? op["activation"].text() : "";
  if (!bias && !adds_residual && activation.empty()) return y;
  if (!op["uses_onednn"].flag())
    refuse("it has a fusion that only oneDNN's kernel computes, but use_mkldnn is false");
  if (bias && op.source().type != "fused_conv2d") {
    op.translator().warn(op.source().type +
                         " has a fused Bias, which is added as in the Paddle that wrote the model. "
                         "Paddle 2.6 drops it, and so gives other results");
  }
  if (bias) y = y + along_axis(bias, y, channel_axis);
  if (adds_residual) y = y + op.input("ResidualData");
  if (activation.empty()) return y;
  return activated(y, activation, op["fuse_alpha"].real(), op["fuse_beta"].real());
}

}  // namespace graphferry::frontends::paddle
