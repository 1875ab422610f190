#pragma once

#include <filesystem>
#include <set>

#include "evaluator/evaluator.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// Reads the graph's inputs from an .npz file. Each array is cast to its input's element type,
/// provided that this loses nothing except float precision.
ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path);

/// Returns the inputs recorded in the source, if they cover all the graph's inputs.
std::optional<ir::Tensors> recorded_inputs(const ir::Graph& graph,
                                           const ir::ReferenceData& reference_data);

/// Returns tighter limits for runs on random inputs, which can make a loop run forever or make a
/// detector keep every box.
inline evaluator::Options limits_for_random_inputs() {
  return {.max_loop_iterations = 100'000,
          .max_tensor_bytes = int64_t{1} << 30,
          .max_live_bytes = int64_t{2} << 30,
          .max_work = 2e9};
}

struct Sample {
  ir::Tensors inputs;
  ir::Tensors outputs;
  /// The branches and loop bodies that ran.
  std::set<const ir::Region*> regions = {};
};

/// Runs the source on these inputs.
Sample run_source(const ir::Graph& graph, const ir::Tensors& inputs, evaluator::Options options);

/// Runs the graph on random inputs with a fixed seed. Throws `Unsupported` if all attempts fail.
Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options);

}  // namespace graphferry::checker
