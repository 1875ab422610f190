#include "backends/paddle/rewrite/rules.h"

// Recurrent layers, and lists of tensors.
namespace graphferry::backends::paddle {
namespace {

// The operands of a recurrent layer.
enum : size_t { kInput, kInputWeights, kStateWeights, kBiases, kLengths, kInitial, kPeepholes = 7 };

int64_t directions_of(const Use& use) { return use["direction"].text() == "bidirectional" ? 2 : 1; }

/// Those of one direction.
Strings usual_activations(Op op) {
  return op == Op::LSTM  ? Strings{"Sigmoid", "Tanh", "Tanh"}
         : op == Op::GRU ? Strings{"Sigmoid", "Tanh"}
                         : Strings{"Tanh"};
}

Strings activations_of(const Use& use, int64_t direction) {
  const Strings given = use["activations"].texts();
  Strings usual = usual_activations(use.node.op);
  const int64_t each = std::ssize(usual);
  return given.empty() ? usual : sublist(given, direction * each, (direction + 1) * each);
}

/// The hidden state before the first step, and for LSTM also the cell state.
Values initial_state(const Use& use) {
  const Value x = use.input(kInput);
  return map(iota(0, std::ssize(use.node.outputs) - 1), [&](int64_t i) {
    const Value given = use.input(kInitial + i);
    const Terms shape = {directions_of(use), extent(x, 1), use["hidden_size"].integer()};
    return given ? given : expand(scalar_like(x, 0), shape);
  });
}

Value biases_of(const Use& use) {
  if (use.input(kBiases)) return use.input(kBiases);
  const int64_t gates = use.node.op == Op::LSTM ? 4 : use.node.op == Op::GRU ? 3 : 1;
  const Ints shape = {directions_of(use), 2 * gates * use["hidden_size"].integer()};
  return use.builder().constant(Tensor::zeros(use.input(kInput).dtype(), shape));
}

/// A sequence without steps ends in a state of zeros, where Paddle keeps the initial one.
Values zero_if_empty(const Use& use, Values outputs) {
  const Value lengths = use.input(kLengths);
  for (size_t i = 1; lengths && i < outputs.size(); ++i)
    outputs[i] = outputs[i] * unsqueeze(cast(lengths > 0, outputs[i].dtype()), {1});
  return outputs;
}

/// One direction of a recurrent layer, as a loop.
class Cell {
 public:
  Cell(const Use& use, int64_t direction)
      : use_(use),
        direction_(direction),
        hidden_(use["hidden_size"].integer()),
        activations_(activations_of(use, direction)),
        state_weights_(transpose(own(use.input(kStateWeights)), {1, 0})),
        biases_(unstack(reshape(own(biases_of(use)), {2, -1}), 2, 0)) {}

  /// Gives the hidden state at each step, then the last state.
  Values run() const {
    const Value x = use_.input(kInput), lengths = use_.input(kLengths);
    const bool backwards = direction_ == 1 || use_["direction"].text() == "reverse";
    const Value steps = extent(x, 0);
    const Value projected =
        matmul(x, transpose(own(use_.input(kInputWeights)), {1, 0})) + biases_[0];
    const auto trip = [&](Value count, const Values& state) -> Trip {
      const Value time = backwards ? steps - 1 - count : count;
      Values next = step(gather(projected, time), state);
      if (!lengths) return {next, {next[0]}};
      const Value active = unsqueeze(time < cast(lengths, DType::Int64), {1});
      const Value item = where(active, next[0], 0);
      for (size_t i = 0; i < next.size(); ++i) next[i] = where(active, next[i], state[i]);
      return {next, {item}};
    };
    const Values initial = map(initial_state(use_), [&](Value all) { return own(all); });
    const Values results = use_.builder().loop(steps, {}, initial, trip);
    const Value items = reshape(results.back(), {extents(x, 0, 2), hidden_});
    return concatenated({backwards ? reverse(items, 0) : items},
                        sublist(results, 0, std::ssize(initial)));
  }

