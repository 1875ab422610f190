#pragma once

#include "graphferry/graphferry.h"
#include "ir/graph.h"

namespace graphferry::api {

/// Runs both graphs on the same inputs, and judges the second by the first.
CheckResult check_graphs(const ir::Graph& source, const ir::Graph& converted,
                         const CheckOptions& options);

}  // namespace graphferry::api
