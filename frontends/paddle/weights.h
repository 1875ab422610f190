#pragma once

#include "frontends/paddle/paddle.h"
#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// A view of each parameter's data. Nothing, if no weights lie beside the graph.
std::optional<ir::Tensors> load_weights(const std::vector<Declaration>& parameters,
                                        const Location& location, support::InputFiles& files);

/// Stand-ins for weights that are missing. They take no memory until they are read.
ir::Tensors zero_weights(const std::vector<Declaration>& parameters);

}  // namespace graphferry::frontends::paddle
