#pragma once

#include "check/report/operators.h"

// Inline SVG. Operators link to the rows of the report's table, as #op-INDEX.
namespace graphferry::checker {

/// Each operator's errors, in multiples of the tolerance.
std::string plot_errors(const std::vector<OperatorFinding>& operators);

/// The operators within a few edges of that one.
std::string draw_neighbourhood(const std::vector<OperatorFinding>& operators, size_t centre);

}  // namespace graphferry::checker
