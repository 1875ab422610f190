#pragma once

#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Propagates each write to a variable to the variables that share its memory.
///
/// In a protobuf graph, `detach` is the operator `share_data`, whose output aliases its input. This
/// pass adds a copy after each write to either, and refuses a write whose effect depends on how
/// Paddle allocates memory. A JSON graph already marks such operators as in-place.
void propagate_writes_to_aliases(Program& program);

}  // namespace graphferry::frontends::paddle
