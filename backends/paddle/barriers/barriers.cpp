#include "backends/paddle/barriers/barriers.h"

#include "backends/paddle/barriers/matching.h"

namespace graphferry::backends::paddle {
namespace {

/// Whether an addition has the form of a layer's bias.
bool adds_bias(const Use& use) {
  const Variable& bias = other_operand(use);
  if (use.slot != 0 || !use.variable.type.has_rank()) return false;
  if (is(use.variable.producer, "matmul_v2")) {
    const Variable* weights = use.variable.producer->input(1);
    return bias.data && weights->data && weights->data.rank() == 2 &&
           use.variable.type.rank() > 1 && bias.data.shape() == support::Ints{weights->data.dim(1)};
  }
  return is(use.variable.producer, kConvolutions) && is_bias(&use.user);
}

}  // namespace

const Call* layer_of(const Call* call, int depth) {
  if (call == nullptr || depth == 0 || is_layer(call)) return is_layer(call) ? call : nullptr;
  const bool adds = is(call, "elementwise_add");
  if (!adds && !is(call, kActivations) && !is(call, "scale") && !is(call, "batch_norm"))
    return nullptr;
  const Call* layer = layer_of(before(call), depth - 1);
  return layer == nullptr && adds ? layer_of(before(call, 1), depth - 1) : layer;
}

bool broadcasts_residual(const Use& use) {
  if (!is(&use.user, "elementwise_add") || use.variable.is_shared ||
      layer_of(use.variable.producer) == nullptr)
    return false;
  return !adds_bias(use) &&
         (other_operand(use).type != use.variable.type || other_operand(use).data);
}

bool trips_faulty_pass(Format format, const Use& use) {
  static const std::vector<FaultyPass> passes =
      support::concatenated(predictor_passes(), lite_passes());
  return use.user.key != "assign" && std::ranges::any_of(passes, [&](const FaultyPass& pass) {
           return support::contains(pass.formats, format) && pass.trips(use);
         });
}

}  // namespace graphferry::backends::paddle
