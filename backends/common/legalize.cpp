#include "backends/common/legalize.h"

#include <set>

namespace graphferry::backends::common {
namespace {

using ir::Node;
using ir::Values;

/// Stops patterns that don't converge. It is far above the longest real chain of rewrites.
constexpr int kMaxWalks = 100;

bool covers(const Pattern& pattern, int64_t version) {
  return pattern.since <= version && version <= pattern.until;
}

class Legalizer {
 public:
  Legalizer(const Target& target, const ir::Folding& folding)
      : target_(target), folding_(folding) {}

  ir::Graph run(const Stage& stage, const ir::Graph& source) {
    ir::Graph graph = walk(stage, source);
    for (int walks = 1; stage.repeat == Stage::Repeat::UntilStable && applied_ != nullptr;
         ++walks) {
      if (walks == kMaxWalks)
        support::internal_error("the pattern '{}' for {} doesn't converge", applied_->name,
                                target_.name);
      graph = walk(stage, graph);
    }
    return graph;
  }

  bool is_needed(const Stage& stage, const ir::Graph& graph) const {
    bool found = false;
    for_each_node(graph.body, [&](const Node& node) {
      for (const Pattern& pattern : stage.patterns) found |= applies(pattern, node.op);
    });
    return found;
  }

  void record_obstacle(const Node& node, const std::string& reason) {
    const std::set<const ir::Origin*>& listed = node.origin ? recorded_ : refused_;
    if (reason.empty() || listed.contains(node.origin.get())) return;
    const ir::Origin origin = node.origin ? *node.origin : ir::Origin();
    support::Strings& locations = obstacles_[{origin.op, reason}];
    locations.push_back(origin.location);
    recorded_.insert(node.origin.get());
  }

  Obstacles obstacles() const {
    return support::map(obstacles_, [](const auto& entry) {
      return Obstacle{entry.first.first, entry.first.second, entry.second};
    });
  }

 private:
  /// The pattern that replaced a node, or else the reason for refusing it.
  struct Outcome {
    const Pattern* applied = nullptr;
    std::string refusal = {};
  };

  ir::Graph walk(const Stage& stage, const ir::Graph& graph) {
    Analyses analyses(graph);
    // The builder may visit a loop's body several times while it infers the state's types, so only
    // a node's last visit counts.
    std::map<const Node*, Outcome> outcomes;
    const auto visit = [&](const Node& node, const Values& inputs,
                           const passes::Inliner& inliner) -> std::optional<Values> {
      outcomes.erase(&node);
      // The conversion has failed at this operator, and later patterns assume that it is legal.
      if (refused_.contains(node.origin.get())) return std::nullopt;
      try {
        for (const Pattern& pattern : stage.patterns) {
          if (!applies(pattern, node.op)) continue;
          Values results = pattern.rewrite({node, inputs, target_.version, analyses, inliner});
          if (results.empty()) continue;
          outcomes[&node].applied = &pattern;
          return results;
        }
      } catch (const support::Error& error) {
        if (error.kind() != support::Error::Kind::Unsupported) throw;
        outcomes[&node].refusal = error.what();
      }
      return std::nullopt;
    };
    ir::Graph result = passes::rewrite(graph, folding_, visit);

    applied_ = nullptr;
    for_each_node(graph.body, [&](const Node& node) {
      const auto found = outcomes.find(&node);
      if (found == outcomes.end()) return;
      if (found->second.applied != nullptr) applied_ = found->second.applied;
      record_obstacle(node, found->second.refusal);
    });
    refused_ = recorded_;
    return result;
  }

  bool applies(const Pattern& pattern, ir::Op op) const {
    return covers(pattern, target_.version) &&
           (pattern.ops.empty() || support::contains(pattern.ops, op));
  }

  const Target& target_;
  const ir::Folding& folding_;
  /// One of the patterns that the last walk applied, or null if it changed nothing.
  const Pattern* applied_ = nullptr;
  /// The locations of the refused source operators, grouped by operator type and reason.
  std::map<std::pair<std::string, std::string>, support::Strings> obstacles_;
  /// The source operators in those lists. Each is listed for its first obstacle only.
  std::set<const ir::Origin*> recorded_;
  /// The source operators that earlier walks refused.
  std::set<const ir::Origin*> refused_;
};

}  // namespace

Legalized legalize(const ir::Graph& graph, const Target& target, const ir::Folding& folding) {
  Legalizer legalizer(target, folding);
  ir::Graph legal = legalizer.run(target.stages.at(0), graph);
  for (const Stage& stage : std::span(target.stages).subspan(1)) {
    if (legalizer.is_needed(stage, legal)) legal = legalizer.run(stage, legal);
  }
  if (target.obstacle) {
    for_each_node(legal.body, [&](const Node& node) {
      legalizer.record_obstacle(node, target.obstacle(node));
    });
  }
  return {std::move(legal), legalizer.obstacles()};
}

}  // namespace graphferry::backends::common
