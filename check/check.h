#pragma once

#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// How many distributions of random inputs a large model is run on. The check after a conversion
/// must be quick, but a user who runs `check` separately suspects a fault.
enum class Effort { Quick, Thorough };

/// Runs both graphs on the same inputs, and compares the outputs. If the options give no inputs, a
/// recording in `reference_data` supplies the inputs and the expected outputs. `title` is the
/// heading of the report.
CheckResult check_graphs(const ir::Graph& source, const ir::Graph& converted,
                         const CheckOptions& options, const ir::ReferenceData& reference_data = {},
                         const std::string& title = "", Effort effort = Effort::Quick);

}  // namespace graphferry::checker
