#include "driver/pipeline.h"

#include <set>

#include "driver/fp16.h"
#include "driver/targets.h"
#include "evaluator/evaluator.h"
#include "ir/custom_op.h"
#include "ir/print.h"
#include "passes/control/control.h"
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

void cancel_transposes(Loaded& model) {
  model.graph = passes::cancel_transposes(model.graph, evaluator::folding());
  std::set<std::string>& quantized = model.reference_data.quantized;
  for (const std::string& name : std::set(quantized))
    quantized.insert(name + passes::kChannelsFirstSuffix);
}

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

/// Returns the passes that suit the quantized layers of a framework's model to the runtime. A model
/// from ONNX keeps the form that it has.
passes::Pipeline quantization_passes(const std::string& framework, const std::string& target) {
  passes::Pipeline pipeline;
  if (framework != "onnxruntime" && target.empty())
    pipeline.push_back(
        passes::only_with({ir::Op::DequantizeLinear},
                          passes::rebuilding_pass("unsigned-layers", passes::make_layers_unsigned,
                                                  weight_folding())));
  if (framework == "litert" && (target.empty() || target == "openvino"))
    pipeline.push_back(passes::rebuilding_pass("round-residuals-twice",
                                               passes::round_residuals_twice, weight_folding()));
  return pipeline;
}

/// Whether the graph has a Resize with settings that the IR lacks, such as antialiasing. OpenVINO
/// ignores them in silence.
bool keeps_a_resize(const Graph& fused) {
  bool found = false;
  for_each_node(fused.body, [&](const ir::Node& node) {
    found |= node.op == ir::Op::Custom &&
             ir::CustomOp::decode(node.attributes).qualified_name() == "Resize";
  });
  return found;
}

}  // namespace

passes::Pipeline import_passes(Loaded& model, const Source& source) {
  passes::Pipeline pipeline;
  if (model.transposes_each_layer)
    pipeline.push_back({"cancel-transposes", [&](Graph&) { cancel_transposes(model); }});
  if (source.dequantize) pipeline.push_back({"dequantize", [&](Graph&) { dequantize(model); }});
  if (source.channels_first)
    pipeline.push_back({"channels-first", [&](Graph&) { make_channels_first(model); }});
  return pipeline;
}

std::optional<Graph> reference_for(const Loaded& model, const std::string& target,
                                   support::Strings& warnings) {
  const auto has_rank = [](ir::Value result) { return result.type().has_rank(); };
  if (!find_target(target).has_fixed_ranks ||
      std::ranges::all_of(model.graph.body.results, has_rank))
    return std::nullopt;
  Graph fixed = passes::fix_output_ranks(model.graph, evaluator::folding());
  for (size_t i = 0; i < fixed.outputs.size(); ++i) {
    if (has_rank(model.graph.body.results[i]) || !has_rank(fixed.body.results[i])) continue;
    warnings.push_back(
        fmt::format("the output '{}' always has {} axes, even where the source drops one of size 1",
                    fixed.outputs[i].name, fixed.body.results[i].rank()));
  }
  return fixed;
}

const Graph* fused_graph_for(const Loaded& model, const ConvertOptions& options,
                             backends::common::Backend& backend) {
  const bool keeps_fused = model.opset && backend.follow_source(*model.opset) && !options.fp16;
  if (!keeps_fused || !model.fused_graph) return nullptr;
  return options.target.empty() && keeps_a_resize(*model.fused_graph) ? nullptr
                                                                      : &*model.fused_graph;
}

passes::Pipeline conversion_passes(const Loaded& model, const ConvertOptions& options,
                                   backends::common::Backend& backend, support::Strings& warnings) {
  passes::Pipeline pipeline;
  const passes::Use use = backend.is_trainable() ? passes::Use::Training : passes::Use::Inference;
  if (options.optimize) pipeline = passes::optimization_passes(weight_folding(), use);
  if (options.optimize && backend.has_uint8_kernels())
    pipeline =
        support::concatenated(pipeline, quantization_passes(model.framework, options.target));
  if (options.fp16 && backend.has_fp16_kernels())
    pipeline.push_back(
        {"fp16", [&](Graph& graph) { graph = to_fp16(graph, model, options, warnings); }});
  return support::concatenated(pipeline, backend.passes());
}

Graph working_copy(const Graph& graph) { return passes::rewrite(graph, weight_folding()); }

std::string print_after(const std::string& pass, const Source& source,
                        const std::filesystem::path& output, const ConvertOptions& options) {
  const std::unique_ptr<backends::common::Backend> backend = backend_for(output, options);
  Loaded model = load(with_defaults_of(options.target, source), Purpose::Trace);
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
  const std::optional<Graph> reference = reference_for(model, options.target, warnings);
  const Graph* fused = fused_graph_for(model, options, *backend);
  Graph graph = working_copy(fused != nullptr ? *fused : reference ? *reference : model.graph);
  passes::run(converting, graph, goes_on);
  return to_string(graph);
}

}  // namespace graphferry::driver
