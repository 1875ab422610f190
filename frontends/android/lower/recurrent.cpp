#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

/// Applies the activation. Recurrent layers allow tanh and sigmoid in addition to the fused
/// activations.
Value activate(const Context& op, Value x) {
  const int64_t code = op.integer("activation");
  return code == kTanhActivation ? tanh(x) : code == 6 ? sigmoid(x) : op.activation().apply(x);
}

/// Multiplies `x` by weights of shape [units, depth].
Value weighted(Value x, Value weights) { return matmul(x, transpose(weights, {1, 0})); }

/// Rounds real numbers to those that an operand can hold, if it is quantized.
Value rounded_like(const Context& op, const std::string& name, Value x) {
  if (!op.has_operand(name) || !op.type(name).is_quantized) return x;
  return dequantize(to_stored(x, op.type(name)), op.type(name));
}

/// Rounds what a quantized LSTM projects.
Value rounded_hidden(const Context& op, Value x) {
  if (!op.has("hidden_scale")) return x;
  const common::Quantization hidden = {DType::Int8, op.number("hidden_scale"),
                                       op.integer("hidden_zero_point")};
  return common::dequantize(common::quantize(x, hidden), hidden);
}

/// One direction of a recurrent layer. `prefix` selects that direction's operands.
struct Cell {
  /// Computes the inputs' contribution to each gate. This needs no state, so it is done for all
  /// time steps at once.
  Values (*feed)(const Context&, const std::string& prefix, Value input, Value aux_input);
  /// Computes the next state, whose first tensor is the output.
  Values (*advance)(const Context&, const std::string& prefix, const Values& fed,
                    const Values& state);
  /// The operand of each state, and the weights with an axis of its size.
  struct State {
    std::string name, weights;
    int64_t axis;
  };
  std::vector<State> states;

  Values first_state(const Context& op, const std::string& prefix, Value batch) const {
    return map(states, [&](const State& state) {
      return state_of(op, prefix + state.name, batch,
                      dim_size(op.stored(prefix + state.weights), state.axis));
    });
  }
  Values once(const Context& op) const {
    const Value input = op.as_float32("input", 2);
    return advance(op, "", feed(op, "", input, {}), first_state(op, "", dim_size(input, 0)));
  }
};

Value fed_by(const Context& op, Value input, const std::string& weights, Value aux_input,
             const std::string& aux_weights) {
  const Value share = weighted(input, op.as_float32(weights, 2));
  require(op.has_operand(aux_weights) == bool(aux_input),
          "the auxiliary input and its weights must come together");
  return aux_input ? share + weighted(aux_input, op.as_float32(aux_weights, 2)) : share;
}

Values feed_rnn(const Context& op, const std::string& prefix, Value input, Value aux_input) {
  return {fed_by(op, input, prefix + "weights", aux_input, prefix + "aux_weights") +
          op.as_float32(prefix + "bias", 1)};
}

Values advance_rnn(const Context& op, const std::string& prefix, const Values& fed,
                   const Values& state) {
  return {
      activate(op, fed[0] + weighted(state[0], op.as_float32(prefix + "recurrent_weights", 2)))};
}

/// The gate names. The input gate is last because it is optional: without it, a layer uses 1 minus
/// the forget gate.
constexpr std::array kGates = {"forget", "cell", "output", "input"};

Values feed_lstm(const Context& op, const std::string& prefix, Value input, Value aux_input) {
  const bool has_input_gate = op.has_operand(prefix + "input_to_input");
  require(has_input_gate == op.has_operand(prefix + "recurrent_to_input") &&
              (!has_input_gate || op.has_operand(prefix + "input_bias")),
          "the input gate needs both of its weights and its bias, or no weights");
  return map(std::span(kGates).first(has_input_gate ? 4 : 3), [&](const char* gate) {
    return fed_by(op, input, prefix + "input_to_" + gate, aux_input, prefix + "aux_to_" + gate);
  });
}

Values advance_lstm(const Context& op, const std::string& prefix, const Values& fed,
                    const Values& state) {
  const auto gate = [&](size_t index, Value cell) {
    const std::string name = kGates.at(index);
    const bool is_diagonal = op.flag("diagonal");
    const Value recurrent = op.as_float32(prefix + "recurrent_to_" + name, is_diagonal ? 1 : 2);
    Value x = fed[index] + (is_diagonal ? state[0] * recurrent : weighted(state[0], recurrent));
    if (const Value peephole = op.as_float32(prefix + "cell_to_" + name, 1))
      x = x + peephole * cell;
    if (const Value gains = op.as_float32(prefix + name + "_norm", 1)) {
      const Value centred = x - mean(x, {1}, true);
      x = centred / sqrt(mean(centred * centred, {1}, true) + 1e-8) * gains;
    }
    return x + op.as_float32(prefix + name + "_bias", 1);
  };
  const auto clipped = [&](Value x, const char* name) {
    const double bound = op.number(name);
    return bound > 0 ? clip(x, -bound, bound) : x;
  };
  const Value forget = sigmoid(gate(0, state[1]));
  const Value input_gate = fed.size() == 4 ? sigmoid(gate(3, state[1])) : 1 - forget;
  const Value cell = rounded_like(
      op, prefix + "cell_state",
      clipped(forget * state[1] + input_gate * activate(op, gate(1, {})), "cell_clip"));
  Value output = sigmoid(gate(2, cell)) * activate(op, cell);
  for (const char* name : {"hidden_scale", "hidden_zero_point", "projection_clip"}) op.skip(name);
  if (const Value projection = op.as_float32(prefix + "projection", 2)) {
    const Value bias = op.as_float32(prefix + "projection_bias", 1);
    output = weighted(rounded_hidden(op, output), projection);
    output = clipped(bias ? output + bias : output, "projection_clip");
  }
  return {rounded_like(op, prefix + "output_state", output), cell};
}

