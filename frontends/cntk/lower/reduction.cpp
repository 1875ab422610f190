// Lowers reductions, and the losses and metrics that are built from them.

#include <cmath>

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

constexpr double kInfinity = INFINITY;

Value log_sum_exp(Value x, const Ints& axes) {
  const Value largest = reduce(Op::ReduceMax, x, axes, true);
  return log(sum(exp(x - largest), axes, true)) + largest;
}

/// Applies the named reduction and keeps the reduced axes. Time steps past the end of a sequence
/// are ignored.
Value reduce_by_name(const std::string& name, const Minibatch& x, const Ints& axes) {
  const bool is_ragged = x.axes.lengths && contains(axes, 1);
  const auto padded = [&](double neutral) { return is_ragged ? x.masked(neutral) : x.value; };
  if (name == "Argmax" || name == "Argmin") {
    if (axes.size() > 1 && axes != x.sample_axes())
      refuse("{} over several axes is not supported", name);
    const Op best = name == "Argmax" ? Op::ArgMax : Op::ArgMin;
    const Minibatch line = axes.size() == 1
                               ? x.with(padded(best == Op::ArgMax ? -kInfinity : kInfinity))
                               : x.flattened();
    const int64_t axis = axes.size() == 1 ? axes[0] : -1;
    const Value index = emit(best, {line.value}, {{"axis", axis}, {"keepdims", true}});
    return cast(unsqueeze_back(index, x.value.rank()), x.value.dtype());
  }
  if (name == "Sum" || name == "Plus") return sum(padded(0), axes, true);
  if (name == "LogSum") return log_sum_exp(padded(-kInfinity), axes);
  if (name == "Max") return reduce(Op::ReduceMax, padded(-kInfinity), axes, true);
  if (name == "Min") return reduce(Op::ReduceMin, padded(kInfinity), axes, true);
  if (name == "Prod") return reduce(Op::ReduceProd, padded(1), axes, true);
  if (name != "Mean") refuse("the reduction {} is not supported", name);
  if (!is_ragged) return mean(x.value, axes, true);
  return sum(padded(0), axes, true) / sum(x.with(filled_like(x.value, 1)).masked(0), axes, true);
}

Minibatches lower_reduce(Context& op) {
  const Minibatch x = op.operand("X");
  Ints dynamic, within;
  for (int64_t axis : op["axes"].ints()) {
    if (axis == kAllAxes || axis == kAllStaticAxes) within = x.sample_axes();
    if (axis == kAllAxes || axis == kBatchAxis) dynamic = iota(0, x.axes.count());
    if (axis == kSequenceAxis && x.axes.time_steps && dynamic.empty()) dynamic = {1};
    if (axis < kAllAxes) within.push_back(x.axis(axis));
  }
  const std::string name = op["reductionOpName"].text();
  const bool keeps = op["reductionKeepDimensions"].flag();
  const Ints axes = concatenated(dynamic, within);
  if (axes.empty()) return {x.with(name.starts_with("Arg") ? filled_like(x.value, 0) : x.value)};
  return {{squeeze(reduce_by_name(name, x, axes), keeps ? dynamic : axes),
           dynamic.empty() ? x.axes : DynamicAxes{contains(dynamic, 0) ? Value() : x.axes.batch}}};
}

/// Sums over the whole minibatch, because a primitive loss or metric is a single number.
Minibatches total(const Minibatch& x) { return {{sum(x.masked(0))}}; }

Minibatches lower_sum_all(Context& op) { return total(op.operand("X")); }

/// Lowers Softmax, LogSoftmax and Hardmax, which work over all static axes together.
Minibatches lower_softmax(Context& op) {
  const Minibatch x = op.operand("X");
  const Value rows = x.flattened().value;
  const std::string function = op["function"].text();
  const Value y = function == "Hardmax"
                      ? cast(one_hot(argmax(rows, -1), dim_size(rows, -1)), op.dtype())
                      : emit(*find_op(function), {rows}, {{"axis", -1}});
  return {x.with(y).reshaped({shape_of(x.value, x.axes.count())})};
}

