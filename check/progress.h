#pragma once

#include <string_view>

#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// Reports progress to this thread's listener, if there is one.
void report_progress(std::string_view activity, double share = 0);

/// Runs the graph and reports its progress.
ir::Tensors evaluate(std::string_view activity, const ir::Graph& graph, const ir::Tensors& inputs,
                     evaluator::Options options = {});

}  // namespace graphferry::checker
