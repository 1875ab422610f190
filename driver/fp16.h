#pragma once

#include "driver/load.h"

namespace graphferry::driver {

/// Converts a graph of `model` to fp16. It runs the graph to find the values that would overflow.
ir::Graph to_fp16(const ir::Graph& graph, const Loaded& model, const ConvertOptions& options,
                  support::Strings& warnings);

}  // namespace graphferry::driver
