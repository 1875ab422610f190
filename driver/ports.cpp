#include "driver/ports.h"

#include "check/ports.h"

namespace graphferry::driver {

std::vector<Port> input_ports(const frontends::common::Imported& model) {
  return support::map(model.graph.inputs(),
                      [](ir::Value input) { return checker::to_port(input.name(), input.type()); });
}

std::vector<Port> output_ports(const frontends::common::Imported& model) {
  return support::map(model.outputs, [](const frontends::common::Port& output) {
    return checker::to_port(output.name, output.type);
  });
}

}  // namespace graphferry::driver
