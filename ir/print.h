#pragma once

#include <string>

#include "ir/graph.h"

namespace graphferry::ir {

/// Formats the graph as readable text: a line for each node, with its types and its origin.
std::string to_string(const Graph& graph);

}  // namespace graphferry::ir
