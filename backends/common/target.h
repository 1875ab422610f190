#pragma once

#include <any>
#include <functional>
#include <map>
#include <string>
#include <typeindex>
#include <vector>

#include "passes/rewrite.h"

// A target describes what one version of a format, and the runtimes that load it, can compute.
namespace graphferry::backends::common {

/// Computes each analysis of a graph when it is first asked for.
class Analyses {
 public:
  explicit Analyses(const ir::Graph& graph) : graph_(graph) {}

  template <typename Analysis>
  const Analysis& get() {
    std::any& slot = computed_[typeid(Analysis)];
    if (!slot.has_value()) slot.emplace<Analysis>(graph_);
    return std::any_cast<const Analysis&>(slot);
  }

 private:
  const ir::Graph& graph_;
  std::map<std::type_index, std::any> computed_;
};

/// What a pattern sees: a node of the old graph, and its operands in the new graph.
struct Match {
  const ir::Node& node;
  const ir::Values& inputs;
  /// The target's version, such as an ONNX opset or a major release of Paddle.
  int64_t version;
  Analyses& analyses;
  /// Rebuilds one of the node's regions in place.
  const passes::Inliner& inliner;

  /// Returns an analysis of the old graph, such as `ir::UseDef`.
  template <typename Analysis>
  const Analysis& analysis() const {
    return analyses.get<Analysis>();
  }

  /// Returns an operand, or an absent value if the node doesn't have it.
  ir::Value input(size_t index) const {
    return index < inputs.size() ? inputs[index] : ir::Value();
  }
  const ir::Attribute& operator[](std::string_view name) const { return node.attributes[name]; }
  /// Returns the attribute "axis", normalized by the rank of the first operand.
  int64_t axis() const {
    return support::normalize_axis((*this)["axis"].integer(), inputs[0].rank());
  }
  ir::Builder& builder() const { return inliner.builder; }

  /// Builds the same operator with other operands, and with `changes` applied to its attributes.
  ir::Values rebuilt(const ir::Values& operands, const ir::Attributes& changes = {}) const;
  /// Builds the operator's decomposition. Refuses the node if it has none.
  ir::Values decomposed() const;
  /// Builds the operator from more basic ones. Returns no values if `passes::substitute` can't.
  ir::Values substituted() const;
  /// Builds the operator from its definition. Returns no values if `passes::emulate` can't.
  ir::Values emulated() const;
};

struct Pattern {
  /// Says what the pattern does, or which quirk it avoids.
  std::string_view name;
  /// The operators that it applies to. An empty list means all.
  std::vector<ir::Op> ops;
  /// Builds the node's new outputs, or returns no values to pass the node on to the next pattern.
  /// It may refuse the node.
  std::function<ir::Values(const Match&)> rewrite;
  /// The first and the last version that need the pattern.
  int64_t since = 0;
  int64_t until = INT64_MAX;
};

using Patterns = std::vector<Pattern>;

/// One walk over the graph, which rewrites each node by the first pattern that accepts it.
struct Stage {
  enum class Repeat {
    /// The patterns may build any operator, since their results are rewritten in turn.
    UntilStable,
    /// The patterns would match their own results, so they may build only legal operators.
    Once,
  };

  Repeat repeat;
  Patterns patterns;
};

struct Target {
  /// Such as "ONNX opset 17".
  std::string name;
  int64_t version;
  std::vector<Stage> stages;
  /// Returns why a node that is left after all the stages can't be written, or "" if it can.
  std::function<std::string(const ir::Node&)> obstacle = {};
};

}  // namespace graphferry::backends::common
