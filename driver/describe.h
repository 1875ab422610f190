#pragma once

#include "graphferry/graphferry.h"

namespace graphferry::driver {

/// Describes a model. With a target, the obstacles include what that runtime can't run.
ModelInfo describe(const Source& source, const std::string& target);
std::vector<TensorInfo> list_tensors(const Source& source);

}  // namespace graphferry::driver
