#include "check/ports.h"

namespace graphferry::checker {

Port to_port(const std::string& name, const std::optional<ir::Type>& type) {
  Port port = {name, type ? std::string(name_of(type->dtype())) : "", std::nullopt};
  if (type && type->has_rank())
    port.shape = support::map(type->shape(), [](const ir::Dim& dim) { return dim.to_string(); });
  return port;
}

Port to_port(const std::string& name, const ir::Tensor& tensor) {
  return to_port(name, ir::Facts(tensor).type);
}

}  // namespace graphferry::checker
