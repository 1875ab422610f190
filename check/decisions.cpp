#include "check/decisions.h"

#include <set>

namespace graphferry::checker {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

bool holds_within(const Node& node, const std::function<bool(const Node&)>& test) {
  bool found = test(node);
  for (const ir::Region& region : node.regions)
    for_each_node(region, [&](const Node& inner) { found |= test(inner); });
  return found;
}

bool is_float_tensor(Value x) { return x && !x.type().is_sequence() && is_float(x.dtype()); }

bool is_decision(const Node& node) {
  if (node.op == Op::Shape || !node.regions.empty() ||
      std::ranges::none_of(node.inputs, is_float_tensor))
    return false;
  return support::contains(std::array{Op::Ceil, Op::Floor, Op::Round, Op::Sign}, node.op) ||
         std::ranges::any_of(node.outputs, [](Value y) { return !is_float(y.dtype()); });
}

bool is_layer(const Node& node) { return has_trait(node.op, ir::Trait::Weighted); }

/// Returns a test for the decisions that read the results of layers. Others, such as the masks of a
/// transformer, see no rounding errors.
std::function<bool(const Node&)> decides_on_layers(const ir::Graph& graph) {
  std::vector<bool> is_inexact = downstream_of(graph, is_layer);
  for (const Node& outer : graph.body.nodes) {
    for (const ir::Region& region : outer.regions) {
      for_each_node(region, [&](const Node& inner) {
        for (Value output : inner.outputs)
          is_inexact[output.id()] = is_inexact[outer.outputs.at(0).id()];
      });
    }
  }
  return [is_inexact](const Node& node) {
    return is_decision(node) && std::ranges::any_of(node.inputs, [&](Value x) {
             return is_float_tensor(x) && is_inexact[x.id()];
           });
  };
}

}  // namespace

bool is_selection(const Node& node) {
  return support::contains(std::array{Op::MulticlassNms, Op::NonMaxSuppression, Op::TopK}, node.op);
}

std::vector<bool> downstream_of(const ir::Graph& graph,
                                const std::function<bool(const Node&)>& test) {
  std::vector<bool> depends(graph.value_count());
  for (const Node& node : graph.body.nodes) {
    bool any = holds_within(node, test);
    if (node.op != Op::Shape || !node.inputs[0].type().has_rank() ||
        std::ranges::any_of(node.inputs[0].shape(), &ir::Dim::involves_unknown))
      for_each_use(node, [&](Value operand) { any |= depends[operand.id()]; });
    for (Value output : node.outputs) depends[output.id()] = any;
  }
  return depends;
}

std::vector<bool> downstream_of_decisions(const ir::Graph& graph) {
  return downstream_of(graph, decides_on_layers(graph));
}

ir::Values continuous_results(const ir::Graph& graph) {
  const std::function<bool(const Node&)> decides = decides_on_layers(graph);
  const std::vector<bool> is_decided = downstream_of(graph, decides);
  std::set<size_t> candidates;
  for (const Node& node : graph.body.nodes) {
    if (holds_within(node, decides))
      for_each_use(node, [&](Value operand) { candidates.insert(operand.id()); });
  }
  for (Value result : graph.body.results) candidates.insert(result.id());
  ir::Values found;
  for (const Node& node : graph.body.nodes) {
    for (Value y : node.outputs) {
      if (candidates.contains(y.id()) && is_float_tensor(y) && !is_decided[y.id()])
        found.push_back(y);
    }
  }
  return found;
}

double least_scale_of(const ir::Graph& graph, Value value) {
  constexpr double kSmallProbability = 0.1;
  for (auto node = graph.body.nodes.rbegin(); node != graph.body.nodes.rend(); ++node) {
    if (!support::contains(node->outputs, value)) continue;
    if (node->op == Op::Sigmoid || node->op == Op::Softmax) return kSmallProbability;
    if (node->op != Op::Cast && !has_trait(node->op, ir::Trait::MovesData)) break;
    value = node->inputs[0];
  }
  return 0;
}

}  // namespace graphferry::checker
