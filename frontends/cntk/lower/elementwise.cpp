// Arithmetic. CNTK's TensorOps.h guards several functions against their poles, and so do we.

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

/// Computes a function of the row's operands, which it gets aligned and in the row's order.
template <typename Function>
Minibatches apply(Context& op, Function function) {
  const Minibatches operands =
      map(op.source().row->inputs, [&](const std::string& slot) { return op.operand(slot); });
  Minibatch result = {function(aligned(operands)), common_axes(operands)};
  result.is_uniform = std::ranges::all_of(
      operands, [](const Minibatch& x) { return x.is_uniform || !x.axes.batch; });
  return {result};
}

Minibatches lower_identity(Context& op) { return {op.operand("X")}; }

/// Assign stores its operand in the target once a run is over, which only a reader of the target
/// can tell.
Minibatches lower_assign(Context& op) {
  op.operand("target");
  if (op.translator().is_read_whole(op.source().inputs.at("target")[0], op.source())) {
    refuse(
        "it stores a value that the next run reads, and a converted model keeps no state between "
        "runs; make that value an input and an output");
  }
  return {op.operand("X")};
}

Minibatches lower_cast(Context& op) {
  const Minibatch x = op.operand("X");
  return {x.with(cast(x.value, element_type(op["newDataType"].integer())))};
}

Minibatches lower_fill(Context& op) {
  return apply(op, [&](const Values& x) { return filled_like(x[0], op["fillValue"].real()); });
}

Minibatches lower_log(Context& op) {
  return apply(op, [](const Values& x) { return clipped_log(x[0]); });
}

Minibatches lower_sqrt(Context& op) {
  return apply(op, [](const Values& x) { return sqrt(emit(Op::Relu, {x[0]})); });
}

Minibatches lower_reciprocal(Context& op) {
  return apply(
      op, [](const Values& x) { return where(equal(x[0], 0), 0, emit(Op::Reciprocal, {x[0]})); });
}

Minibatches lower_straight_through(Context& op) {
  return apply(op, [](const Values& x) { return where(x[0] <= 0, scalar_like(x[0], -1), 1); });
}

Minibatches lower_compare(Context& op) {
  return apply(op, [&](const Values& x) {
    const Value holds = emit(*find_op(op["function"].text()), x);
    return cast(op.has("negated") ? ~holds : holds, op.dtype());
  });
}

Minibatches lower_log_plus(Context& op) {
  return apply(op, [](const Values& x) {
    // Runtimes have Softplus in single precision only.
    const bool is_single = x[0].dtype() != DType::Float64;
    if (is_single && x[1].rank() == 0 && number_in(x[1]) == 0) return emit(Op::Softplus, {x[0]});
    const Value gap = -abs(x[0] - x[1]);
    return maximum(x[0], x[1]) + (is_single ? emit(Op::Softplus, {gap}) : log(exp(gap) + 1));
  });
}

/// Zero to any power but 0 is 0.
Minibatches lower_pow(Context& op) {
  return apply(op, [](const Values& x) {
    const Value raised = power(x[0], x[1]);
    return number_in(x[1]) >= 0 ? raised : where(equal(x[0], 0) & (x[1] < 0), 0, raised);
  });
}

Minibatches lower_clip(Context& op) {
  const Minibatches operands = {op.operand("X"), op.operand("min"), op.operand("max")};
  const Values x = aligned(operands);
  const bool is_plain =
      x[1].rank() == 0 && x[2].rank() == 0 && number_in(x[1]) && number_in(x[1]) <= number_in(x[2]);
  // Where the bounds cross, the lower one counts first, and not last as in ONNX.
  return {{is_plain ? clip(x[0], x[1], x[2]) : where(x[0] < x[1], x[1], minimum(x[0], x[2])),
           common_axes(operands)}};
}

Minibatches lower_select(Context& op) {
  return apply(op, [](const Values& x) { return where(equal(x[0], 0), x[2], x[1]); });
}

