#pragma once

#include <optional>

#include "ir/graph.h"

namespace graphferry::ir {

/// Builds an operator out of simpler ones, for a target that lacks it. Gives nothing, and builds
/// nothing that is used, if this use of the operator has no decomposition.
std::optional<Value> decompose(Op op, const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::ir
