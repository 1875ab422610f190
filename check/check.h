#pragma once

#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// On how many kinds of made-up inputs a large model is run. A conversion must stay quick, but
/// whoever asks for a check alone suspects a fault.
enum class Effort { Quick, Thorough };

/// Runs both graphs on the same inputs, and judges the second by the first. Unless the options give
/// inputs, a recording in the evidence gives them, and the expected outputs. `title` heads a
/// report.
CheckResult check_graphs(const ir::Graph& source, const ir::Graph& converted,
                         const CheckOptions& options, const ir::ReferenceData& reference_data = {},
                         const std::string& title = "", Effort effort = Effort::Quick);

}  // namespace graphferry::checker
