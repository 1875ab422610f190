// Guards for kernels that fail on an empty tensor. We append a padding row to the operands, and
// slice it off the result afterwards.

#include <cmath>

#include "backends/paddle/rewrite/padding.h"
#include "backends/paddle/rewrite/patterns.h"

namespace graphferry::backends::paddle {
namespace {

/// Corresponding axes of an operator's operands, and the result axis that they map to.
struct AxisGroup {
  struct Member {
    size_t operand;
    int64_t axis;
  };

  std::vector<Member> members;
  /// The result axis. Absent if the operator reduces or indexes these axes.
  std::optional<int64_t> result;
  bool broadcasts = false;
};

using AxisGroups = std::vector<AxisGroup>;

bool is_binary(Op op) {
  return has_trait(op, Trait::Elementwise) && schema_of(op).max_inputs() == 2;
}

bool is_gather(Op op) { return op == Op::Gather || op == Op::GatherElements || op == Op::GatherND; }

/// Returns the groups of two broadcast operands, except for their last `skipped` axes.
AxisGroups broadcast_groups(const Node& node, int64_t skipped) {
  const int64_t rank = std::max(node.inputs[0].rank(), node.inputs[1].rank());
  return map(iota(0, rank - skipped), [&](int64_t axis) {
    AxisGroup group = {{}, axis, true};
    for (size_t operand : {0, 1}) {
      const int64_t own = axis - (rank - node.inputs[operand].rank());
      if (own >= 0 && node.inputs[operand].dim(own) != 1) group.members.push_back({operand, own});
    }
    return group;
  });
}

AxisGroups matmul_groups(const Node& node) {
  const int64_t a = node.inputs[0].rank(), b = node.inputs[1].rank();
  const int64_t last = node.outputs[0].rank() - 1;
  AxisGroups groups = broadcast_groups(node, 2);
  groups.push_back({{{0, a - 1}, {1, std::max<int64_t>(b - 2, 0)}}, std::nullopt});
  if (a > 1) groups.push_back({{{0, a - 2}}, b > 1 ? last - 1 : last});
  if (b > 1) groups.push_back({{{1, b - 1}}, last});
  return groups;
}

AxisGroups reduction_groups(const Match& match) {
  const int64_t rank = match.input(0).rank();
  const Attribute* listed = match.node.attributes.find("axes");
  const Ints reduced = listed == nullptr         ? Ints{match.axis()}
                       : listed->is_empty_list() ? iota(0, rank)
                                                 : normalize_axes(listed->ints(), rank);
  const bool keeps_rank = match.node.outputs[0].rank() == rank;
  AxisGroups groups;
  for (int64_t axis = 0, result = 0; axis < rank; ++axis) {
    if (!contains(reduced, axis)) {
      groups.push_back({{{0, axis}}, keeps_rank ? axis : result++});
    } else if (match.node.op != Op::ReduceMean) {  // Padding would change a mean.
      groups.push_back({{{0, axis}}, std::nullopt});
    }
  }
  return groups;
}

/// Returns the groups of a gather: first those of the indices, then those of the data.
AxisGroups gather_groups(const Match& match) {
  const Op op = match.node.op;
  const int64_t rank = match.input(0).rank();
  const int64_t first = op == Op::GatherND ? 0 : match.axis();
  const int64_t depth = op == Op::GatherND ? match.input(1).dim(-1).value() : 1;
  const int64_t inserted =
      op == Op::GatherElements ? 1 : match.input(1).rank() - (op == Op::GatherND ? 1 : 0);
  AxisGroups groups;
  for (int64_t i = 0; i < inserted; ++i)
    groups.push_back({{{1, op == Op::GatherElements ? first : i}}, first + i});
  for (int64_t axis = 0; axis < rank; ++axis) {
    groups.push_back({{{0, axis}}, std::nullopt});
    if (first <= axis && axis < first + depth) continue;
    groups.back().result = axis < first ? axis : axis - depth + inserted;
    if (op == Op::GatherElements) groups.back().members.push_back({1, axis});
  }
  return groups;
}

AxisGroups concat_groups(const Match& match) {
  return map(iota(0, match.input(0).rank()), [&](int64_t axis) {
    AxisGroup group = {{}, axis};
    for (size_t i = axis == match.axis() ? match.inputs.size() - 1 : 0; i < match.inputs.size();
         ++i)
      group.members.push_back({i, axis});
    return group;
  });
}

/// Returns the axes that must not be empty in Paddle 2, but may be in Paddle 3.
AxisGroups groups_in_paddle_2(const Match& match) {
  using enum Op;
  const Node& node = match.node;
  switch (node.op) {
    case Concat:
      return concat_groups(match);
    case GatherElements:
    case GatherND:
      return gather_groups(match);
    case GridSample:
      return {{{{0, 0}, {1, 0}}, 0}};
    case MatMul:
      return matmul_groups(node);
    case ReduceMean:
    case ReduceProd:
    case ReduceSum:
      return reduction_groups(match);
    case RoiAlign:  // Its result has a row for each box, not for each image.
      return {};
    default:
      if (has_trait(node.op, Trait::ChannelsFirst)) return {{{{0, 0}}, 0}};
      // An elementwise operator fails only if it broadcasts.
      if (!is_binary(node.op) || node.inputs[0].type() == node.inputs[1].type()) return {};
      return scalar_operand(node) ? AxisGroups() : broadcast_groups(node, 0);
  }
}

/// Returns the axes that must not be empty for the operator's kernel.
AxisGroups groups_of(const Match& match) {
  using enum Op;
  const Node& node = match.node;
  switch (node.op) {
    case Gather:  // One constant index is written as a slice.
      return node.inputs[1].rank() == 0 ? AxisGroups() : gather_groups(match);
    case ArgMax:
    case ArgMin:
    case ReduceMax:
    case ReduceMin:
    case TopK:
      return reduction_groups(match);
    default:
      // A padding row lets a layer keep oneDNN's kernel, which fails on an empty tensor.
      return is_paddle_2(match) || has_trait(node.op, Trait::Weighted) ? groups_in_paddle_2(match)
                                                                       : AxisGroups();
  }
}

/// Returns a padding value that changes no real result and can't make the kernel fail.
Term padding_value(const Match& match) {
  const Op op = match.node.op;
  if (op == Op::ReduceProd || is_binary(op)) return 1;
  const bool seeks_largest =
      op == Op::ReduceMax || op == Op::ArgMax || (op == Op::TopK && match["largest"].flag());
  if (!seeks_largest && op != Op::ReduceMin && op != Op::ArgMin && op != Op::TopK) return 0;
  const DType dtype = match.input(0).dtype();
  if (is_float(dtype)) return seeks_largest ? -HUGE_VAL : HUGE_VAL;
  return seeks_largest ? range_of(dtype).lowest : range_of(dtype).highest;
}

/// Moves the padding element of a TopK result to the end. It may tie with real elements, and so
/// come before them.
Values move_padding_last(const Values& ranked, const Match& match) {
  const int64_t axis = match.axis();
  const Value is_padding = equal(ranked[1], dim_size(match.input(0), axis));
  const Value skipped = cumulative_sum(cast(is_padding, DType::Int64), axis);
  const Value order =
      minimum(positions_along(skipped, axis) + skipped, dim_size(skipped, axis) - 1);
  return map(ranked, [&](Value all) { return gather_elements(all, order, axis); });
}

/// Decides which axes of a node's operands get a padding row, and builds the padded node.
class Guard {
 public:
  explicit Guard(const Match& match)
      : match_(match),
        operands_(match.inputs),
        input_padding_(map(match.inputs, [](Value x) { return Ints(x ? x.rank() : 0, 0); })),
        output_padding_(match.node.outputs[0].rank(), 0) {}

