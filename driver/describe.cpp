#include "driver/describe.h"

#include "check/ports.h"
#include "driver/ports.h"
#include "driver/remedy.h"
#include "driver/shell.h"
#include "driver/targets.h"

namespace graphferry::driver {

ModelInfo describe(const Source& source, const std::string& target) {
  const Source reading = with_defaults_of(target, source);
  const Loaded model = load(reading, Purpose::Inspect);
  ModelInfo info = {model.format,
                    input_ports(model),
                    output_ports(model),
                    model.op_counts,
                    model.weight_count,
                    model.weight_bytes,
                    {},
                    model.warnings,
                    model.examples,
                    model.path,
                    target,
                    outputs_flag(model.outputs_before_obstacles),
                    model.signatures};
  for (const frontends::common::Obstacle& found : model.obstacles)
    info.obstacles.push_back({found.op, found.reason, found.count, found.first_location});
  if (target.empty()) return info;

  const std::string output = "model" + find_target(target).extensions[0];
  const ConvertOptions options = {.target = target};
  if (!info.obstacles.empty()) {
    if (info.remedy.empty()) return info;
    Source cut = reading;
    cut.outputs = model.outputs_before_obstacles;
    const Loaded shorter = load(cut, Purpose::Inspect);
    if (!shorter.obstacles.empty() || !obstacles_for(shorter, output, options).empty())
      info.remedy.clear();
    return info;
  }
  for (const backends::common::Obstacle& found : obstacles_for(model, output, options))
    info.obstacles.push_back(
        {found.op, found.reason, std::ssize(found.locations), found.locations[0]});
  if (!info.obstacles.empty()) info.remedy = find_remedy(reading, output, options);
  return info;
}

std::vector<TensorInfo> list_tensors(const Source& source) {
  return support::map(load(source, Purpose::ListTensors).tensors, [](const auto& tensor) {
    return TensorInfo{checker::to_port(tensor.port.name, tensor.port.type), tensor.op};
  });
}

}  // namespace graphferry::driver
