#include "api/conversion.h"

#include "api/check.h"
#include "api/ports.h"
#include "api/prepare.h"
#include "api/progress.h"
#include "ir/base/error.h"

namespace graphferry::api {

ConvertResult write_and_check(const Loaded& model, const std::string& place, StagedModel& staged,
                              const ConvertOptions& options) {
  ir::Strings warnings = model.warnings;
  report_progress("converting");
  const StagedModel::Summary written = ir::at_place(place, [&] {
    return staged.is_onnx() ? staged.write(prepare_for_onnx(model, options, warnings))
                            : staged.write(model.graph);
  });
  OutputGuard guard(model.files);
  for (const std::filesystem::path& path : options.protected_files) guard.protect(path);
  if (options.check) guard.add_files_of(*options.check);
  staged.claim_in(guard);
  const Source converted = staged.source();
  return {model.format,
          input_ports(model),
          output_ports(model),
          written.opset,
          written.nodes,
          written.bytes,
          ir::concatenated(warnings, written.warnings),
          options.check
              ? check_graphs(model.graph, read_back(converted).graph, *options.check,
                             model.evidence, fmt::format("{} as {}", place, written.format))
              : CheckResult{.reason = "the check was skipped"},
          written.format};
}

}  // namespace graphferry::api
