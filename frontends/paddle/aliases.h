#pragma once

#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Makes a write to one variable reach those that share its memory.
///
/// In a protobuf graph, `detach` is the operator `share_data`, whose output is a second name for
/// its input's memory. This adds a copy after each write to either, and refuses a write whose
/// effect depends on how Paddle allocates memory. A JSON graph marks such operators as in-place
/// itself.
void propagate_writes_to_aliases(Program& program);

}  // namespace graphferry::frontends::paddle
