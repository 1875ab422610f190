#pragma once

#include "support/lists.h"

// Formats flags that a user can paste into a POSIX shell.
namespace graphferry::driver {

std::string flag_with_value(const char* flag, const std::string& value);
/// Returns "" if there are no names, or if one has a comma, which --outputs can't take.
std::string outputs_flag(const support::Strings& names);

}  // namespace graphferry::driver
