#include "driver/conversion.h"

#include "check/progress.h"
#include "driver/custom_ops.h"
#include "driver/pipeline.h"
#include "driver/ports.h"
#include "driver/remedy.h"
#include "driver/targets.h"
#include "driver/verification.h"
#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

/// Undoes the intended changes to the inputs and outputs of the written model.
ir::Graph with_ports_of(const Loaded& source, ir::Graph graph, const ConvertOptions& options) {
  if (!options.rename.empty())
    graph = with_port_names(graph, input_ports(source), output_ports(source));
  if (!find_target(options.target).changes_output_types) return graph;
  {
    ir::Builder builder(graph, {});
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const ir::Type& wanted = source.graph.body.results[i].type();
      ir::Value& result = graph.body.results[i];
      if (wanted == ir::Type(wanted.dtype(), {})) result = reshape(result, {});
      if (size_of(wanted.dtype()) < 4) result = cast(result, wanted.dtype());
    }
  }
  return graph;
}

CheckResult check_written(const Loaded& model, const ir::Graph& reference, StagedModel& staged,
                          const ConvertOptions& options, const std::string& title) {
  CheckOptions check = options.check.value();
  if (check.target.empty()) check.target = options.target;
  const std::vector<support::MappedFile> unsaved = staged.read_back();
  const Source source = {unsaved[0].path(), unsaved.size() > 1 ? unsaved[1].path() : ""};
  Loaded written = read_back(with_custom_ops_of(model.graph, source), unsaved);
  ModelFiles files = files_of(written);
  files.graph = source.path;
  files.weights = source.params;
  files.unsaved = unsaved;
  const checker::Setting setting =
      check_setting(model, written, files, check, title, checker::Effort::Quick);
  return check_around_custom_ops(reference, with_ports_of(model, std::move(written.graph), options),
                                 check, setting);
}

}  // namespace

ConvertResult write_and_check(const Loaded& model, const std::string& location, StagedModel& staged,
                              const ConvertOptions& options) {
  support::Strings warnings = model.warnings;
  const std::optional<ir::Graph> adapted = reference_for(model, options.target, warnings);
  const ir::Graph& reference = adapted ? *adapted : model.graph;
  std::vector<Port> inputs = input_ports(model), outputs = output_ports(model);
  checker::report_progress("converting");
  rename_ports(options.rename, inputs, outputs);
  const auto write = [&](const ir::Graph& graph) {
    const passes::Pipeline pipeline = conversion_passes(model, options, staged.backend(), warnings);
    return options.rename.empty() ? staged.write(graph, pipeline)
                                  : staged.write(with_port_names(graph, inputs, outputs), pipeline);
  };
  const StagedModel::Summary written = support::with_location(location, [&] {
    const ir::Graph* fused = fused_graph_for(model, options, staged.backend());
    if (fused == nullptr) return write(reference);
    try {
      return write(*fused);
    } catch (const backends::common::Blocked&) {
      return write(reference);  // It may need a newer opset than the fused operators belong to.
    }
  });
  OutputGuard guard(model.files);
  for (const std::filesystem::path& path : options.protected_files) guard.protect(path);
  if (options.check) guard.add_files_of(*options.check);
  staged.claim_in(guard);
  const CheckResult check = options.check
                                ? check_written(model, reference, staged, options,
                                                fmt::format("{} as {}", location, written.format))
                                : CheckResult{.reason = "the check was skipped"};
  return {
      model.format,
      inputs,
      outputs,
      static_cast<int>(written.opset),
      written.node_count,
      written.bytes,
      support::concatenated(warnings, written.warnings),
      check,
      written.format,
      check.verdict == Verdict::Match || (check.verdict == Verdict::Unchecked && !options.strict)};
}

ConvertResult load_write_and_check(const Source& source, const std::filesystem::path& output,
                                   StagedModel& staged, const ConvertOptions& options) {
  const Source reading = with_defaults_of(options.target, source);
  try {
    const bool is_for_onnxruntime =
        writes_onnx(output, options) && (options.target.empty() || options.target == "onnxruntime");
    return write_and_check(load_valid(reading, is_for_onnxruntime ? Purpose::PassOn : Purpose::Use),
                           source.path.string(), staged, options);
  } catch (const backends::common::Blocked& blocked) {
    if (options.target.empty()) throw;
    const std::string remedy = find_remedy(reading, output, options);
    support::refuse("{}\n{}", blocked.what(),
                    remedy.empty() ? "No input shape or cut was found with which it converts."
                                   : "It converts with: " + remedy);
  }
}

}  // namespace graphferry::driver
