#pragma once

#include "support/error.h"
#include "support/limits.h"
#include "support/lists.h"

namespace graphferry::ir {

// NOLINTNEXTLINE(google-build-using-namespace): errors and lists are part of the IR's vocabulary.
using namespace support;
using support::to_string;

}  // namespace graphferry::ir
