#pragma once

#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Restates each operator as today's Paddle would write it, by mappings/paddle/versions.yaml, so
/// that lowerings needn't know about releases. One that is newer than the table gets a refusal.
void bring_up_to_date(Program& program);

}  // namespace graphferry::frontends::paddle