  void add(const AxisGroup& group) {
    if (!may_be_empty(group)) return;
    is_needed_ = true;
    const auto differs = [&](const AxisGroup::Member& member) {
      return dim_of(member) != dim_of(group.members[0]);
    };
    if (group.broadcasts && std::ranges::any_of(group.members, differs)) return add_unequal(group);
    for (const auto& [operand, axis] : group.members) input_padding_[operand][axis] = 1;
    if (group.result) output_padding_[*group.result] = 1;
    if (!group.result && match_.node.op == Op::TopK) output_padding_[match_.axis()] = 1;
  }

  Values build() {
    if (!is_needed_) return {};
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i])
        operands_[i] = append_padding(operands_[i], input_padding_[i], padding_value(match_));
    }
    const bool sorts_padding = match_.node.op == Op::TopK && output_padding_[match_.axis()] > 0;
    if (sorts_padding) operands_[1] = operands_[1] + 1;
    Values results = match_.rebuilt(operands_);
    if (sorts_padding) results = move_padding_last(results, match_);
    for (const auto& [axis, has_elements] : crops_)
      results[0] = slice(results[0], axis, 0, dim_size(results[0], axis) * has_elements);
    return map(results, [&](Value y) { return remove_padding(y, output_padding_); });
  }

 private:
  const Dim& dim_of(const AxisGroup::Member& member) const {
    return match_.node.inputs[member.operand].dim(member.axis);
  }

  bool may_be_empty(const AxisGroup& group) const {
    if (group.result) return contains(empty_axes(match_, match_.node.outputs[0]), *group.result);
    // A padding index needs an element of the data to point at.
    const bool has_padded_indices = is_gather(match_.node.op) && !all_equal(input_padding_[1], 0);
    return std::ranges::any_of(group.members, [&](const AxisGroup::Member& member) {
      return (has_padded_indices && !dim_of(member).is_constant()) ||
             contains(empty_axes(match_, match_.node.inputs[member.operand]), member.axis);
    });
  }

  /// Pads the axes only if they are empty, because either may have size 1 and broadcast.
  void add_unequal(const AxisGroup& group) {
    Value shortest;
    for (const auto& [operand, axis] : group.members) {
      const Value size = dim_size(match_.input(operand), axis);
      shortest = minimum(size, shortest ? Term(shortest) : Term(1));
      operands_[operand] = pad_if_empty(operands_[operand], {axis}, 1);
    }
    crops_.emplace_back(group.result.value(), shortest);
  }

  const Match& match_;
  Values operands_;
  /// These are 1 for each axis of an operand, or of the result, that has a padding row.
  std::vector<Ints> input_padding_;
  Ints output_padding_;
  /// Result axes to crop, each with a scalar that is 0 if the axis must be empty, and 1 otherwise.
  std::vector<std::pair<int64_t, Value>> crops_;
  bool is_needed_ = false;
};

}  // namespace