 private:
  Value own(Value all) const { return gather(all, direction_); }

  Value activate(size_t index, Value x) const {
    const std::optional<Op> op = find_op(activations_[index]);
    if (!op) refuse("the activation {} is not supported", activations_[index]);
    return emit(*op, {x});
  }

  Value recur(Value h) const { return matmul(h, state_weights_) + biases_[1]; }

  Values step(Value from_input, const Values& state) const {
    const Value h = state[0];
    if (use_.node.op == Op::RNN) return {activate(0, from_input + recur(h))};
    if (use_.node.op == Op::LSTM) return lstm_step(from_input + recur(h), state[1]);
    const Terms thirds(3, hidden_);  // Update, reset, candidate.
    const Values a = split(from_input, thirds, 1), b = split(recur(h), thirds, 1);
    const Value update = activate(0, a[0] + b[0]), reset = activate(0, a[1] + b[1]);
    const Value recalled =
        use_["linear_before_reset"].flag() ? reset * b[2] : split(recur(reset * h), thirds, 1)[2];
    return {(1 - update) * activate(1, a[2] + recalled) + update * h};
  }

  Values lstm_step(Value all, Value c) const {
    const Values gates = split(all, Terms(4, hidden_), 1);  // Input, output, forget, candidate.
    const auto gate = [&](int64_t index, Value seen) {
      const Value peepholes = use_.input(kPeepholes);
      if (!peepholes) return activate(0, gates[index]);
      const Value weights = slice(own(peepholes), 0, index * hidden_, (index + 1) * hidden_);
      return activate(0, gates[index] + weights * seen);
    };
    const Value next = gate(2, c) * c + gate(0, c) * activate(1, gates[3]);
    return {gate(1, next) * activate(2, next), next};
  }

