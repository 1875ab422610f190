#pragma once

#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "mappings/evidence.h"

namespace graphferry::api {

/// Runs both graphs on the same inputs, and judges the second by the first. Unless the options give
/// inputs, a recording in the evidence gives them, and the expected outputs. A graph that
/// `is_halved` is held to what float16 can give.
CheckResult check_graphs(const ir::Graph& source, const ir::Graph& converted,
                         const CheckOptions& options, const mappings::Evidence& evidence = {},
                         bool is_halved = false);

}  // namespace graphferry::api
