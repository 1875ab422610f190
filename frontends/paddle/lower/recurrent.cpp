#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"

namespace graphferry::frontends::paddle {
namespace {

/// Describes how one of Paddle's RNN cell types maps to the IR.
struct CellKind {
  Op op;
  /// For each of the IR's gates, its index in Paddle's gate order.
  Ints gates;
  Attributes attributes;
};

CellKind cell_kind(const std::string& mode, int64_t directions) {
  if (mode == "LSTM") return {Op::LSTM, {0, 3, 1, 2}, {}};
  if (mode == "GRU") return {Op::GRU, {1, 0, 2}, {{"linear_before_reset", 1}}};
  require(mode == "RNN_TANH" || mode == "RNN_RELU", "there is no mode '{}'", mode);
  return {
      Op::RNN, {0}, {{"activations", Strings(directions, mode == "RNN_RELU" ? "Relu" : "Tanh")}}};
}

/// Lowers `rnn`. WeightList has an input matrix and a state matrix for each direction of each
/// layer, followed by as many biases in the same order.
Values lower_rnn(Context& op) {
  const int64_t layers = positive(op, "num_layers");
  const int64_t directions = op["is_bidirec"].flag() ? 2 : 1;
  const int64_t hidden = positive(op, "hidden_size");
  CellKind cell = cell_kind(op["mode"].text(), directions);
  cell.attributes.set("hidden_size", hidden);
  cell.attributes.set("direction", directions == 2 ? "bidirectional" : "forward");
  const Values weights = op.inputs("WeightList");
  const Values initial = op.inputs("PreState");
  const int64_t matrices = 2 * layers * directions;
  require(std::ssize(weights) == 2 * matrices, "it has {} weights, but needs {}", weights.size(),
          2 * matrices);
  require(initial.size() == (cell.op == Op::LSTM ? 2 : 1), "it has {} initial states",
          initial.size());
  const Value given_lengths = op.optional_input("SequenceLength");
  const Value lengths = given_lengths ? cast(flatten(given_lengths), DType::Int32) : Value();

  Value x = op.input("Input");
  std::vector<Values> last_states(initial.size());
  for (int64_t layer = 0; layer < layers; ++layer) {
    const auto stacked = [&](int64_t first) {
      return stack(
          map(iota(0, directions),
              [&](int64_t direction) {
                const Values gates = split(weights[first + 2 * (layer * directions + direction)],
                                           Terms(cell.gates.size(), hidden), 0);
                return concat(map(cell.gates, [&](int64_t gate) { return gates[gate]; }), 0);
              }),
          0);
    };
    const Values states = map(initial, [&](Value all) {
      return slice(all, 0, layer * directions, (layer + 1) * directions);
    });
    const Values operands = {x, stacked(0), stacked(1),
                             concat({stacked(matrices), stacked(matrices + 1)}, 1), lengths};
    const Values results =
        op.builder().emit(cell.op, concatenated(operands, states), cell.attributes);
    x = directions == 1 ? squeeze(results[0], {1})
                        : flatten(transpose(results[0], {0, 2, 1, 3}), 2);
    for (size_t i = 0; i < states.size(); ++i) {
      // An empty sequence keeps its initial state, which runtimes would replace by zeros.
      last_states[i].push_back(
          lengths ? where(unsqueeze(lengths, {1}) > 0, results[i + 1], states[i]) : results[i + 1]);
    }
  }
  return concatenated({x}, map(last_states, [](const Values& parts) { return concat(parts, 0); }));
}

/// Applies the activation in `argument`. Fluid gives it by name, or by number in gru_unit.
Value activate(Context& op, const char* argument, Value x) {
  static const Strings names = {"identity", "sigmoid", "tanh", "relu"};
  const Attribute given = op[argument];
  const std::string name =
      given.is_text() ? given.text() : names[normalize_axis(given.integer(), 4)];
  if (!contains(names, name)) refuse("the activation {} is not supported", name);
  return name == "identity" ? x
                            : emit(name == "sigmoid" ? Op::Sigmoid
                                   : name == "tanh"  ? Op::Tanh
                                                     : Op::Relu,
                                   {x});
}

/// Runs a cell in a loop over the sequences of "Input", and returns each state at every row.
/// Fluid's layers take inputs that are already projected, which no fused operator accepts.
Values run_cell(Context& op, const Strings& initial_slots,
                const std::function<Values(Value, const Values&)>& cell) {
  const Sequences input(op, op.input("Input"));
  const auto oriented = [&, backwards = op["is_reverse"].flag()](Value rows) {
    return backwards ? input.reversed(rows) : rows;
  };
  const Value steps =
      transpose(Sequences(op, oriented(input.rows()), input.lengths()).padded(), {1, 0, 2});
  const Terms shape = {dim_size(steps, 1), dim_size(op.input("Weight"), 0)};
  const Values initial = map(initial_slots, [&](const std::string& slot) {
    const Value given = op.optional_input(slot);
    return given ? reshape(given, shape) : expand(scalar_like(steps, 0), shape);
  });
  const Values results = op.builder().loop(dim_size(steps, 0), {}, initial,
                                           [&](Value step, const Values& state) -> Iteration {
                                             const Values next = cell(gather(steps, step), state);
                                             return {next, next};
                                           });
  return map(sublist(results, std::ssize(initial)), [&](Value states) {
    return oriented(input.unpadded(transpose(states, {1, 0, 2})));
  });
}

/// Lowers Fluid's `lstm`. The gate order is candidate, input, forget, output. Bias holds the gate
/// biases, followed by the three peephole weights.
Values lower_sequence_lstm(Context& op) {
  const Value weight = op.input("Weight");
  const int64_t hidden = static_dim(weight, 0);
  const Value bias = flatten(op.input("Bias"));
  const bool peeps = op["use_peepholes"].flag();
  return run_cell(op, {"H0", "C0"}, [&](Value x, const Values& state) -> Values {
    const Values gates =
        split(x + slice(bias, 0, 0, 4 * hidden) + matmul(state[0], weight), Terms(4, hidden), 1);
    const auto gate = [&](int64_t index, Value seen) {
      const Value peephole =
          peeps ? seen * slice(bias, 0, (3 + index) * hidden, (4 + index) * hidden) : Value();
      return activate(op, "gate_activation", peeps ? gates[index] + peephole : gates[index]);
    };
    const Value c = activate(op, "candidate_activation", gates[0]) * gate(1, state[1]) +
                    state[1] * gate(2, state[1]);
    return {gate(3, c) * activate(op, "cell_activation", c), c};
  });
}

Values lower_lstm_step(Context& op) {
  const Value previous = op.input("C_prev");
  const Values gates = split(op.input("X"), Terms(4, dim_size(previous, 1)),
                             1);  // Input, forget, output, candidate.
  const Value c =
      sigmoid(gates[1] + op["forget_bias"].real()) * previous + sigmoid(gates[0]) * tanh(gates[3]);
  return {c, sigmoid(gates[2]) * tanh(c)};
}

/// Runs one GRU step, and returns the new state, the reset state and the gates. Weight is declared
/// as one matrix, but holds two in sequence: that of the update and reset gates, then the
/// candidate's.
Values gru_step(Context& op, Value x, Value h) {
  const Value weight = op.input("Weight");
  const int64_t hidden = static_dim(weight, 0);
  const Values matrices = split(flatten(weight), {2 * hidden * hidden, hidden * hidden}, 0);
  if (const Value bias = op.optional_input("Bias")) x = x + bias;
  const Values inputs = split(x, {2 * hidden, hidden}, 1);
  const Value both = activate(op, "gate_activation",
                              inputs[0] + matmul(h, reshape(matrices[0], {hidden, 2 * hidden})));
  const Values gates = split(both, {hidden, hidden}, 1);
  const Value reset = gates[1] * h;
  const Value candidate =
      activate(op, "activation", inputs[1] + matmul(reset, reshape(matrices[1], {hidden, hidden})));
  const Value next = op["origin_mode"].flag() ? candidate + gates[0] * (h - candidate)
                                              : h + gates[0] * (candidate - h);
  return {next, reset, concat({both, candidate}, 1)};
}

Values lower_gru_step(Context& op) {
  return gru_step(op, op.input("Input"), op.input("HiddenPrev"));
}

Values lower_sequence_gru(Context& op) {
  return run_cell(op, {"H0"}, [&](Value x, const Values& state) {
    return Values{gru_step(op, x, state[0])[0]};
  });
}

}  // namespace

Lowerings recurrent_lowerings() {
  return {
      {"gru_step", lower_gru_step},
      {"lstm_step", lower_lstm_step},
      {"rnn", lower_rnn},
      {"sequence_gru", lower_sequence_gru},
      {"sequence_lstm", lower_sequence_lstm},
  };
}

}  // namespace graphferry::frontends::paddle
