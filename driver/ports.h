#pragma once

#include "frontends/common/import.h"
#include "graphferry/graphferry.h"

namespace graphferry::driver {

std::vector<Port> input_ports(const frontends::common::Imported& model);
std::vector<Port> output_ports(const frontends::common::Imported& model);

/// Copies the graph, and gives its inputs and outputs these names.
ir::Graph with_port_names(const ir::Graph& graph, const std::vector<Port>& inputs,
                          const std::vector<Port>& outputs);
/// Applies the new names, which are keyed by the old ones. Fails if one has no port, or if two
/// different ports would get the same name.
void rename_ports(const std::map<std::string, std::string>& names, std::vector<Port>& inputs,
                  std::vector<Port>& outputs);

}  // namespace graphferry::driver