Values guard_against_empty(const Match& match) {
  const Node& node = match.node;
  // Any other tensor that is always empty has already been replaced by a constant.
  for (Value input : node.inputs) {
    if (!input || input.constant() || !input.type().has_rank() || !contains(input.shape(), 0))
      continue;
    const bool fails =
        is_paddle_2(match) ? node.op != Op::Shape && node.regions.empty() : node.op == Op::Reshape;
    if (input.producer() == Op::If || (!input.producer() && fails))
      refuse("Paddle can't run {} on a tensor that is always empty", name_of(node.op));
  }
  const auto is_ranked = [](Value value) {
    return !value || (value.type().has_rank() && !value.type().is_sequence());
  };
  if (!node.regions.empty() ||
      !std::ranges::all_of(concatenated(node.inputs, node.outputs), is_ranked))
    return {};
  if (is_paddle_2(match) && node.op == Op::Reshape) return guard_reshape(match);
  if (is_paddle_2(match) && node.op == Op::Expand && !is_scalar_expand(node))
    return guard_expand(match);
  const AxisGroups groups = groups_of(match);
  if (groups.empty()) return {};
  Guard guard(match);
  for (const AxisGroup& group : groups) guard.add(group);
  return guard.build();
}

}  // namespace graphferry::backends::paddle
