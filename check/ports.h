#pragma once

#include "graphferry/graphferry.h"
#include "ir/type.h"

namespace graphferry::checker {

Port to_port(const std::string& name, const std::optional<ir::Type>& type);
Port to_port(const std::string& name, const ir::Tensor& tensor);

}  // namespace graphferry::checker
