#pragma once

#include <filesystem>

#include "evaluator/evaluator.h"

namespace graphferry::api {

/// The graph's inputs from an .npz file. Arrays take the input's element type where nothing is lost
/// but float precision.
ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path);

struct Sample {
  ir::Tensors inputs;
  ir::Tensors outputs;
};

/// Runs the graph on seeded inputs. A file doesn't say which sizes its open extents accept, so this
/// tries several, and refuses if none runs.
Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options);

}  // namespace graphferry::api
