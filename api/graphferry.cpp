#include "graphferry/graphferry.h"

#include "api/check.h"
#include "api/guarded.h"
#include "api/inputs.h"
#include "api/load.h"
#include "api/npz.h"
#include "api/ports.h"
#include "api/staged_model.h"
#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "ir/base/error.h"
#include "ir/print.h"

namespace graphferry {
namespace {

namespace fs = std::filesystem;
using api::guarded;
using api::Purpose;

}  // namespace

ConvertResult convert(const Source& source, const fs::path& output, const ConvertOptions& options) {
  return guarded(source.path, [&] {
    api::StagedModel staged(output, options);
    const mappings::Imported model = api::load(source, Purpose::Use);
    const api::StagedModel::Summary written =
        ir::at_place(source.path.string(), [&] { return staged.write(model.graph); });
    ConvertResult result = {model.format,
                            api::input_ports(model),
                            api::output_ports(model),
                            written.opset,
                            written.nodes,
                            written.bytes,
                            ir::concatenated(model.warnings, written.warnings),
                            {.reason = "the check was skipped"},
                            written.format};
    if (options.check) {
      result.check = api::check_graphs(model.graph, api::load(staged.source(), Purpose::Use).graph,
                                       *options.check);
    }
    if (result.check.verdict != Verdict::Mismatch) staged.commit();
    return result;
  });
}

CheckResult check(const Source& source, const Source& converted, const CheckOptions& options) {
  return guarded(source.path, [&] {
    const mappings::Imported reference = api::load(source, Purpose::Use);
    return api::check_graphs(reference.graph, api::load(converted, Purpose::Use).graph, options);
  });
}

RunResult run(const Source& source, const fs::path& output, const fs::path& inputs) {
  return guarded(source.path, [&] {
    const mappings::Imported model = api::load(source, Purpose::Use);
    const ir::Tensors given =
        inputs.empty() ? ir::Tensors() : api::read_inputs(model.graph, inputs);
    const ir::Tensors outputs = ir::at_place(source.path.string(), [&] {
      return inputs.empty() ? api::run_seeded(model.graph, {}).outputs
                            : evaluator::evaluate(model.graph, given);
    });
    RunResult result = {{}, model.warnings};
    std::vector<api::NamedTensor> arrays;
    for (size_t i = 0; i < outputs.size(); ++i) {
      arrays.push_back({model.graph.outputs[i].name, outputs[i]});
      result.outputs.push_back(api::to_port(arrays.back().name, outputs[i]));
    }
    api::write_npz(output, arrays);
    return result;
  });
}

ModelInfo inspect(const Source& source) {
  return guarded(source.path, [&]() -> ModelInfo {
    const mappings::Imported model = api::load(source, Purpose::Inspect);
    const auto obstacles = ir::map(model.obstacles, [](const mappings::Obstacle& found) {
      return Obstacle{found.op, found.reason, found.count, found.first_place};
    });
    return {model.format,    api::input_ports(model), api::output_ports(model),
            model.op_counts, model.weight_count,      model.weight_bytes,
            obstacles,       model.warnings};
  });
}

std::string dump(const Source& source) {
  return guarded(source.path, [&] { return to_string(api::load(source, Purpose::Use).graph); });
}

std::vector<OperatorInfo> operators() {
  std::map<std::pair<std::string, std::string>, std::string> known;
  for (const mappings::ImportRow& row : frontends::paddle::table().rows()) {
    for (const std::string& name : row.names) known[{"paddle", name}] = row.refusal;
    for (const std::string& name : row.pir.names) known[{"paddle-json", name}] = row.refusal;
  }
  for (const mappings::ImportRow& row : frontends::onnx::table().rows()) {
    for (const std::string& name : row.names) known[{"onnx", name}] = row.refusal;
  }
  return ir::map(known, [](const auto& entry) {
    return OperatorInfo{entry.first.first, entry.first.second, entry.second};
  });
}

std::string version() { return GRAPHFERRY_VERSION; }

}  // namespace graphferry
