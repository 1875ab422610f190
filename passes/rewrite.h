#pragma once

#include <functional>
#include <optional>

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Builds a node's replacement from its operands in the new graph, or returns nullopt to keep it. A
/// rule sees If and Loop nodes too, but may only inspect them.
using Rule = std::function<std::optional<Values>(const Node& node, const Values& inputs)>;

/// Rebuilds regions of the old graph at the builder's insertion point, and applies the rule to
/// them.
struct Inliner {
  /// Returns the region's results for these arguments.
  Values operator()(const Region& region, const Values& arguments) const {
    return copy(region, arguments);
  }

  /// Builds a node of the old graph, which may have regions, with these operands.
  Values rebuild(const Node& node, const Values& inputs) const;

  Builder& builder;
  std::function<Values(const Region&, const Values&)> copy;
};

/// A rule that may also replace If and Loop nodes.
using RegionRule =
    std::function<std::optional<Values>(const Node& node, const Values& inputs, const Inliner&)>;

/// Rebuilds the graph in one linear pass, applying `rule` to each node. It infers types and folds
/// constants again, and removes dead code. New nodes inherit the origin and names of those that
/// they replace.
Graph rewrite(const Graph& graph, const Folding& folding, const Rule& rule = {});
Graph rewrite(const Graph& graph, const Folding& folding, const RegionRule& rule);

/// Inlines `graph` into the builder's graph with the given inputs, and returns its results.
Values copy_into(Builder& builder, const Graph& graph, const Values& inputs);

/// Rebuilds the node so that it computes in `dtype`. Operand number `typed` and later operands of
/// the same type are cast to `dtype`, and the results are cast back.
Values computed_as(DType dtype, size_t typed, const Node& node, Values inputs);

}  // namespace graphferry::passes
