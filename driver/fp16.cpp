#include "driver/fp16.h"

#include <cmath>
#include <set>

#include "check/inputs.h"
#include "passes/precision/precision.h"

namespace graphferry::driver {
namespace {

using ir::Tensor;

/// Returns the ids of the values that come near the fp16 limit on the inputs of the check.
std::set<size_t> large_values(const ir::Graph& graph, const ir::ReferenceData& reference_data,
                              const CheckOptions& check) {
  constexpr float kLarge = 65504.0F / 8;  // Leave a margin for other inputs.
  std::set<size_t> large;
  const auto note = [&](ir::Value value, const Tensor& tensor) {
    const auto is_large = [](float x) { return std::isfinite(x) && std::abs(x) > kLarge; };
    const Tensor aligned = tensor.aligned();
    if (tensor.dtype() == ir::DType::Float32 &&
        std::ranges::any_of(aligned.elements<float>(), is_large))
      large.insert(value.id());
  };
  evaluator::Options options =
      check.inputs.empty() ? checker::limits_for_random_inputs() : evaluator::Options();
  options.observe = [&](const ir::Node&, ir::Value value, Tensor& tensor) { note(value, tensor); };
  const std::optional<ir::Tensors> given = check.inputs.empty()
                                               ? checker::recorded_inputs(graph, reference_data)
                                               : checker::read_inputs(graph, check.inputs);
  if (!given) {
    checker::run_seeded(graph, options);
    return large;
  }
  for (size_t i = 0; i < given->size(); ++i) note(graph.inputs()[i], (*given)[i]);
  evaluator::evaluate(graph, *given, options);
  return large;
}

}  // namespace

ir::Graph to_fp16(const ir::Graph& graph, const Loaded& model, const ConvertOptions& options,
                  support::Strings& warnings) {
  const CheckOptions check = options.check.value_or(CheckOptions());
  const std::set<size_t> large = support::with_location("finding values that overflow fp16", [&] {
    return large_values(graph, model.reference_data, check);
  });
  if (check.inputs.empty() && !model.reference_data.recording)
    warnings.emplace_back(
        "fp16 overflow was checked on random inputs only; give real inputs with --inputs");
  // Values inside loops and branches were not observed, so they stay in float32.
  std::set<size_t> unseen;
  for (const ir::Node& outer : graph.body.nodes) {
    for (const ir::Region& region : outer.regions) {
      for_each_node(region, [&](const ir::Node& node) {
        for (ir::Value output : node.outputs) unseen.insert(output.id());
      });
    }
  }
  return passes::convert_to_fp16(
      graph, evaluator::folding(ir::Folding::kWeights),
      [&](ir::Value x) { return large.contains(x.id()) || unseen.contains(x.id()); });
}

}  // namespace graphferry::driver
