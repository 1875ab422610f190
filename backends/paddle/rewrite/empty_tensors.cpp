// A kernel that fails on an empty tensor gets one with a spare slice, which is cut off its result.

#include <cmath>

#include "backends/paddle/rewrite/padding.h"
#include "backends/paddle/rewrite/rules.h"

namespace graphferry::backends::paddle {
namespace {

/// Axes of an operator's operands that run in step, and the axis of the result that they become.
struct AxisGroup {
  struct Member {
    size_t operand;
    int64_t axis;
  };

  std::vector<Member> members;
  /// Absent if the operator reduces or indexes them.
  std::optional<int64_t> result;
  bool broadcasts = false;
};

using AxisGroups = std::vector<AxisGroup>;

bool is_binary(Op op) {
  using enum Op;
  return contains(
      std::array{Add, And, BitwiseAnd, BitwiseOr, BitwiseXor, Div, Equal, Greater, GreaterOrEqual,
                 Less, LessOrEqual, Max, Min, Mod, Mul, Or, Pow, Sub, Xor},
      op);
}

bool is_gather(Op op) { return op == Op::Gather || op == Op::GatherElements || op == Op::GatherND; }

/// For the axes of both operands but the last `skipped` ones.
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

AxisGroups reduction_groups(const Use& use) {
  const int64_t rank = use.input(0).rank();
  const Attribute* listed = use.node.attributes.find("axes");
  const Ints reduced = listed == nullptr         ? Ints{use.axis()}
                       : listed->is_empty_list() ? iota(0, rank)
                                                 : normalize_axes(listed->ints(), rank);
  const bool keeps_rank = use.node.outputs[0].rank() == rank;
  AxisGroups groups;
  for (int64_t axis = 0, result = 0; axis < rank; ++axis) {
    if (!contains(reduced, axis)) {
      groups.push_back({{{0, axis}}, keeps_rank ? axis : result++});
    } else if (use.node.op != Op::ReduceMean) {  // A spare element would change a mean.
      groups.push_back({{{0, axis}}, std::nullopt});
    }
  }
  return groups;
}

/// The groups of the indices come first, and then those of the data.
AxisGroups gather_groups(const Use& use) {
  const Op op = use.node.op;
  const int64_t rank = use.input(0).rank();
  const int64_t first = op == Op::GatherND ? 0 : use.axis();
  const int64_t depth = op == Op::GatherND ? use.input(1).dim(-1).value() : 1;
  const int64_t inserted = op == Op::GatherND ? use.input(1).rank() - 1 : 1;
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

AxisGroups concat_groups(const Use& use) {
  return map(iota(0, use.input(0).rank()), [&](int64_t axis) {
    AxisGroup group = {{}, axis};
    for (size_t i = axis == use.axis() ? use.inputs.size() - 1 : 0; i < use.inputs.size(); ++i)
      group.members.push_back({i, axis});
    return group;
  });
}

/// The axes on which only Paddle 2's kernel can't take a 0.
AxisGroups groups_in_paddle_2(const Use& use) {
  using enum Op;
  const Node& node = use.node;
  switch (node.op) {
    case Concat:
      return concat_groups(use);
    case GatherElements:
    case GatherND:
      return gather_groups(use);
    case GridSample:
      return {{{{0, 0}, {1, 0}}, 0}};
    case MatMul:
      return matmul_groups(node);
    case ReduceMean:
    case ReduceProd:
    case ReduceSum:
      return reduction_groups(use);
    case AdaptivePool:
    case AveragePool:
    case BatchNormalization:
    case Conv:
    case ConvTranspose:
    case InstanceNormalization:
    case Interpolate:
    case LRN:
    case MaxPool:
      return {{{{0, 0}}, 0}};
    default:  // Of an elementwise operator, only broadcasting fails.
      if (!is_binary(node.op) || node.inputs[0].type() == node.inputs[1].type()) return {};
      return scalar_operand(node) ? AxisGroups() : broadcast_groups(node, 0);
  }
}

/// The axes on which the operator's kernel can't take a 0.
AxisGroups groups_of(const Use& use) {
  using enum Op;
  const Node& node = use.node;
  switch (node.op) {
    case Gather:  // One constant index is written as a slice.
      return node.inputs[1].rank() == 0 ? AxisGroups() : gather_groups(use);
    case ArgMax:
    case ArgMin:
    case ReduceMax:
    case ReduceMin:
    case TopK:
      return reduction_groups(use);
    default:
      return use.format == Format::Protobuf ? groups_in_paddle_2(use) : AxisGroups();
  }
}

/// What a spare slice holds, so that it changes no real element and can't make the kernel fail.
Term filler(const Use& use) {
  const Op op = use.node.op;
  if (op == Op::ReduceProd || is_binary(op)) return 1;
  const bool seeks_largest =
      op == Op::ReduceMax || op == Op::ArgMax || (op == Op::TopK && use["largest"].flag());
  if (!seeks_largest && op != Op::ReduceMin && op != Op::ArgMin && op != Op::TopK) return 0;
  const DType dtype = use.input(0).dtype();
  if (is_float(dtype)) return seeks_largest ? -HUGE_VAL : HUGE_VAL;
  const bool is_signed = holds(dtype, DType::Int8);
  const int64_t highest = INT64_MAX >> (64 - 8 * size_of(dtype) - (is_signed ? 0 : 1));
  return !seeks_largest ? highest : is_signed ? -highest - 1 : 0;
}

/// The spare element of a TopK may tie with real ones, and come before them. This moves it behind.
Values spare_last(const Values& ranked, const Use& use) {
  const int64_t axis = use.axis();
  const Value is_spare = equal(ranked[1], dim_size(use.input(0), axis));
  const Value skipped = cumulative_sum(cast(is_spare, DType::Int64), axis);
  const Value order =
      minimum(positions_along(skipped, axis) + skipped, dim_size(skipped, axis) - 1);
  return map(ranked, [&](Value all) { return gather_elements(all, order, axis); });
}

/// Where the operands of one node get a spare slice, and where its results lose one.
class Guard {
 public:
  explicit Guard(const Use& use)
      : use_(use),
        operands_(use.inputs),
        spare_(map(use.inputs, [](Value x) { return Ints(x ? x.rank() : 0, 0); })),
        excess_(use.node.outputs[0].rank(), 0) {}

  void add(const AxisGroup& group) {
    if (!is_at_risk(group)) return;
    is_needed_ = true;
    const auto differs = [&](const AxisGroup::Member& member) {
      return dim_of(member) != dim_of(group.members[0]);
    };
    if (group.broadcasts && std::ranges::any_of(group.members, differs)) return add_unequal(group);
    for (const auto& [operand, axis] : group.members) spare_[operand][axis] = 1;
    if (group.result) excess_[*group.result] = 1;
    if (!group.result && use_.node.op == Op::TopK) excess_[use_.axis()] = 1;
  }

  Values build() {
    if (!is_needed_) return {};
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i]) operands_[i] = lengthen(operands_[i], spare_[i], filler(use_));
    }
    const bool ranks_spare = use_.node.op == Op::TopK && excess_[use_.axis()] > 0;
    if (ranks_spare) operands_[1] = operands_[1] + 1;
    Values results = use_.again(operands_);
    if (ranks_spare) results = spare_last(results, use_);
    for (const auto& [axis, has_elements] : cuts_)
      results[0] = slice(results[0], axis, 0, dim_size(results[0], axis) * has_elements);
    return map(results, [&](Value y) { return shorten(y, excess_); });
  }