Cell rnn_cell() { return {feed_rnn, advance_rnn, {{"state", "weights", 0}}}; }
Cell lstm_cell() {
  return {feed_lstm,
          advance_lstm,
          {{"output_state", "recurrent_to_output", -1}, {"cell_state", "input_to_output", 0}}};
}

/// Returns the outputs of all time steps, then the final state. The prefix "bw_" runs backwards.
Values scan(const Context& op, const Cell& cell, const std::string& prefix, Value input,
            Value aux_input = {}) {
  const int64_t time = op.flag("time_major") ? 0 : 1;
  const auto directed = [&](Value x) { return prefix == "bw_" ? reverse(x, time) : x; };
  const Values fed = map(cell.feed(op, prefix, input, aux_input), directed);
  const Values first = cell.first_state(op, prefix, dim_size(input, 1 - time));
  const auto iteration = [&](Value i, const Values& state) -> Iteration {
    const Values next =
        cell.advance(op, prefix, map(fed, [&](Value x) { return gather(x, i, time); }), state);
    return {next, {next[0]}};
  };
  // A streaming model takes one step in each run, and needs no loop.
  if (input.dim(time) == 1) {
    const Values last = iteration(Term(0).as(op.builder(), DType::Int64), first).state;
    return concatenated({unsqueeze(last[0], {time})}, last);
  }
  Values results = op.builder().loop(dim_size(input, time), {}, first, iteration);
  const Value outputs = reshape(results.back(), {dim_size(input, time), shape_of(results[0])});
  results.pop_back();
  return concatenated({directed(move_axis(outputs, 0, time))}, results);
}

template <Cell (*MakeCell)()>
Values lower_sequence(const Context& op) {
  return scan(op, MakeCell(), "", op.as_float32("input", 3));
}

/// Lowers a bidirectional layer. An auxiliary input with weights feeds both directions. Without
/// weights, it is the input of the backward direction.
template <Cell (*MakeCell)()>
Values lower_bidirectional(const Context& op) {
  const Value input = op.as_float32("input", 3);
  const Value aux = op.as_float32("aux_input", 3);
  const bool is_shared = op.has_operand("fw_aux_weights") || op.has_operand("fw_aux_to_forget");
  const Values forward = scan(op, MakeCell(), "fw_", input, is_shared ? aux : Value());
  const Values backward =
      scan(op, MakeCell(), "bw_", aux && !is_shared ? aux : input, is_shared ? aux : Value());
  const Values outputs = {forward[0], backward[0]};
  return concatenated(op.flag("merge") ? Values{concat(outputs, 2)} : outputs,
                      concatenated(sublist(forward, 1), sublist(backward, 1)));
}

Values lower_rnn(const Context& op) {
  const Value state = rnn_cell().once(op)[0];
  return {state, state};
}

/// Lowers NNAPI's LSTM. The first result is scratch space for the gates, whose contents Android
/// leaves unspecified.
Values lower_lstm(const Context& op) {
  const Values state = lstm_step(op);
  const Value width = dim_size(state[1], 1) * (op.has_operand("input_to_input") ? 4 : 3);
  return {expand(scalar_like(state[1], 0), {dim_size(state[1], 0), width}), state[0], state[1],
          state[0]};
}

/// Lowers NNAPI's SVDF, whose state has a last slot for the next features.
Values lower_svdf(const Context& op) {
  const Svdf next = svdf_step(op, 0);
  return {flatten(pad_axis(slice(next.memory, 2, 1, kToEnd), 2, 0, 1), 1), next.output};
}

}  // namespace

Value state_of(const Context& op, const std::string& name, Value batch, Value units) {
  const Value state = op.as_float32(name);
  return state.rank() == 0 ? expand(state, {batch, units}) : op.as_float32(name, 2);
}

Values lstm_step(const Context& op) { return lstm_cell().once(op); }

Svdf svdf_step(const Context& op, int64_t oldest) {
  const Value time_weights = op.as_float32("time_weights", 2);
  const Value features =
      unsqueeze(weighted(op.as_float32("input", 2), op.as_float32("feature_weights", 2)), {2});
  const Value batch = dim_size(features, 0);
  const Value state = reshape(state_of(op, "state", batch, num_elements(time_weights)),
                              {batch, shape_of(time_weights)});
  const Value past = slice(state, 2, oldest, oldest == 0 ? -1 : kToEnd);
  const Value memory = concat({past, rounded_like(op, "state", features)}, 2);
  const int64_t rank = op.positive("rank");
  const Value units = dim_size(memory, 1) / rank;
  Value y = sum(reshape(memory * time_weights, {batch, units, rank * dim_size(memory, 2)}), {2});
  if (op.has_operand("bias")) y = y + op.as_float32("bias", 1);
  return {activate(op, y), memory};
}

Lowerings recurrent_lowerings() {
  return {
      {"bidirectional_lstm", lower_bidirectional<lstm_cell>},
      {"bidirectional_rnn", lower_bidirectional<rnn_cell>},
      {"lstm", lower_lstm},
      {"rnn", lower_rnn},
      {"sequence_lstm", lower_sequence<lstm_cell>},
      {"sequence_rnn", lower_sequence<rnn_cell>},
      {"svdf", lower_svdf},
  };
}

}  // namespace graphferry::frontends::android