Minibatches lower_random(Context& op) {
  Minibatch model;
  if (op.has_operand("X")) {
    model = op.operand("X");
  } else {
    const Value zero = op.builder().scalar(element_type(op["newDataType"].integer()), 0);
    model.value = expand(zero, to_terms(mirrored(op["newShape"].ints())));
  }
  const std::string kind = op["randomDistributionType"].text();
  const Floats settings = op["randomDistributionArgs"].reals();
  require(settings.size() == (kind == "bernoulli" ? 1 : 2),
          "a {} distribution is given {} settings", kind, settings.size());
  const auto uniform = [&](double low, double high) {
    return emit(Op::RandomUniformLike, {model.value}, {{"low", low}, {"high", high}});
  };
  op.translator().warn("the model draws random numbers, which differ from CNTK's");
  if (kind == "uniform") return {model.with(uniform(settings[0], settings[1]))};
  if (kind == "bernoulli")
    return {model.with(cast(uniform(0, 1) < settings[0], model.value.dtype()))};
  if (kind == "gumbel")
    return {model.with(settings[0] - log(-clipped_log(uniform(0, 1))) * settings[1])};
  if (kind != "normal") refuse("the distribution {} is not supported", kind);
  return {model.with(
      emit(Op::RandomNormalLike, {model.value}, {{"mean", settings[0]}, {"scale", settings[1]}}))};
}

/// Each class runs a race at the speed of its weight. The winner is one draw, and the order of
/// arrival is that of draws without replacement.
Minibatches lower_random_sample(Context& op) {
  const Minibatch weights = op.operand("X");
  if (weights.axes.batch) refuse("its weights have dynamic axes");
  const Value speeds = flatten(weights.value);
  const int64_t count = op["numSamples"].integer();
  const bool repeats = op["allowDuplicates"].flag();
  const Value field = repeats ? expand(speeds, {count, 1}) : speeds;
  const Value leads = field / -log(emit(Op::RandomUniformLike, {field}));
  const Value drawn = repeats ? argmax(leads, 1) : top_k(leads, count, 0).indices;
  op.translator().warn("the model draws random numbers, which differ from CNTK's");
  return {{cast(one_hot(drawn, dim_size(speeds, 0)), op.dtype())}};
}

Minibatches lower_inclusion_frequency(Context& op) {
  if (!op["allowDuplicates"].flag())
    refuse("without duplicates, CNTK estimates it from random trials, which only training needs");
  const Minibatch weights = op.operand("X");
  if (weights.axes.batch) refuse("its weights have dynamic axes");
  return {{weights.value / sum(weights.value) * op["numSamples"].integer()}};
}

}  // namespace

Minibatches elementwise(Context& op, Op function) {
  Minibatches results = apply(op, [&](const Values& x) { return emit(function, x); });
  // Early releases made a sequence of zeros by taking one from itself.
  if (function == Op::Sub && op.operand("A").value == op.operand("B").value) {
    results[0].hint = Hint::Zeros;
    results[0].is_uniform = !results[0].axes.lengths;
  }
  return results;
}

Value clipped_log(Value x) {
  constexpr float kSmallest = 1e-37F, kItsLog = -85.1F;
  // The bound itself is zero in half precision.
  return where(x.dtype() == DType::Float16 ? x <= 0 : x < kSmallest, kItsLog, log(x));
}

Lowerings elementwise_lowerings() {
  return {
      {"assign", lower_assign},
      {"cast", lower_cast},
      {"clip", lower_clip},
      {"compare", lower_compare},
      {"fill", lower_fill},
      {"identity", lower_identity},
      {"inclusion_frequency", lower_inclusion_frequency},
      {"log", lower_log},
      {"log_plus", lower_log_plus},
      {"pow", lower_pow},
      {"random", lower_random},
      {"random_sample", lower_random_sample},
      {"reciprocal", lower_reciprocal},
      {"select", lower_select},
      {"sqrt", lower_sqrt},
      {"straight_through", lower_straight_through},
  };
}

}  // namespace graphferry::frontends::cntk
