#pragma once

#include "frontends/common/import.h"
#include "graphferry/graphferry.h"

namespace graphferry::driver {

std::vector<Port> input_ports(const frontends::common::Imported& model);
std::vector<Port> output_ports(const frontends::common::Imported& model);

}  // namespace graphferry::driver
