#pragma once

#include <filesystem>

#include "evaluator/evaluator.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// The graph's inputs from an .npz file. Arrays take the input's element type where nothing is lost
/// but float precision.
ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path);

/// The inputs that the source itself has recorded, if it has all that the graph takes.
std::optional<ir::Tensors> recorded_inputs(const ir::Graph& graph,
                                           const ir::ReferenceData& reference_data);

/// Inputs that the user didn't choose can send a loop on for ever, or let every box through a
/// detector.
inline evaluator::Options limits_for_random_inputs() {
  return {.max_loop_iterations = 100'000,
          .max_tensor_bytes = int64_t{1} << 30,
          .max_live_bytes = int64_t{2} << 30,
          .max_work = 2e9};
}

struct Sample {
  ir::Tensors inputs;
  ir::Tensors outputs;
};

/// Runs the graph on made-up inputs, and refuses if it runs on none.
Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options);

}  // namespace graphferry::checker