  const Use& use_;
  int64_t direction_;
  int64_t hidden_;
  Strings activations_;
  Value state_weights_;
  Values biases_;
};

bool paddle_has_cell(const Use& use) {
  const Op op = use.node.op;
  const Strings first = activations_of(use, 0);
  const bool is_usual = first == usual_activations(op) || (op == Op::RNN && first[0] == "Relu");
  const auto is_weight = [&](size_t input) {
    return !use.input(input) || use.input(input).constant();
  };
  return is_usual && first == activations_of(use, directions_of(use) - 1) &&
         is_weight(kInputWeights) && is_weight(kStateWeights) && is_weight(kBiases) &&
         !use.input(kPeepholes) && (op != Op::GRU || use["linear_before_reset"].flag());
}

Values simplify_recurrent(const Use& use) {
  const bool backwards = use["direction"].text() == "reverse";
  if (paddle_has_cell(use) && !backwards) return {};
  if (paddle_has_cell(use) && !use.input(kLengths)) {
    Values outputs =
        use.again(concatenated({reverse(use.input(kInput), 0)}, sublist(use.inputs, 1)),
                  {{"direction", "forward"}});
    outputs[0] = reverse(outputs[0], 0);
    return outputs;
  }
  const std::vector<Values> runs = map(
      iota(0, directions_of(use)), [&](int64_t direction) { return Cell(use, direction).run(); });
  return zero_if_empty(use, map(iota(0, std::ssize(runs[0])), [&](int64_t i) {
                         return stack(map(runs, [&](const Values& run) { return run[i]; }),
                                      i == 0 ? 1 : 0);
                       }));
}

/// Paddle needs the biases and the initial state.
Values conform_recurrent(const Use& use) {
  const Value lengths = use.input(kLengths);
  const Values operands = {use.input(kInput), use.input(kInputWeights), use.input(kStateWeights),
                           biases_of(use), lengths ? cast(lengths, DType::Int32) : lengths};
  return zero_if_empty(use, use.again(concatenated(operands, initial_state(use))));
}

Value length_of(Value sequence) { return emit(Op::SequenceLength, {sequence}); }

/// Whether the two nodes overwrite an entry, as one source operator. Paddle's arrays can do that,
/// and append, and nothing else.
bool overwrites(const Node* erase, const Node* insert, const Flow& flow) {
  return erase != nullptr && insert != nullptr && erase->op == Op::SequenceErase &&
         insert->op == Op::SequenceInsert && flow.only_user(erase->outputs[0]) == insert &&
         erase->inputs.size() == 2 && insert->inputs.size() == 3 &&
         erase->inputs[1] == insert->inputs[2] && erase->origin && erase->origin == insert->origin;
}

/// Appends the entries of `from` between two positions.
Value append_entries(Value to, Value from, Value begin, Value end) {
  const auto append = [&](Value count, const Values& state) -> Trip {
    return {{emit(Op::SequenceInsert, {state[0], emit(Op::SequenceAt, {from, begin + count})})}};
  };
  return to.builder().loop(end - begin, {}, {to}, append)[0];
}

Value entries_before(Value sequence, Value position) {
  const Value empty =
      sequence.builder().emit(Op::SequenceEmpty, {}, {{"dtype", sequence.dtype()}})[0];
  return append_entries(empty, sequence, scalar_like(position, 0), position);
}

Values simplify_sequence_insert(const Use& use) {
  const Value sequence = use.input(0);
  if (!use.input(2) || overwrites(use.flow.producer(use.node.inputs[0]), &use.node, use.flow))
    return {};
  if (sequence.type().kind() == Type::Kind::EmptySequence)
    return use.again(sublist(use.inputs, 0, 2));
  const Value position = from_front(use.input(2), length_of(sequence));
  const Value head = emit(Op::SequenceInsert, {entries_before(sequence, position), use.input(1)});
  return {append_entries(head, sequence, position, length_of(sequence))};
}

Values simplify_sequence_erase(const Use& use) {
  const Value sequence = use.input(0);
  if (overwrites(&use.node, use.flow.only_user(use.node.outputs[0]), use.flow)) return {};
  const Value length = length_of(sequence);
  if (!use.input(1)) return {entries_before(sequence, length - 1)};
  const Value position = from_front(use.input(1), length);
  return {append_entries(entries_before(sequence, position), sequence, position + 1, length)};
}

/// Paddle takes the axis to be one that the entries have, counted from the front.
Values simplify_sequence_join(const Use& use) {
  const Value sequence = use.input(0);
  const Type entry = sequence.type().element();
  const bool stacks = use["new_axis"].flag();
  const int64_t given = use["axis"].integer();
  if (!entry.has_rank() && given >= 0) return {};
  const int64_t axis = normalize_axis(given, entry.rank() + (stacks ? 1 : 0));
  if (axis < entry.rank())
    return axis == given ? Values() : use.again(use.inputs, {{"axis", axis}});
  if (axis > 0) return {move_axis(use.again(use.inputs, {{"axis", 0}})[0], 0, axis)};
  const auto read = [&](Value position, const Values& /*state*/) -> Trip {
    return {{}, {emit(Op::SequenceAt, {sequence, position})}};
  };
  return use.builder().loop(length_of(sequence), {}, {}, read);
}

Values conform_sequence_at(const Use& use) {
  return use.again({use.input(0), use.indices(1, length_of(use.input(0)))});
}

}  // namespace

RuleBook sequence_rules() {
  return {
      {Op::ConcatFromSequence, {simplify_sequence_join}},
      {Op::GRU, {simplify_recurrent, conform_recurrent}},
      {Op::LSTM, {simplify_recurrent, conform_recurrent}},
      {Op::RNN, {simplify_recurrent, conform_recurrent}},
      {Op::SequenceAt, {nullptr, conform_sequence_at}},
      {Op::SequenceErase, {simplify_sequence_erase}},
      {Op::SequenceInsert, {simplify_sequence_insert}},
  };
}

}  // namespace graphferry::backends::paddle
