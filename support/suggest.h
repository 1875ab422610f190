#pragma once

#include "support/lists.h"

namespace graphferry::support {

/// Returns the end of a message about a mistyped name, such as "; the nearest are a, b, c".
std::string suggest(const std::string& name, Strings known);

}  // namespace graphferry::support
