#include "graphferry/graphferry.h"

#include "api/check.h"
#include "api/inputs.h"
#include "api/load.h"
#include "api/npz.h"
#include "api/ports.h"
#include "backends/onnx/onnx.h"
#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "ir/base/error.h"
#include "ir/print.h"

namespace graphferry {
namespace {

namespace fs = std::filesystem;
using api::Purpose;

/// Weights up to this many elements are rearranged when they are written, not each time they are
/// used.
constexpr int64_t kLargestFoldedWeights = 64 << 20;

/// Lets only the public error type out.
template <typename Work>
auto guarded(const Source& source, Work work) {
  try {
    return work();
  } catch (const ir::Error& error) {
    const bool is_unsupported = error.kind() == ir::Error::Kind::Unsupported;
    throw Error(is_unsupported ? Error::Kind::Unsupported : Error::Kind::BadInput, error.what());
  } catch (const fs::filesystem_error& error) {
    throw Error(Error::Kind::BadInput, error.path1().string() + ": " + error.code().message());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::Unsupported,
                source.path.string() + ": there is not enough memory for this model");
  }
}

backends::onnx::Options onnx_options(std::optional<int> opset) {
  return {opset, evaluator::folding(kLargestFoldedWeights), version()};
}

void require_onnx_target(const fs::path& output) {
  std::string extension = output.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  if (extension == ".pdmodel" || extension == ".json")
    ir::refuse("{}: writing Paddle models is not supported", output.string());
  ir::require(extension == ".onnx", "{}: the output's name must end in .onnx", output.string());
}

}  // namespace

ConvertResult convert(const Source& source, const fs::path& output, const ConvertOptions& options) {
  return guarded(source, [&] {
    require_onnx_target(output);
    const mappings::Imported model = api::load(source, Purpose::Use);
    ir::StagedFile file(output);
    const backends::onnx::Written written = ir::at_place(source.path.string(), [&] {
      return backends::onnx::write(model.graph, onnx_options(options.opset), file);
    });
    ConvertResult result = {model.format,
                            api::input_ports(model),
                            api::output_ports(model),
                            static_cast<int>(written.opset),
                            written.node_count,
                            static_cast<int64_t>(fs::file_size(file.finish())),
                            ir::concatenated(model.warnings, written.warnings),
                            {.reason = "the check was skipped"}};
    if (options.check) {
      result.check = api::check_graphs(model.graph, api::load({file.finish()}, Purpose::Use).graph,
                                       *options.check);
    }
    if (result.check.verdict != Verdict::Mismatch) file.commit();
    return result;
  });
}

CheckResult check(const Source& source, const Source& converted, const CheckOptions& options) {
  return guarded(source, [&] {
    const mappings::Imported reference = api::load(source, Purpose::Use);
    return api::check_graphs(reference.graph, api::load(converted, Purpose::Use).graph, options);
  });
}

RunResult run(const Source& source, const fs::path& output, const fs::path& inputs) {
  return guarded(source, [&] {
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
  return guarded(source, [&]() -> ModelInfo {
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
  return guarded(source, [&] { return to_string(api::load(source, Purpose::Use).graph); });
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
