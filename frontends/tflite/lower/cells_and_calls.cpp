// Recurrent cells and calls, where TFLite differs from NNAPI.

#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

Values lower_copy(const Context& op) { return {op.stored("x")}; }

/// Lowers an operator whose whole effect is in how the program's variables are connected.
Values lower_nothing(const Context& /*op*/) { return {}; }

Values lower_call(const Context& op) { return run_subgraph(op, 0, op.all_stored("operands")); }

/// Runs the branch that `index` picks among those from `first` up to `end`. The search is binary,
/// to keep the nesting shallow.
Values run_branch(const Context& op, Value index, int64_t first, int64_t end) {
  if (end - first == 1) return run_subgraph(op, first, op.all_stored("operands"));
  const int64_t middle = (first + end) / 2;
  return op.builder().if_else(
      index < middle, [&] { return run_branch(op, index, first, middle); },
      [&] { return run_branch(op, index, middle, end); });
}

/// Lowers STABLEHLO_CASE. An index out of range picks the last branch.
Values lower_case(const Context& op) {
  const int64_t count = std::ssize(op.source().blocks);
  require(count > 0, "it has no branches");
  const Value index = scalar_in(op, "index", DType::Int64);
  return run_branch(op, where(index < 0, count, index), 0, count);
}

/// Lowers the basic LSTM kernel, which has one matrix for its input, cell, forget and output gates.
/// It also returns the operand and the result of that matrix.
Values basic_lstm(const Context& op) {
  // LiteRT rejects any other activation here.
  require(op.integer("activation") == kTanhActivation,
          "the basic kernel's activation must be tanh");
  const Value input = op.as_float32("input", 2), weights = op.as_float32("weights", 2);
  const Value batch = dim_size(input, 0), units = dim_size(weights, 0) / 4;
  const Value joined = concat({input, state_of(op, "output_state", batch, units)}, 1);
  const Value sums = matmul(joined, transpose(weights, {1, 0})) + op.as_float32("bias", 1);
  const Values gates = split(sums, Terms(4, units), 1);
  const Value cell = sigmoid(gates[0]) * tanh(gates[1]) +
                     sigmoid(gates[2]) * state_of(op, "cell_state", batch, units);
  const Value output = sigmoid(gates[3]) * tanh(cell);
  return {output, cell, joined, sums, output, cell};
}

Values lower_lstm_kernel(const Context& op) {
  require(op.integer("kernel") == (op.has_operand("weights") ? 1 : 0),
          "its operands don't fit the kernel {}", op.integer("kernel"));
  if (op.has_operand("weights")) return basic_lstm(op);
  const Values state = lstm_step(op);
  return {state[0], state[0], state[1]};
}

/// Lowers SVDF. Its state has the features of the latest steps, of which this drops the oldest.
Values lower_sliding_svdf(const Context& op) {
  if (op.type("input").is_quantized && !op.activation().is_implied_by(op.output_type()))
    refuse(
        "LiteRT's integer kernel ignores its activation, which the output's range doesn't imply");
  const Svdf next = svdf_step(op, 1);
  return {next.output, flatten(next.memory, 1)};
}

}  // namespace

Lowerings cell_and_call_lowerings() {
  return {
      {"call", lower_call},       {"case", lower_case},
      {"copy", lower_copy},       {"lstm_kernel", lower_lstm_kernel},
      {"nothing", lower_nothing}, {"sliding_svdf", lower_sliding_svdf},
  };
}

}  // namespace graphferry::frontends::tflite
