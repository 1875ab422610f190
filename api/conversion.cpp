#include "api/conversion.h"

#include "api/check.h"
#include "api/ports.h"
#include "ir/base/error.h"

namespace graphferry::api {

ConvertResult write_and_check(const Loaded& model, const std::string& place, StagedModel& staged,
                              const ConvertOptions& options) {
  const StagedModel::Summary written =
      ir::at_place(place, [&] { return staged.write(model.graph); });
  const Source converted = staged.source();
  return {model.format,
          input_ports(model),
          output_ports(model),
          written.opset,
          written.nodes,
          written.bytes,
          ir::concatenated(model.warnings, written.warnings),
          options.check ? check_graphs(model.graph, load(converted, Purpose::Use).graph,
                                       *options.check, model.evidence)
                        : CheckResult{.reason = "the check was skipped"},
          written.format};
}

}  // namespace graphferry::api