 private:
  const Dim& dim_of(const AxisGroup::Member& member) const {
    return use_.node.inputs[member.operand].dim(member.axis);
  }

  bool is_at_risk(const AxisGroup& group) const {
    if (group.result) return contains(use_.emptiness.axes(use_.node.outputs[0]), *group.result);
    // A spare index needs something to point at.
    const bool is_pointed_at = is_gather(use_.node.op) && !all_equal(spare_[1], 0);
    return std::ranges::any_of(group.members, [&](const AxisGroup::Member& member) {
      return (is_pointed_at && !dim_of(member).is_constant()) ||
             contains(use_.emptiness.axes(use_.node.inputs[member.operand]), member.axis);
    });
  }

  /// Either axis may be 1 and broadcast, which a spare slice would spoil.
  void add_unequal(const AxisGroup& group) {
    Value shortest;
    for (const auto& [operand, axis] : group.members) {
      const Value size = dim_size(use_.input(operand), axis);
      shortest = minimum(size, shortest ? Term(shortest) : Term(1));
      operands_[operand] = never_empty(operands_[operand], {axis}, 1);
    }
    cuts_.emplace_back(group.result.value(), shortest);
  }

  const Use& use_;
  Values operands_;
  /// For each axis of each operand, and for each of the result: 1 if it has a spare slice.
  std::vector<Ints> spare_;
  Ints excess_;
  /// Axes of the result, each with a scalar that is 0 if it has to end up empty, and else 1.
  std::vector<std::pair<int64_t, Value>> cuts_;
  bool is_needed_ = false;
};

}  // namespace

Values guard_against_empty(const Use& use) {
  const Node& node = use.node;
  const bool is_paddle_2 = use.format == Format::Protobuf;
  // Whatever else is always empty has become a constant.
  for (Value input : node.inputs) {
    if (!input || input.constant() || !input.type().has_rank() || !contains(input.shape(), 0))
      continue;
    const bool fails =
        is_paddle_2 ? node.op != Op::Shape && node.regions.empty() : node.op == Op::Reshape;
    if (input.producer() == Op::If || (!input.producer() && fails))
      refuse("Paddle can't run {} on a tensor that is always empty", name_of(node.op));
  }
  const auto is_ranked = [](Value value) {
    return !value || (value.type().has_rank() && !value.type().is_sequence());
  };
  if (!node.regions.empty() ||
      !std::ranges::all_of(concatenated(node.inputs, node.outputs), is_ranked))
    return {};
  if (is_paddle_2 && node.op == Op::Reshape) return guard_reshape(use);
  if (is_paddle_2 && node.op == Op::Expand && !expands_one_number(node)) return guard_expand(use);
  const AxisGroups groups = groups_of(use);
  if (groups.empty()) return {};
  Guard guard(use);
  for (const AxisGroup& group : groups) guard.add(group);
  return guard.build();
}

}  // namespace graphferry::backends::paddle
