#pragma once

#include "check/check.h"
#include "driver/runtimes.h"

namespace graphferry::driver {

/// Returns what a check of these models needs besides their graphs. The result refers to `source`.
checker::Setting check_setting(const Loaded& source, const Loaded& converted,
                               const ModelFiles& converted_files, const CheckOptions& options,
                               const std::string& title, checker::Effort effort);

}  // namespace graphferry::driver
