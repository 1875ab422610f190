#include "ir/dead_code.h"

namespace graphferry::ir {
namespace {

class Liveness {
 public:
  explicit Liveness(const Graph& graph) : live_(graph.value_count()) {
    for (Value result : graph.body.results) mark(result);
    mark_region(graph.body);
  }

  void sweep(Region& region) const {
    std::erase_if(region.nodes, [&](const Node& node) { return !is_needed(node); });
    for (Node& node : region.nodes) {
      if (node.regions.empty()) continue;
      for (int64_t i = std::ssize(node.outputs) - 1; i >= 0; --i) {
        if (!live_[node.outputs[i].id()]) drop_output(node, i);
      }
      for (Region& inner : node.regions) sweep(inner);
    }
  }

 private:
  void mark(Value value) {
    if (value) live_[value.id()] = true;
  }

  bool is_needed(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](Value output) { return live_[output.id()]; });
  }

  void mark_region(const Region& region) {
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      if (!is_needed(*node)) continue;
      if (node->op == Op::Loop) {
        mark_loop(*node);
        continue;
      }
      for (Value input : node->inputs) mark(input);
      for (const Region& branch : node->regions) {
        mark_results(*node, branch, 0);
        mark_region(branch);
      }
    }
  }

  void mark_results(const Node& node, const Region& region, size_t first) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (live_[node.outputs[i].id()]) mark(region.results[first + i]);
    }
  }

  /// Marks a loop's live state: what is used after the loop, or by a live node within it.
  void mark_loop(const Node& loop) {
    const Region& body = loop.regions[0];
    for (Value control : {loop.inputs[0], loop.inputs[1], body.results[0]}) mark(control);
    for (bool changed = true; std::exchange(changed, false);) {
      mark_results(loop, body, 1);
      mark_region(body);
      for (size_t i = 0; i + 2 < loop.inputs.size(); ++i) {
        const size_t output = loop.outputs[i].id();
        if (live_[body.arguments[1 + i].id()] && !live_[output]) live_[output] = changed = true;
        if (live_[output]) mark(loop.inputs[2 + i]);
      }
    }
  }

  static void drop_output(Node& node, int64_t index) {
    const auto erase = [&](Values& values, int64_t first) {
      if (first + index < std::ssize(values)) values.erase(values.begin() + first + index);
    };
    erase(node.outputs, 0);
    for (Region& region : node.regions) erase(region.results, node.op == Op::Loop ? 1 : 0);
    if (node.op == Op::Loop) {
      erase(node.inputs, 2);
      erase(node.regions[0].arguments, 1);
    }
  }

  std::vector<bool> live_;
};

}  // namespace

void remove_dead_code(Graph& graph) { Liveness(graph).sweep(graph.body); }

}  // namespace graphferry::ir
