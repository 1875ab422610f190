#pragma once

#include "graphferry/graphferry.h"
#include "mappings/import.h"

namespace graphferry::api {

Port to_port(const std::string& name, const std::optional<ir::Type>& type);
Port to_port(const std::string& name, const ir::Tensor& tensor);
std::vector<Port> input_ports(const mappings::Imported& model);
std::vector<Port> output_ports(const mappings::Imported& model);

}  // namespace graphferry::api
