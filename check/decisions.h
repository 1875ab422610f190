#pragma once

#include <functional>

#include "ir/graph.h"

// Finds where a model turns floats into discrete choices. The smallest rounding error can change
// such a choice, and with it everything that follows.
namespace graphferry::checker {

/// Whether the node picks the best of many candidates by their scores, as NMS and TopK do.
bool is_selection(const ir::Node& node);

/// Returns, for each value's id, whether it is computed from a result of a top-level node for which
/// `test` holds. A branch or a loop counts as such a node if it contains one.
std::vector<bool> downstream_of(const ir::Graph& graph,
                                const std::function<bool(const ir::Node&)>& test);

/// Returns, for each value's id, whether it depends on a choice that is made from a layer's result.
std::vector<bool> downstream_of_decisions(const ir::Graph& graph);

/// Returns the floats whose precision matters to a user: the outputs that depend on no decision,
/// and the tensors from which the first decisions are made.
ir::Values continuous_results(const ir::Graph& graph);

/// Returns the magnitude below which errors in this value don't matter. It is 0 except for
/// probabilities.
double least_scale_of(const ir::Graph& graph, ir::Value value);

}  // namespace graphferry::checker
