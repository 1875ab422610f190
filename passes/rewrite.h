#pragma once

#include <functional>
#include <optional>

#include "ir/build/builder.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Builds what replaces a node, from its operands in the new graph. Nothing means that it stays.
/// A rule sees branches and loops too, but only to inspect them.
using Rule = std::function<std::optional<Values>(const Node& node, const Values& inputs)>;

/// Builds the graph anew, in one linear walk. Types are inferred and constants folded again, what
/// is dead is dropped, and new nodes take over the origin and the names of those that they replace.
Graph rewrite(const Graph& graph, const Folding& folding, const Rule& rule = {});

/// Builds the nodes of a graph in another, from those inputs, and gives its results there.
Values copy_into(Builder& builder, const Graph& graph, const Values& inputs);

/// For a rule: the node, with operand `typed` and those after it that have its type cast to
/// `dtype`, and its results cast back.
Values computed_as(DType dtype, size_t typed, const Node& node, Values inputs);

}  // namespace graphferry::passes
