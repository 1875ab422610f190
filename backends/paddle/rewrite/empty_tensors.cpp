#include <limits>

#include "backends/paddle/rewrite/rules.h"

// A kernel that fails on an empty tensor gets one with a spare slice, which is cut off its result.
namespace graphferry::backends::paddle {
namespace {

/// How an operator treats the extents that it hands on to its result.
enum class Habit {
  TakesEmpty,
  /// It works on each slice along any of them separately.
  Slicewise,
  /// Only along the first.
  Batchwise,
};

Habit habit_of(const Node& node, Format format) {
  using enum Op;
  // One constant index is written as a slice.
  if (node.op == Gather) return node.inputs[1].rank() == 0 ? Habit::TakesEmpty : Habit::Slicewise;
  if (format == Format::Json) return Habit::TakesEmpty;
  if (contains(std::array{Add, And, BitwiseAnd, BitwiseOr, BitwiseXor, Div, Equal, Greater,
                          GreaterOrEqual, Less, LessOrEqual, Max, Min, Mod, Mul, Or, Pow, Sub, Xor},
               node.op)) {
    // It is broadcasting that fails.
    return node.inputs[0].type() == node.inputs[1].type() ? Habit::TakesEmpty : Habit::Slicewise;
  }
  if (contains(std::array{ArgMax, ArgMin, Concat, Expand, GatherElements, GatherND, MatMul,
                          ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, TopK},
               node.op)) {
    return Habit::Slicewise;
  }
  return contains(std::array{AdaptivePool, AveragePool, BatchNormalization, Conv, ConvTranspose,
                             GridSample, InstanceNormalization, Interpolate, LRN, MaxPool},
                  node.op)
             ? Habit::Batchwise
             : Habit::TakesEmpty;
}

/// What the spare slice of an operand holds, so that it changes nothing and can't fail.
std::optional<double> filler(const Use& use, size_t operand) {
  const Op op = use.node.op;
  const DType dtype = use.input(0).dtype();
  if (op == Op::ReduceProd || ((op == Op::Div || op == Op::Mod) && operand == 1)) return 1;
  const bool seeks_largest =
      op == Op::ReduceMax || op == Op::ArgMax || (op == Op::TopK && use["largest"].flag());
  if (!seeks_largest && op != Op::ReduceMin && op != Op::ArgMin && op != Op::TopK) return 0;
  // Paddle pads with a float32.
  if (size_of(dtype) < 4 || dtype == DType::UInt32) return std::nullopt;
  const double far = is_float(dtype)         ? std::numeric_limits<double>::infinity()
                     : dtype == DType::Int32 ? 0x1p31 - 128
                                             : 0x1p63 - 0x1p39;
  return seeks_largest ? -far : far;
}

/// The axes of the first operand that the operator consumes.
Ints consumed_axes(const Use& use) {
  const Op op = use.node.op;
  if (op == Op::GatherND) return iota(0, use.input(1).dim(-1).value());
  if (const Attribute* axes = use.node.attributes.find("axes")) {
    const int64_t rank = use.input(0).rank();
    return axes->is_empty_list() ? iota(0, rank) : normalize_axes(axes->ints(), rank);
  }
  return op != Op::Concat && use.node.attributes.find("axis") != nullptr ? Ints{use.axis()}
                                                                         : Ints();
}

/// The extents at risk that go from the operands to the result. Operands that must agree on one
/// have to be known to, or else only some would get the spare slice.
Shape passed_extents(const Node& node, const Emptiness& emptiness, Habit habit) {
  const Value x = node.inputs[0], result = node.outputs[0];
  Shape passed;
  for (int64_t axis : emptiness.axes(result)) {
    const Dim& dim = result.dim(axis);
    const auto has_it = [&](Value operand) { return operand && contains(operand.shape(), dim); };
    bool passes = std::ranges::any_of(node.inputs, has_it);
    if (node.op == Op::Concat || node.op == Op::GridSample || node.op == Op::GatherElements) {
      const bool is_indexed = node.op == Op::GatherElements &&
                              axis == normalize_axis(node.attributes["axis"].integer(), x.rank());
      passes = is_indexed || std::ranges::all_of(node.inputs, has_it);
    }
    if (passes && (habit == Habit::Slicewise || axis == 0)) passed.push_back(dim);
  }
  return passed;
}

/// 1 for each axis whose extent is one of these, and else 0.
Ints among(const Shape& extents, Value value) {
  return map(value.shape(), [&](const Dim& dim) -> int64_t { return contains(extents, dim); });
}

Value lengthen(Value x, const Ints& amounts, double fill) {
  return pad(x, to_terms(concatenated(Ints(amounts.size(), 0), amounts)), fill);
}

Value shorten(Value x, const Ints& amounts) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (amounts[axis] > 0) x = slice(x, axis, 0, -amounts[axis]);
  }
  return x;
}

