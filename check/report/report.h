#pragma once

#include "check/trial.h"

namespace graphferry::checker {

/// The findings as one HTML page, which loads nothing. `trial` is null if the models didn't run.
std::string render_report(const std::string& title, const CheckResult& result,
                          const CheckContext& bench, const Trial* trial);

}  // namespace graphferry::checker
