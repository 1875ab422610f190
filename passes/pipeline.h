#pragma once

#include <functional>
#include <string>
#include <vector>

#include "passes/prelude.h"

namespace graphferry::passes {

struct Pass {
  /// The name that `--stop-after` takes.
  std::string name;
  std::function<void(Graph&)> run;
};

/// Passes in the order in which they run. driver/pipeline.cpp states those of a conversion.
using Pipeline = std::vector<Pass>;

/// Is called after each pass. It returns false to stop the pipeline there.
using PassObserver = std::function<bool(const Pass&, const Graph&)>;

/// Wraps a function that builds a new graph from the old one.
Pass rebuilding_pass(std::string name, Graph (*rebuild)(const Graph&, const Folding&),
                     const Folding& folding);

/// Skips a pass unless the graph has one of the operators that it starts from.
Pass only_with(std::vector<Op> ops, const Pass& pass);

/// Runs the passes on the graph in place. Returns false if `observer` stopped them.
bool run(const Pipeline& pipeline, Graph& graph, const PassObserver& observer = {});

}  // namespace graphferry::passes
