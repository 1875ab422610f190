#pragma once

#include "backends/common/target.h"
#include "backends/paddle/format.h"

namespace graphferry::backends::paddle {

/// Returns the target for a format. Each node of a legal graph has a row in the export table, and
/// Paddle's kernel computes the same result as the IR.
common::Target target_for(Format format);

}  // namespace graphferry::backends::paddle
