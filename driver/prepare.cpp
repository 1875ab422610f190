#include "driver/prepare.h"

#include <cmath>
#include <set>

#include "check/inputs.h"
#include "passes/layout/channels_first.h"
#include "passes/optimize/optimize.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

using ir::Tensor;

ir::Folding weight_folding() { return evaluator::folding(ir::Folding::kWeights); }

void move_channels(Tensor& image) {
  if (!image || image.rank() < 3) return;
  const support::Ints order =
      support::concatenated({0, image.rank() - 1}, support::iota(1, image.rank() - 1));
  image = evaluator::evaluate(ir::Op::Transpose, {{"perm", order}}, {image})[0];
}

void make_channels_first(Loaded& model) {
  passes::ChannelsFirst moved = passes::to_channels_first(model.graph, weight_folding());
  model.graph = std::move(moved.graph);
  for (size_t i = 0; i < model.outputs.size(); ++i)
    model.outputs[i].type = model.graph.body.results[i].type();
  if (moved.ports.empty())
    model.warnings.emplace_back("no input or output is a channels-last image, so none has changed");
  if (!model.reference_data.recording) return;
  ir::Recording& recording = *model.reference_data.recording;
  for (const std::string& name : std::set(moved.ports.begin(), moved.ports.end())) {
    if (recording.inputs.contains(name)) move_channels(recording.inputs[name]);
    if (!recording.outputs.contains(name)) continue;
    if (recording.outputs[name].has_shape) {
      move_channels(recording.outputs[name].tensor);
    } else {
      recording.outputs.erase(name);
    }
  }
}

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
  return passes::convert_to_fp16(graph, weight_folding(), [&](ir::Value x) {
    return large.contains(x.id()) || unseen.contains(x.id());
  });
}

}  // namespace

void adapt(Loaded& model, const Source& source) {
  if (!model.obstacles.empty()) return;
  if (source.dequantize) {
    model.graph = passes::dequantize(model.graph, weight_folding());
    if (model.reference_data.recording) model.reference_data.recording->outputs.clear();
    model.warnings.emplace_back(
        "activations are no longer rounded, so results differ from the quantized model's");
  }
  if (source.channels_first) make_channels_first(model);
}

ir::Graph prepare_for_onnx(const Loaded& model, const ConvertOptions& options,
                           support::Strings& warnings) {
  ir::Graph graph = options.optimize ? passes::optimize(model.graph, weight_folding())
                                     : passes::rewrite(model.graph, weight_folding());
  if (options.fp16) graph = to_fp16(graph, model, options, warnings);
  for (const auto& [key, text] : options.metadata) graph.metadata[key] = text;
  return graph;
}

}  // namespace graphferry::driver
