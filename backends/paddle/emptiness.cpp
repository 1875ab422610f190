#include "backends/paddle/emptiness.h"

#include "ir/build/math.h"
#include "ir/schema.h"

namespace graphferry::backends::paddle {

using ir::Node;
using ir::Op;
using ir::Value;

namespace {

/// Guards use Paddle's `pad` and `slice`, which support at most this rank.
constexpr int64_t kMaxGuardedRank = 6;

bool is_layer(const Node& node) {
  using enum ir::Trait;
  if (node.op == Op::MatMul) return node.inputs[0].constant() || node.inputs[1].constant();
  return has_trait(node.op, Weighted) || has_trait(node.op, ChannelsFirst) ||
         has_trait(node.op, Resamples) || node.op == Op::LayerNormalization ||
         node.op == Op::MulticlassNms;
}

bool is_ranked_tensor(Value value) {
  return value && !value.type().is_sequence() && value.type().has_rank();
}

}  // namespace

Emptiness::Emptiness(const ir::Graph& graph)
    : values_(graph.value_count()), inputs_may_be_empty_(!mark_layer_inputs(graph.body)) {
  for (Value input : graph.inputs()) {
    if (inputs_may_be_empty_ && is_ranked_tensor(input) && !static_shape(input.shape()))
      mark(input);
  }
  visit(graph.body);
}

bool Emptiness::mark_layer_inputs(const ir::Region& region) {
  const auto feeds = [&](Value value) { return values_[value.id()].feeds_layer; };
  bool has_layer = false;
  for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
    bool holds_layer = is_layer(*node);
    for (const ir::Region& inner : node->regions) holds_layer |= mark_layer_inputs(inner);
    has_layer |= holds_layer;
    if (holds_layer || std::ranges::any_of(node->outputs, feeds))
      for_each_use(*node, [&](Value used) { values_[used.id()].feeds_layer = true; });
  }
  return has_layer;
}

bool Emptiness::can_be_zero(const ir::Dim& dim) const {
  if (dim.is_constant()) return false;
  return inputs_may_be_empty_ ? !(dim - 1).is_provably_nonnegative() : dim.lower_bound() < 1;
}

bool Emptiness::is_source(const Node& node) const {
  using enum Op;
  if (has_trait(node.op, ir::Trait::Filters)) return true;
  if (node.op == Range && !node.inputs[2].constant()) return true;
  const auto may_be_empty = [&](Value output) {
    return !values_[output.id()].feeds_layer && is_ranked_tensor(output) &&
           std::ranges::any_of(output.shape(),
                               [&](const ir::Dim& dim) { return dim == 0 || can_be_zero(dim); });
  };
  const bool scales_down = node.op == Resize && node.inputs[1] && node.inputs[1].constant() &&
                           std::ranges::min(node.inputs[1].constant().to_floats()) < 1;
  return (scales_down ||
          support::contains(std::array{Expand, Pad, Range, Slice, Split, Tile}, node.op)) &&
         std::ranges::any_of(node.outputs, may_be_empty);
}

bool Emptiness::is_affected(Value value) const {
  if (!value) return false;
  return value.constant() ? value.constant().size() == 0 && value.rank() > 1
                          : values_[value.id()].is_affected;
}

bool Emptiness::mark(Value value, const ir::Values& sources) {
  Entry& entry = values_[value.id()];
  const bool is_newly_marked = !std::exchange(entry.is_affected, true);
  if (!is_ranked_tensor(value) || value.rank() > kMaxGuardedRank) return is_newly_marked;
  entry.axes.clear();
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    const auto has_nonzero_dim = [&](Value source) {
      if (!is_ranked_tensor(source)) return false;
      const auto found = std::ranges::find(source.shape(), value.dim(axis));
      return found != source.shape().end() &&
             !support::contains(axes(source), found - source.shape().begin());
    };
    const ir::Dim& dim = value.dim(axis);
    if (dim == 0 || (can_be_zero(dim) && std::ranges::none_of(sources, has_nonzero_dim)))
      entry.axes.push_back(axis);
  }
  return is_newly_marked;
}

bool Emptiness::follow_padding(const Node& node) {
  std::vector<ir::Dim> dims;
  for (Value input : node.inputs) {
    if (input) dims = support::concatenated(dims, values_[input.id()].padded_dims);
  }
  if (node.op == Op::Pad) {
    for (int64_t axis : axes(node.inputs[0])) dims.push_back(node.outputs[0].dim(axis));
  }
  bool removes_padding = false;
  for (Value output : node.outputs) {
    if (!is_ranked_tensor(output)) continue;
    std::vector<ir::Dim>& padded = values_[output.id()].padded_dims;
    for (const ir::Dim& dim : dims) {
      if (!support::contains(output.shape(), dim))
        removes_padding |= node.op == Op::Slice;
      else if (!support::contains(padded, dim))
        padded.push_back(dim);
    }
  }
  return removes_padding;
}

void Emptiness::visit(const ir::Region& region) {
  const auto follows = [&](Value value) { return is_affected(value); };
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
    const bool starts_effect = follow_padding(node) || is_source(node);
    if (node.op == Op::If || (!starts_effect && std::ranges::none_of(node.inputs, follows)))
      continue;
    for (Value output : node.outputs) {
      mark(output, node.inputs);
      // The effect ends at floats of a safe shape, such as a tensor that some rows are scattered
      // to.
      Entry& entry = values_[output.id()];
      if (entry.axes.empty() && is_ranked_tensor(output) && output.rank() <= kMaxGuardedRank &&
          is_float(output.dtype()) && output.rank() > 1)
        entry.is_affected = false;
    }
  }
}

void Emptiness::visit_loop(const Node& loop) {
  const ir::Region& body = loop.regions[0];
  const size_t carried = loop.inputs.size() - 2;
  for (bool changed = true; std::exchange(changed, false);) {
    visit(body);
    for (size_t i = 0; i < carried; ++i) {
      const Value first = loop.inputs[2 + i];
      const bool starts_empty = first.constant() && first.constant().size() == 0;
      if (!starts_empty && !is_affected(first) && !is_affected(body.results[1 + i])) continue;
      mark(loop.outputs[i]);
      changed |= mark(body.arguments[1 + i]);
    }
  }
  // In Paddle 3, layers may let an empty input through. The loop would then return its first
  // value, whose shape is wrong if the loop changes it.
  for (size_t i = 0; i < carried; ++i) {
    const Value first = loop.inputs[2 + i], argument = body.arguments[1 + i];
    if (!is_ranked_tensor(first) || !is_ranked_tensor(argument) ||
        argument.rank() > kMaxGuardedRank || argument.shape() == first.shape() ||
        static_shape(first.shape()))
      continue;
    support::Ints& axes = values_[argument.id()].axes = support::iota(0, argument.rank());
    std::erase_if(axes, [&](int64_t axis) {
      return argument.dim(axis).is_constant() && argument.dim(axis) != 0;
    });
  }
  // A loop that tests the data before its first iteration has a data-dependent shape too.
  const bool may_skip = is_affected(loop.inputs[0]) || number_in(loop.inputs[0]).value_or(1) < 1 ||
                        !loop.inputs[1].constant();
  const bool counts_by_data = loop.inputs[0] && !contents_of(loop.inputs[0].facts()).value()[0];
  for (size_t i = carried; i < loop.outputs.size(); ++i) {
    const bool may_count_zero = counts_by_data && !values_[loop.outputs[i].id()].feeds_layer;
    if (may_skip || may_count_zero || is_affected(body.results[1 + i])) mark(loop.outputs[i]);
  }
}

}  // namespace graphferry::backends::paddle
