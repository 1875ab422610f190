#pragma once

#include "check/counterpart.h"
#include "check/trace.h"

// Compares the tensors within branches and loops, which a `Trace` doesn't have.
namespace graphferry::checker {

using Regions = std::set<const ir::Region*>;

/// Returns the branches and loop bodies that compute something.
Regions regions_of(const ir::Graph& graph);
/// Names the regions, as in "the else branch of block 0, op 3 (if)", in the graph's order.
support::Strings describe_regions(const ir::Graph& graph, const Regions& regions);

struct RegionFindings {
  /// The first operator within a region whose result the converted model gets wrong.
  std::optional<Mismatch> fault = {};
  /// The top-level If or Loop that holds that operator.
  const ir::Node* holder = nullptr;
  /// If there is no such proof: for each top-level node, the first operator within it whose result
  /// the converted model has nowhere.
  std::map<const ir::Node*, Mismatch> suspects = {};
  /// The regions whose results were found in the converted model.
  Regions compared = {};
};

/// Runs both models, and compares the first iterations of the source's loops and its branches. The
/// regions in `unreached` run even if the inputs don't lead there, as do all of the converted
/// model's.
RegionFindings compare_regions(const ir::Graph& source, const ConvertedModel& converted,
                               const ir::Tensors& inputs, const Tolerances& tolerances,
                               const Regions& unreached, const evaluator::Options& limits);

}  // namespace graphferry::checker
