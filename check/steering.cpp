#include "check/steering.h"

#include <cmath>
#include <set>

#include "ir/analysis/use_def.h"
#include "ir/build/math.h"

namespace graphferry::checker {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;
using Kind = Steering::Kind;

/// Larger inputs would make the check slow.
constexpr double kMaxSize = 4096;

/// Visits the values that `start` is computed from, as far as `follows` allows.
void walk_back(const ir::UseDef& index, Value start,
               const std::function<bool(Value, const Node*)>& follows) {
  std::set<size_t> seen;
  for (ir::Values pending = {start}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (!value || !seen.insert(value.id()).second) continue;
    const Node* node = index.producer(value);
    if (follows(value, node) && node != nullptr)
      pending = support::concatenated(pending, node->inputs);
  }
}

/// Whether the node's result says nothing about the values of the model's inputs.
bool hides_values(const Node* node) {
  return node != nullptr && (node->op == Op::Shape || has_trait(node->op, ir::Trait::Weighted));
}

class Collector {
 public:
  explicit Collector(const ir::Graph& graph) : graph_(graph), index_(graph) {}

  void add_condition(Value condition) {
    constexpr std::array kComparisons = {Op::Equal, Op::Greater, Op::GreaterOrEqual, Op::Less,
                                         Op::LessOrEqual};
    walk_back(index_, condition, [&](Value value, const Node* node) {
      if (node == nullptr && !value.constant()) add_sides(value, 0, true);
      if (node == nullptr || !support::contains(kComparisons, node->op)) return !hides_values(node);
      for (size_t side : {0, 1}) {
        if (const std::optional<double> bound = number_in(node->inputs[side]))
          add_sides(node->inputs[1 - side], *bound, node->op == Op::Equal);
      }
      for (Value side : node->inputs) add_counts(side);
      return false;
    });
  }

  std::vector<Steering> found;

 private:
  void add_sides(Value compared, double bound, bool is_equality) {
    if (!std::isfinite(bound)) return;
    const std::optional<ir::Contents>& contents = compared.facts().contents;
    if (contents && contents->size() == 1 && contents->front()) {
      const std::optional<std::string> symbol = contents->front().value().name();
      for (double size : {bound, bound + 1, bound - 1}) {
        if (symbol && size >= 1 && size <= kMaxSize) add({Kind::Size, size, 0, *symbol});
      }
      return;
    }
    walk_back(index_, compared, [&](Value value, const Node* node) {
      const auto input = std::ranges::find(graph_.inputs(), value);
      if (input == graph_.inputs().end()) return !hides_values(node);
      const auto position = static_cast<size_t>(input - graph_.inputs().begin());
      if (is_equality) add({Kind::Exactly, bound, position});
      add({Kind::Above, bound, position});
      if (!is_equality) add({Kind::Below, bound, position});
      return false;
    });
  }

  /// Lets a loop run a few times, if an integer input such as a number of new tokens limits it.
  void add_counts(Value compared) {
    constexpr double kIterations = 4;
    walk_back(index_, compared, [&](Value value, const Node* node) {
      const auto input = std::ranges::find(graph_.inputs(), value);
      if (input != graph_.inputs().end() && is_integer(value.dtype()) &&
          element_count(value.shape()) == 1)
        add({Kind::Exactly, kIterations, static_cast<size_t>(input - graph_.inputs().begin())});
      return !hides_values(node);
    });
  }

  void add(const Steering& steering) {
    if (!support::contains(found, steering)) found.push_back(steering);
  }

  const ir::Graph& graph_;
  ir::UseDef index_;
};

}  // namespace

std::vector<Steering> steerings_for(const ir::Graph& graph) {
  Collector collector(graph);
  for_each_node(graph.body, [&](const Node& node) {
    if (node.op == Op::If) collector.add_condition(node.inputs[0]);
    if (node.op == Op::Loop) collector.add_condition(node.inputs[1]);
  });
  return collector.found;
}

}  // namespace graphferry::checker
