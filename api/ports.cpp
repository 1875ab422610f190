#include "api/ports.h"

namespace graphferry::api {

Port to_port(const std::string& name, const std::optional<ir::Type>& type) {
  Port port = {name, type ? std::string(name_of(type->dtype())) : "", std::nullopt};
  if (type && type->has_rank())
    port.shape = ir::map(type->shape(), [](const ir::Dim& dim) { return dim.to_string(); });
  return port;
}

Port to_port(const std::string& name, const ir::Tensor& tensor) {
  return to_port(name, ir::Facts(tensor).type);
}

std::vector<Port> input_ports(const mappings::Imported& model) {
  return ir::map(model.graph.inputs(),
                 [](ir::Value input) { return to_port(input.name(), input.type()); });
}

std::vector<Port> output_ports(const mappings::Imported& model) {
  return ir::map(model.outputs,
                 [](const mappings::Port& output) { return to_port(output.name, output.type); });
}

}  // namespace graphferry::api