Minibatches lower_top_k(Context& op) {
  const Minibatch x = op.operand("X");
  const Ranked best = top_k(x.unsqueezed_to(1).value, op["numItems"].integer(), -1);
  const Ints added(x.rank() == 0 ? 1 : 0, -1);
  return {x.with(squeeze(best.values, added)),
          x.with(cast(squeeze(best.indices, added), op.dtype()))};
}

/// Two operands, with each sample flattened to a vector.
struct Pair {
  Pair(Context& op, const char* first, const char* second) {
    const Minibatches both = {op.operand(first).flattened(), op.operand(second).flattened()};
    const Values values = aligned(both);
    a = values[0];
    b = values[1];
    axes = common_axes(both);
  }

  Value a, b;
  DynamicAxes axes;
};

Minibatches lower_squared_error(Context& op) {
  const Pair x(op, "prediction", "labels");
  const Value error = x.a - x.b;
  return total({error * error, x.axes});
}

Minibatches lower_cross_entropy(Context& op) {
  const Pair x(op, "prediction", "labels");
  const Value logs =
      op["softmax"].flag() ? emit(Op::LogSoftmax, {x.a}, {{"axis", -1}}) : clipped_log(x.a);
  return total({-logs * x.b, x.axes});
}

Minibatches lower_classification_error(Context& op) {
  const Pair x(op, "prediction", "labels");
  const Term count =
      op.has_operand("count") ? Term(cast(flatten(op.operand("count").value), DType::Int64)) : 1;
  const Value is_found = any(equal(top_k(x.a, count, -1).indices, argmax(x.b, -1, true)), {-1});
  return total({cast(~is_found, op.dtype()), x.axes});
}

Minibatches lower_logistic(Context& op) {
  const Pair x(op, "prediction", "labels");
  const Minibatch losses = {-clipped_log(x.a * x.b * 2 + (1 - x.b) - x.a), x.axes};
  if (!op.has_operand("weights")) return total(losses);
  const Minibatch weights = op.operand("weights").flattened();
  if (weights.sample_shape() != Shape{1}) refuse("with weights, only one class is supported");
  // The weights are scaled to average 1.
  const Value count = total(losses.with(filled_like(losses.value, 1)))[0].value;
  return {{total(losses.with(losses.value * weights.value))[0].value / total(weights)[0].value *
           count}};
}

Minibatches lower_norm(Context& op) {
  const Minibatch x = op.operand("X");
  if (op["order"].integer() == 1) return total(x.with(abs(x.value)));
  return {{sqrt(total(x.with(x.value * x.value))[0].value)}};
}

Value unit_rows(Value x) {
  constexpr double kMinNorm = 1e-30;
  return x / maximum(sqrt(sum(x * x, {-1}, true)), kMinNorm);
}

Minibatches lower_cosine(Context& op) {
  const Pair x(op, "A", "B");
  return {{sum(unit_rows(x.a) * unit_rows(x.b), {-1}), x.axes}};
}

/// Compares each A with its own B, and with the B of later samples in the minibatch, starting at
/// offset `shift`.
Minibatches lower_cosine_with_negatives(Context& op) {
  const Pair x(op, "A", "B");
  if (x.axes.count() != 1 || x.a.rank() != x.b.rank())
    refuse(
        "it pairs samples by position in CNTK's minibatch, which is not supported for sequences");
  const auto setting = [&](const char* slot) {
    return cast(reshape(op.operand(slot).value, {}), DType::Int64);
  };
  const Value offsets =
      concat({op.builder().integers({0}), positions(setting("count")) + setting("shift")}, 0);
  const Value partners = floored_remainder(positions_along(x.b, 0) + offsets, x.axes.batch);
  return {{sum(unsqueeze(unit_rows(x.a), {1}) * gather(unit_rows(x.b), partners), {-1}), x.axes}};
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"classification_error", lower_classification_error},
      {"cosine", lower_cosine},
      {"cosine_with_negatives", lower_cosine_with_negatives},
      {"cross_entropy", lower_cross_entropy},
      {"logistic", lower_logistic},
      {"norm", lower_norm},
      {"reduce", lower_reduce},
      {"softmax", lower_softmax},
      {"squared_error", lower_squared_error},
      {"sum_all", lower_sum_all},
      {"top_k", lower_top_k},
  };
}

}  // namespace graphferry::frontends::cntk
