#pragma once

#include "ir/base/lists.h"

namespace graphferry::mappings {

/// The end of a message about a mistyped name, such as "; the nearest are a, b, c".
std::string suggest(const std::string& name, ir::Strings known);

}  // namespace graphferry::mappings
