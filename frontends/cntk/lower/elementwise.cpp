// Lowers elementwise operators. CNTK's TensorOps.h guards several functions at their singularities,
// and these lowerings do the same.

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

/// Calls `function` on the row's operands, in the row's order and aligned for broadcasting.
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

/// Lowers Assign to an identity. CNTK stores the operand in the target after a run ends, which
/// matters only if something else reads the target.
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
    const Value holds = emit(op.op_named_by("function"), x);
    return cast(op.row().is_on("negated") ? ~holds : holds, op.dtype());
  });
}

Minibatches lower_log_plus(Context& op) {
  return apply(op, [](const Values& x) {
    // Runtimes don't implement Softplus for float64.
    const bool is_single = x[0].dtype() != DType::Float64;
    if (is_single && x[1].rank() == 0 && number_in(x[1]) == 0) return emit(Op::Softplus, {x[0]});
    const Value gap = -abs(x[0] - x[1]);
    return maximum(x[0], x[1]) + (is_single ? emit(Op::Softplus, {gap}) : log(exp(gap) + 1));
  });
}

/// Lowers Pow. In CNTK, zero raised to any nonzero power is 0.
Minibatches lower_pow(Context& op) {
  return apply(op, [](const Values& x) {
    const Value raised = power(x[0], x[1]);
    return number_in(x[1]) >= 0 ? raised : where(equal(x[0], 0) & (x[1] < 0), 0, raised);
  });
}

Minibatches lower_clip(Context& op) {
  const Minibatches operands = {op.operand("X"), op.operand("min"), op.operand("max")};
  const Values x = aligned(operands);
  const bool has_ordered_bounds =
      x[1].rank() == 0 && x[2].rank() == 0 && number_in(x[1]) && number_in(x[1]) <= number_in(x[2]);
  // If min exceeds max, CNTK gives the lower bound priority, unlike ONNX.
  return {
      {has_ordered_bounds ? clip(x[0], x[1], x[2]) : where(x[0] < x[1], x[1], minimum(x[0], x[2])),
       common_axes(operands)}};
}

Minibatches lower_select(Context& op) {
  return apply(op, [](const Values& x) { return where(equal(x[0], 0), x[2], x[1]); });
}

Minibatches lower_random(Context& op) {
  Minibatch like;
  if (op.has_operand("X")) {
    like = op.operand("X");
  } else {
    const Value zero = op.builder().scalar(element_type(op["newDataType"].integer()), 0);
    like.value = expand(zero, to_terms(reversed_list(op["newShape"].ints())));
  }
  const std::string kind = op["randomDistributionType"].text();
  const Floats settings = op["randomDistributionArgs"].reals();
  require(settings.size() == (kind == "bernoulli" ? 1 : 2),
          "a {} distribution is given {} settings", kind, settings.size());
  const auto uniform = [&](double low, double high) {
    return emit(Op::RandomUniformLike, {like.value}, {{"low", low}, {"high", high}});
  };
  op.translator().warn("the model draws random numbers, which differ from CNTK's");
  if (kind == "uniform") return {like.with(uniform(settings[0], settings[1]))};
  if (kind == "bernoulli")
    return {like.with(cast(uniform(0, 1) < settings[0], like.value.dtype()))};
  if (kind == "gumbel")
    return {like.with(settings[0] - log(-clipped_log(uniform(0, 1))) * settings[1])};
  if (kind != "normal") refuse("the distribution {} is not supported", kind);
  return {like.with(
      emit(Op::RandomNormalLike, {like.value}, {{"mean", settings[0]}, {"scale", settings[1]}}))};
}

/// Samples by dividing each class's weight by an exponential random number. The largest quotient is
/// one draw, and the top k are k draws without replacement.
Minibatches lower_random_sample(Context& op) {
  const Minibatch weights = op.operand("X");
  if (weights.axes.batch) refuse("its weights have dynamic axes");
  const Value class_weights = flatten(weights.value);
  const int64_t count = op["numSamples"].integer();
  const bool repeats = op["allowDuplicates"].flag();
  const Value candidates = repeats ? expand(class_weights, {count, 1}) : class_weights;
  const Value keys = candidates / -log(emit(Op::RandomUniformLike, {candidates}));
  const Value drawn = repeats ? argmax(keys, 1) : top_k(keys, count, 0).indices;
  op.translator().warn("the model draws random numbers, which differ from CNTK's");
  return {{cast(one_hot(drawn, dim_size(class_weights, 0)), op.dtype())}};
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
  // Early CNTK releases built a sequence of zeros by subtracting a sequence from itself.
  if (function == Op::Sub && op.operand("A").value == op.operand("B").value) {
    results[0].hint = Hint::Zeros;
    results[0].is_uniform = !results[0].axes.lengths;
  }
  return results;
}

Value clipped_log(Value x) {
  constexpr float kMinInput = 1e-37F, kMinLog = -85.1F;
  // The threshold rounds to zero in fp16.
  return where(x.dtype() == DType::Float16 ? x <= 0 : x < kMinInput, kMinLog, log(x));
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
