#pragma once

#include <string_view>

#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// Tells this thread's listener, if it has one.
void report_progress(std::string_view activity, double share = 0);

/// Runs the graph, and reports how far it has come.
ir::Tensors evaluate(std::string_view activity, const ir::Graph& graph, const ir::Tensors& inputs,
                     evaluator::Options options = {});

}  // namespace graphferry::checker
