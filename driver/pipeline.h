#pragma once

#include "backends/common/backend.h"
#include "driver/load.h"

// The passes between reading a model and writing it, for every source and target.
namespace graphferry::driver {

/// Returns the passes that every command runs on `model.graph` after reading it. Their result is
/// the reference for the check. They also update the rest of `model`.
passes::Pipeline import_passes(Loaded& model, const Source& source);

/// Returns the graph that a conversion for this target must match, if it differs from the model's,
/// and adds a warning that says how.
std::optional<ir::Graph> reference_for(const Loaded& model, const std::string& target,
                                       support::Strings& warnings);

/// Returns the model with its fused operators, or null if it has none or the backend can't keep
/// them.
const ir::Graph* fused_graph_for(const Loaded& model, const ConvertOptions& options,
                                 backends::common::Backend& backend);

/// Returns the passes that a conversion runs next, on a copy of the graph. They end with the
/// backend's, and add to `warnings`.
passes::Pipeline conversion_passes(const Loaded& model, const ConvertOptions& options,
                                   backends::common::Backend& backend, support::Strings& warnings);

/// Copies a graph for the conversion passes. This folds constants up to the size of weights.
ir::Graph working_copy(const ir::Graph& graph);

/// Runs a conversion up to the pass with this name, and returns the graph as text.
std::string print_after(const std::string& pass, const Source& source,
                        const std::filesystem::path& output, const ConvertOptions& options);

}  // namespace graphferry::driver
