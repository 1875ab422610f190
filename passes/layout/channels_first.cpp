#include "passes/layout/channels_first.h"

#include <numeric>

#include "ir/build/layout.h"
#include "passes/layout/transposes.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

bool is_image(Value x) { return x && !x.constant() && x.type().has_rank() && x.rank() >= 3; }

bool takes_channels_first(Op op) { return has_trait(op, Trait::ChannelsFirst); }

/// Partitions the values of a graph into sets that share a layout (union-find).
class Layouts {
 public:
  explicit Layouts(const Graph& graph)
      : parents_(graph.value_count()),
        is_first_(graph.value_count()),
        is_last_(graph.value_count()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    const std::vector<Node>& nodes = graph.body.nodes;
    for (const Node& node : nodes) {
      if (!takes_channels_first(node.op) && !keeps_axes(node.op)) continue;
      for (Value input : takes_channels_first(node.op) ? sublist(node.inputs, 0, 1) : node.inputs) {
        for (Value output : node.outputs) {
          if (is_image(input) && is_image(output) && input.rank() == output.rank())
            parents_[find_root(input)] = find_root(output);
        }
      }
    }
    for (const Node& node : nodes) {
      if (takes_channels_first(node.op)) is_first_[find_root(node.inputs[0])] = true;
    }
    for (const Node& node : nodes) {
      if (node.op != Op::Transpose || !is_image(node.inputs[0])) continue;
      const size_t from = find_root(node.inputs[0]), to = find_root(node.outputs[0]);
      const Ints order = node.attributes["perm"].ints();
      const Ints to_last = concatenated(concatenated({0}, iota(2, std::ssize(order))), {1});
      if (is_first_[from] && order == to_last) is_last_[to] = true;
      if (is_first_[to] && order == inverse_permutation(to_last)) is_last_[from] = true;
    }
  }

  bool is_channels_last(Value x) {
    return is_image(x) && is_last_[find_root(x)] && !is_first_[find_root(x)];
  }

 private:
  size_t find_root(Value x) {
    size_t id = x.id();
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  std::vector<size_t> parents_;
  std::vector<bool> is_first_;
  std::vector<bool> is_last_;
};

}  // namespace

ChannelsFirst to_channels_first(const Graph& graph, const Folding& folding) {
  Layouts layouts(graph);
  ChannelsFirst result;
  {
    Builder builder(result.graph, folding);
    const Values inputs = map(graph.inputs(), [&](Value input) {
      if (!layouts.is_channels_last(input)) return builder.input(input.name(), input.type());
      result.ports.push_back(input.name());
      Shape shape = input.shape();
      std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
      return move_axis(builder.input(input.name(), {input.dtype(), shape}), 1, -1);
    });
    const Values results = copy_into(builder, graph, inputs);
    for (size_t i = 0; i < results.size(); ++i) {
      const bool moves = layouts.is_channels_last(graph.body.results[i]);
      Output& output = result.graph.outputs.emplace_back(graph.outputs[i]);
      if (moves) result.ports.push_back(output.name);
      if (Strings& names = output.dim_names; moves && !names.empty())
        std::rotate(names.begin() + 1, names.end() - 1, names.end());
      result.graph.body.results.push_back(moves ? move_axis(results[i], -1, 1) : results[i]);
    }
  }
  result.graph.metadata = graph.metadata;
  result.graph = cancel_transposes(result.graph, folding);
  return result;
}

}  // namespace graphferry::passes
