#include "backends/paddle/emptiness.h"

namespace graphferry::backends::paddle {

using ir::Node;
using ir::Op;
using ir::Value;

bool expands_one_number(const Node& node) {
  if (node.op != Op::Expand) return false;
  const Value x = node.inputs[0];
  return x.rank() == 0 || (x.constant() && x.constant().size() == 1);
}

Emptiness::Emptiness(const ir::Graph& graph) : values_(graph.value_count()) { visit(graph.body); }

bool Emptiness::follows_search(Value value) const {
  if (!value) return false;
  return value.constant() ? value.constant().size() == 0 && value.rank() > 1
                          : values_[value.id()].follows_search;
}

bool Emptiness::mark(Value value, const ir::Values& sources) {
  Entry& entry = values_[value.id()];
  const bool is_news = !std::exchange(entry.follows_search, true);
  if (value.type().is_sequence() || !value.type().has_rank()) return is_news;
  entry.axes.clear();
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    const auto has_it_safely = [&](Value source) {
      if (!source || source.type().is_sequence() || !source.type().has_rank()) return false;
      const auto found = std::ranges::find(source.shape(), value.dim(axis));
      return found != source.shape().end() &&
             !ir::contains(axes(source), found - source.shape().begin());
    };
    // An extent that can be printed is an expression in those of the inputs.
    if (value.dim(axis).to_string() == "?" && std::ranges::none_of(sources, has_it_safely))
      entry.axes.push_back(axis);
  }
  return is_news;
}

void Emptiness::visit(const ir::Region& region) {
  const auto follows = [&](Value value) { return follows_search(value); };
  const auto is_empty = [](Value value) {
    return value.constant() && value.constant().size() == 0;
  };
  for (const Node& node : region.nodes) {
    if (node.op == Op::Loop) {
      visit_loop(node);
      continue;
    }
    for (const ir::Region& branch : node.regions) {
      visit(branch);
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (follows(branch.results[i]) || is_empty(branch.results[i])) mark(node.outputs[i]);
      }
    }
    const bool searches = node.op == Op::NonZero || node.op == Op::NonMaxSuppression ||
                          node.op == Op::MulticlassNms ||
                          (node.op == Op::Range && !node.inputs[2].constant());
    if (node.op == Op::If || (!searches && std::ranges::none_of(node.inputs, follows))) continue;
    for (Value output : node.outputs) mark(output, node.inputs);
  }
}

void Emptiness::visit_loop(const Node& loop) {
  const ir::Region& body = loop.regions[0];
  const size_t carried = loop.inputs.size() - 2;
  for (bool grew = true; std::exchange(grew, false);) {
    visit(body);
    for (size_t i = 0; i < carried; ++i) {
      const Value first = loop.inputs[2 + i];
      const bool starts_empty = first.constant() && first.constant().size() == 0;
      if (!starts_empty && !follows_search(first) && !follows_search(body.results[1 + i])) continue;
      mark(loop.outputs[i]);
      grew |= mark(body.arguments[1 + i]);
    }
  }
  // A loop that tests the data before its first trip is a search too.
  const bool may_skip = follows_search(loop.inputs[0]) || !loop.inputs[1].constant();
  for (size_t i = carried; i < loop.outputs.size(); ++i) {
    if (may_skip || follows_search(body.results[1 + i])) mark(loop.outputs[i]);
  }
}

}  // namespace graphferry::backends::paddle
