#pragma once

#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Upgrades each operator to the form that current Paddle writes, using
/// mappings/paddle/versions.yaml, so that lowerings don't depend on the release. An operator that
/// is newer than the table is marked as refused.
void bring_up_to_date(Program& program);

}  // namespace graphferry::frontends::paddle
