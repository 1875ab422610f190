#pragma once

#include "frontends/paddle/paddle.h"
#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Returns a view of each parameter's data, or nothing if no weights are found beside the graph.
std::optional<ir::Tensors> load_weights(const std::vector<Declaration>& parameters,
                                        const Location& location, support::InputFiles& files);

/// Returns lazy zero tensors to replace missing weights. They take no memory until they are read.
ir::Tensors zero_weights(const std::vector<Declaration>& parameters);

}  // namespace graphferry::frontends::paddle
