#pragma once

#include <optional>

#include "ir/graph.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Builds an operator out of simpler ones, for a target that lacks it. Gives nothing, and builds
/// nothing that is used, if this use of the operator has no decomposition.
std::optional<Value> decompose(Op op, const Values& inputs, const Attributes& attributes);

/// Builds an operator from its definition, where a target has it but not for this use, as for
/// float64. The result is exact but much slower than a kernel, so it is the last resort. Gives no
/// values if there is no such form.
Values emulate(Op op, const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::passes
