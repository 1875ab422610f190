#include "driver/pipeline.h"

#include <set>

#include "driver/fp16.h"
#include "driver/staged_model.h"
#include "evaluator/evaluator.h"
#include "ir/print.h"
#include "passes/layout/channels_first.h"
#include "passes/layout/transposes.h"
#include "passes/optimize/optimize.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::driver {
namespace {

using ir::Graph;
using ir::Tensor;

ir::Folding weight_folding() { return evaluator::folding(ir::Folding::kWeights); }

void dequantize(Loaded& model) {
  model.graph = passes::dequantize(model.graph, weight_folding());
  if (model.reference_data.recording) model.reference_data.recording->outputs.clear();
  model.warnings.emplace_back(
      "activations are no longer rounded, so results differ from the quantized model's");
}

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

}  // namespace

passes::Pipeline import_passes(Loaded& model, const Source& source) {
  passes::Pipeline pipeline;
  if (model.transposes_each_layer)
    pipeline.push_back(passes::rebuilding_pass("cancel-transposes", passes::cancel_transposes,
                                               evaluator::folding()));
  if (source.dequantize) pipeline.push_back({"dequantize", [&](Graph&) { dequantize(model); }});
  if (source.channels_first)
    pipeline.push_back({"channels-first", [&](Graph&) { make_channels_first(model); }});
  return pipeline;
}

passes::Pipeline conversion_passes(const Loaded& model, const ConvertOptions& options,
                                   backends::common::Backend& backend, support::Strings& warnings) {
  passes::Pipeline pipeline;
  const passes::Use use = backend.is_trainable() ? passes::Use::Training : passes::Use::Inference;
  if (options.optimize) pipeline = passes::optimization_passes(weight_folding(), use);
  if (options.fp16 && backend.has_fp16_kernels())
    pipeline.push_back(
        {"fp16", [&](Graph& graph) { graph = to_fp16(graph, model, options, warnings); }});
  return support::concatenated(pipeline, backend.passes());
}

Graph working_copy(const Graph& graph) { return passes::rewrite(graph, weight_folding()); }

std::string print_after(const std::string& pass, const Source& source,
                        const std::filesystem::path& output, const ConvertOptions& options) {
  const std::unique_ptr<backends::common::Backend> backend = backend_for(output, options);
  Loaded model = load(source, Purpose::Trace);
  require_no_obstacles(model);
  support::Strings warnings, names = {"import"};
  const passes::Pipeline importing = import_passes(model, source);
  const passes::Pipeline converting = conversion_passes(model, options, *backend, warnings);
  for (const passes::Pass& each : support::concatenated(importing, converting))
    names.push_back(each.name);
  support::require(support::contains(names, pass),
                   "this conversion has no pass '{}'; its passes are {}", pass,
                   support::join(names));

  const auto goes_on = [&](const passes::Pass& done, const Graph&) { return done.name != pass; };
  if (pass == names[0] || !passes::run(importing, model.graph, goes_on))
    return to_string(model.graph);
  Graph graph = working_copy(model.graph);
  passes::run(converting, graph, goes_on);
  return to_string(graph);
}

}  // namespace graphferry::driver
