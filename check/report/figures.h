#pragma once

#include "check/report/operators.h"

// Inline SVG. Operators link to the rows of the report's table, as #op-INDEX.
namespace graphferry::checker {

/// Plots each operator's errors, in multiples of the tolerance.
std::string plot_errors(const std::vector<OperatorFinding>& operators);

/// Draws the operators within a few edges of `centre`.
std::string draw_neighbourhood(const std::vector<OperatorFinding>& operators, size_t centre);

}  // namespace graphferry::checker