/// The spare element of a TopK may tie with real ones, and come before them. This moves it behind.
Values spare_last(const Values& ranked, const Use& use) {
  const int64_t axis = use.axis();
  const Value is_spare = equal(ranked[1], extent(use.input(0), axis));
  const Value skipped = cumulative_sum(cast(is_spare, DType::Int64), axis);
  const Value order = minimum(positions_along(skipped, axis) + skipped, extent(skipped, axis) - 1);
  return map(ranked, [&](Value all) { return gather_elements(all, order, axis); });
}

/// The same tensor, but with a slice of zeros along each of these axes that turns out empty.
Value never_empty(Value x, const Ints& axes) {
  for (int64_t axis : axes) {
    if (!x.dim(axis).is_constant())
      x = slice(pad_axis(x, axis, 0, 1), axis, 0, maximum(extent(x, axis), 1));
  }
  return x;
}

Value cut_to(Value x, Value target, const Ints& axes) {
  for (int64_t axis : axes) x = slice(x, axis, 0, gather(target, axis));
  return x;
}

/// A spare slice stays whole if the same number of elements lies before it in both shapes.
Values reshape_with_spare_slice(const Use& use, const Emptiness& emptiness) {
  const Value x = use.node.inputs[0], y = use.node.outputs[0];
  if (emptiness.axes(x).size() != 1 || emptiness.axes(y).size() != 1) return {};
  const int64_t from = emptiness.axes(x)[0], to = emptiness.axes(y)[0];
  Ints spare(x.rank(), 0), excess(y.rank(), 0);
  const auto multiple = [](const Dim& larger, const Dim& smaller) -> int64_t {
    const Dim factor = divide_exactly(larger, smaller);
    return factor.is_constant() && smaller * factor == larger ? factor.value() : 1;
  };
  spare[from] = multiple(x.dim(from), y.dim(to));
  excess[to] = multiple(y.dim(to), x.dim(from));
  if (x.dim(from) * excess[to] != y.dim(to) * spare[from] ||
      element_count(sublist(x.shape(), 0, from)) != element_count(sublist(y.shape(), 0, to))) {
    return {};
  }
  const Value target = cast(use.input(1), DType::Int64);
  const Value others = index_vector(use.builder(), map(iota(0, y.rank()), [&](int64_t axis) {
                                      return axis == to ? Term(-1) : gather(target, axis);
                                    }));
  return {shorten(emit(Op::Reshape, {lengthen(use.input(0), spare, 0), others}), excess)};
}

/// Paddle 2 gives a reshaped empty tensor no memory, which whatever reads it then misses. Where a
/// spare slice would be split, any elements fill a result that has 1 for each extent of 0.
Values guard_reshape(const Use& use, const Emptiness& emptiness) {
  if (Values cheap = reshape_with_spare_slice(use, emptiness); !cheap.empty()) return cheap;
  const Ints& from = emptiness.axes(use.node.inputs[0]);
  const Value result = use.node.outputs[0];
  if (from.empty() || emptiness.axes(result).empty()) return {};
  Ints open = iota(0, result.rank());
  std::erase_if(open, [&](int64_t axis) { return result.dim(axis).is_constant(); });
  const Value given = cast(use.input(1), DType::Int64);
  const auto least_volume = [](Value shape) { return reduce(Op::ReduceProd, maximum(shape, 1)); };
  const Value size = volume(use.input(0));
  const Value target = maximum(given, 0) - minimum(given, 0) * (size / least_volume(given));
  const Value flat = reshape(never_empty(use.input(0), from), {-1});
  // Elements that don't fit the target must still fail the Reshape.
  const Value misfit = size - reduce(Op::ReduceProd, target);
  const Value picks = minimum(positions(least_volume(target) + misfit), extent(flat, 0) - 1);
  return {cut_to(emit(Op::Reshape, {gather(flat, picks), maximum(target, 1)}), target, open)};
}

