#pragma once

#include <string>

namespace graphferry::driver {

/// Whether the tests compare the operator with outputs recorded in the real framework.
bool is_recorded(const std::string& format, const std::string& op);

}  // namespace graphferry::driver
