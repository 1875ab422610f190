#include "passes/decompose/recurrent.h"

#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::passes {

/// One direction of a recurrent layer, as a loop.
class RecurrentLayer::Cell {
 public:
  Cell(const RecurrentLayer& layer, int64_t direction)
      : layer_(layer),
        direction_(direction),
        hidden_(layer.attributes_["hidden_size"].integer()),
        activations_(layer.activations(direction)),
        state_weights_(transpose(for_direction(layer.input(kStateWeights)), {1, 0})),
        biases_(unstack(reshape(for_direction(layer.biases()), {2, -1}), 2, 0)) {}

  /// Returns the hidden state at each time step, then the final state.
  Values run() const {
    const Value x = layer_.input(kInput), lengths = layer_.input(kLengths);
    const bool backwards = direction_ == 1 || layer_.attributes_["direction"].text() == "reverse";
    const Value time_steps = dim_size(x, 0);
    const Value projected =
        matmul(x, transpose(for_direction(layer_.input(kInputWeights)), {1, 0})) + biases_[0];
    const auto body = [&](Value count, const Values& state) -> Iteration {
      const Value time = backwards ? time_steps - 1 - count : count;
      Values next = time_step(gather(projected, time), state);
      if (!lengths) return {next, {next[0]}};
      const Value active = unsqueeze(time < cast(lengths, DType::Int64), {1});
      const Value item = where(active, next[0], 0);
      for (size_t i = 0; i < next.size(); ++i) next[i] = where(active, next[i], state[i]);
      return {next, {item}};
    };
    const Values initial =
        map(layer_.initial_state(), [&](Value all) { return for_direction(all); });
    const Values results = x.builder().loop(time_steps, {}, initial, body);
    const Value items = reshape(results.back(), {shape_of(x, 0, 2), hidden_});
    return concatenated({backwards ? reverse(items, 0) : items},
                        sublist(results, 0, std::ssize(initial)));
  }

 private:
  Value for_direction(Value all) const { return gather(all, direction_); }

  Value activate(size_t index, Value x) const {
    const std::optional<Op> op = find_op(activations_[index]);
    if (!op) refuse("the activation {} is not supported", activations_[index]);
    return emit(*op, {x});
  }

  Value recur(Value h) const { return matmul(h, state_weights_) + biases_[1]; }

  Values time_step(Value from_input, const Values& state) const {
    const Value h = state[0];
    if (layer_.op_ == Op::RNN) return {activate(0, from_input + recur(h))};
    if (layer_.op_ == Op::LSTM) return lstm_time_step(from_input + recur(h), state[1]);
    const Terms thirds(3, hidden_);  // Update, reset, candidate.
    const Values a = split(from_input, thirds, 1), b = split(recur(h), thirds, 1);
    const Value update = activate(0, a[0] + b[0]), reset = activate(0, a[1] + b[1]);
    const Value recalled = layer_.attributes_["linear_before_reset"].flag()
                               ? reset * b[2]
                               : split(recur(reset * h), thirds, 1)[2];
    return {(1 - update) * activate(1, a[2] + recalled) + update * h};
  }

  Values lstm_time_step(Value all, Value c) const {
    const Values gates = split(all, Terms(4, hidden_), 1);  // Input, output, forget, candidate.
    const auto gate = [&](int64_t index, Value seen) {
      const Value peepholes = layer_.input(kPeepholes);
      if (!peepholes) return activate(0, gates[index]);
      const Value weights =
          slice(for_direction(peepholes), 0, index * hidden_, (index + 1) * hidden_);
      return activate(0, gates[index] + weights * seen);
    };
    const Value next = gate(2, c) * c + gate(0, c) * activate(1, gates[3]);
    return {gate(1, next) * activate(2, next), next};
  }

  const RecurrentLayer& layer_;
  int64_t direction_;
  int64_t hidden_;
  Strings activations_;
  Value state_weights_;
  Values biases_;
};

Strings RecurrentLayer::default_activations() const {
  return op_ == Op::LSTM  ? Strings{"Sigmoid", "Tanh", "Tanh"}
         : op_ == Op::GRU ? Strings{"Sigmoid", "Tanh"}
                          : Strings{"Tanh"};
}

Strings RecurrentLayer::activations(int64_t direction) const {
  const Strings given = attributes_["activations"].texts();
  Strings usual = default_activations();
  const int64_t each = std::ssize(usual);
  return given.empty() ? usual : sublist(given, direction * each, (direction + 1) * each);
}

Values RecurrentLayer::initial_state() const {
  const Value x = input(kInput);
  return map(iota(0, op_ == Op::LSTM ? 2 : 1), [&](int64_t i) {
    const Value given = input(kInitial + i);
    const Terms shape = {directions(), dim_size(x, 1), attributes_["hidden_size"].integer()};
    return given ? given : expand(scalar_like(x, 0), shape);
  });
}

Value RecurrentLayer::biases() const {
  if (input(kBiases)) return input(kBiases);
  const int64_t gates = op_ == Op::LSTM ? 4 : op_ == Op::GRU ? 3 : 1;
  const Ints shape = {directions(), 2 * gates * attributes_["hidden_size"].integer()};
  return input(kInput).builder().constant(Tensor::zeros(input(kInput).dtype(), shape));
}

Values RecurrentLayer::zero_if_empty(Values outputs) const {
  const Value lengths = input(kLengths);
  for (size_t i = 1; lengths && i < outputs.size(); ++i)
    outputs[i] = outputs[i] * unsqueeze(cast(lengths > 0, outputs[i].dtype()), {1});
  return outputs;
}

Values RecurrentLayer::as_loops() const {
  const std::vector<Values> runs =
      map(iota(0, directions()), [&](int64_t direction) { return Cell(*this, direction).run(); });
  return zero_if_empty(map(iota(0, std::ssize(runs[0])), [&](int64_t i) {
    return stack(map(runs, [&](const Values& run) { return run[i]; }), i == 0 ? 1 : 0);
  }));
}

}  // namespace graphferry::passes