/// An Expand whose operand may have 1 or the whole extent can't have a spare slice in any case. It
/// gets one only where it is empty.
Values guard_expand(const Use& use, const Emptiness& emptiness) {
  const Value result = use.node.outputs[0];
  const Ints& at_risk = emptiness.axes(result);
  if (at_risk.empty() || use.input(1).dim(0) != result.rank()) return {};
  const Value x = never_empty(widen_front(use.input(0), result.rank()), at_risk);
  const Value target = cast(use.input(1), DType::Int64);
  return {cut_to(emit(Op::Expand, {x, maximum(target, 1)}), target, at_risk)};
}

}  // namespace

Values guard_against_empty(const Use& use, const Emptiness& emptiness, Format format) {
  const Node& node = use.node;
  // Whatever else is always empty has become a constant.
  for (Value input : node.inputs) {
    if (!input || input.constant() || !input.type().has_rank() || !contains(input.shape(), 0))
      continue;
    const bool fails = format == Format::Protobuf ? node.op != Op::Shape && node.regions.empty()
                                                  : node.op == Op::Reshape;
    if (input.producer() == Op::If || (!input.producer() && fails))
      refuse("Paddle can't run {} on a tensor that is always empty", name_of(node.op));
  }
  if (node.op == Op::Reshape && format == Format::Protobuf) return guard_reshape(use, emptiness);
  const Habit habit = habit_of(node, format);
  const auto is_ranked = [](Value value) { return !value || value.type().has_rank(); };
  if (habit == Habit::TakesEmpty || !std::ranges::all_of(node.inputs, is_ranked) ||
      !is_ranked(node.outputs[0])) {
    return {};
  }
  if (expands_one_number(node) || !filler(use, 0)) return {};
  if (node.op == Op::Expand) return guard_expand(use, emptiness);

  const Value result = node.outputs[0];
  const Shape passed = passed_extents(node, emptiness, habit);
  std::vector<Ints> spare =
      map(node.inputs, [&](Value operand) { return operand ? among(passed, operand) : Ints(); });
  Ints excess = among(passed, result);
  // A spare index needs something to point at.
  const bool has_spare_index =
      contains(std::array{Op::Gather, Op::GatherElements, Op::GatherND}, node.op) &&
      !all_equal(spare[1], 0);
  for (int64_t axis : consumed_axes(use)) {
    const bool is_needed = has_spare_index && !node.inputs[0].dim(axis).is_constant();
    if (!is_needed && !contains(emptiness.axes(node.inputs[0]), axis)) continue;
    if (node.op == Op::ReduceMean) return {};
    spare[0][axis] = 1;
    if (node.op == Op::TopK) excess[axis] = 1;
  }
  if (all_equal(spare[0], 0) && all_equal(excess, 0)) return {};
  if (habit == Habit::Batchwise && !all_equal(sublist(spare[0], 1), 0)) return {};

  Values operands = use.inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i]) operands[i] = lengthen(operands[i], spare[i], filler(use, i).value_or(0));
  }

  if (node.op == Op::TopK) operands[1] = operands[1] + excess[use.axis()];
  Values results = use.again(operands);
  if (node.op == Op::TopK && excess[use.axis()] > 0) results = spare_last(results, use);
  return map(results, [&](Value y) { return shorten(y, excess); });
}

}  // namespace graphferry::backends::paddle
