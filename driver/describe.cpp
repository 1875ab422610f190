#include "driver/describe.h"

#include "driver/ports.h"
#include "driver/remedy.h"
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
                    "",
                    model.signatures};
  for (const frontends::common::Obstacle& found : model.obstacles)
    info.obstacles.push_back({found.op, found.reason, found.count, found.first_location});
  if (target.empty() || !info.obstacles.empty()) return info;

  const std::string output = "model" + find_target(target).extensions[0];
  const ConvertOptions options = {.target = target};
  for (const backends::common::Obstacle& found : obstacles_for(model, output, options))
    info.obstacles.push_back(
        {found.op, found.reason, std::ssize(found.locations), found.locations[0]});
  if (!info.obstacles.empty()) info.remedy = find_remedy(reading, output, options);
  return info;
}

}  // namespace graphferry::driver
