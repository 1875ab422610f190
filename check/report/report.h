#pragma once

#include "check/trial.h"

namespace graphferry::checker {

/// Renders the findings as a self-contained HTML page. `run` is null if the models didn't run.
std::string render_report(const std::string& title, const CheckResult& result,
                          const CheckContext& context, const Run* run);

}  // namespace graphferry::checker
