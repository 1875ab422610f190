#include "driver/conversion.h"

#include "check/check.h"
#include "check/progress.h"
#include "driver/pipeline.h"
#include "driver/ports.h"
#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::driver {

namespace {

/// Reads the written model. Paddle Lite returns a scalar as a vector and widens narrow types, so
/// for that target each such output is put back in the source's form.
ir::Graph read_for_check(const Source& converted, const ir::Graph& source,
                         const ConvertOptions& options) {
  ir::Graph graph = read_back(converted).graph;
  if (options.target != "paddle-lite") return graph;
  {
    ir::Builder builder(graph, {});
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const ir::Type& wanted = source.body.results[i].type();
      ir::Value& result = graph.body.results[i];
      if (wanted == ir::Type(wanted.dtype(), {})) result = reshape(result, {});
      if (size_of(wanted.dtype()) < 4) result = cast(result, wanted.dtype());
    }
  }
  return graph;
}

}  // namespace

ConvertResult write_and_check(const Loaded& model, const std::string& location, StagedModel& staged,
                              const ConvertOptions& options) {
  support::Strings warnings = model.warnings;
  checker::report_progress("converting");
  const StagedModel::Summary written = support::with_location(location, [&] {
    return staged.write(model.graph, conversion_passes(model, options, staged.backend(), warnings));
  });
  OutputGuard guard(model.files);
  for (const std::filesystem::path& path : options.protected_files) guard.protect(path);
  if (options.check) guard.add_files_of(*options.check);
  staged.claim_in(guard);
  const Source converted = staged.source();
  return {model.format,
          input_ports(model),
          output_ports(model),
          static_cast<int>(written.opset),
          written.node_count,
          written.bytes,
          support::concatenated(warnings, written.warnings),
          options.check
              ? checker::check_graphs(model.graph, read_for_check(converted, model.graph, options),
                                      *options.check, model.reference_data,
                                      fmt::format("{} as {}", location, written.format))
              : CheckResult{.reason = "the check was skipped"},
          written.format};
}

}  // namespace graphferry::driver
