#include "backends/paddle/rewrite/patterns.h"
#include "passes/decompose/recurrent.h"

// Recurrent layers, and lists of tensors.
namespace graphferry::backends::paddle {
namespace {

using enum passes::RecurrentLayer::Operand;

passes::RecurrentLayer layer_of(const Match& match) {
  return {match.node.op, match.inputs, match.node.attributes};
}

bool paddle_has_cell(const Match& match) {
  const Op op = match.node.op;
  const passes::RecurrentLayer layer = layer_of(match);
  const Strings first = layer.activations(0);
  const bool is_supported =
      first == layer.default_activations() || (op == Op::RNN && first[0] == "Relu");
  const auto is_weight = [&](size_t input) {
    return !match.input(input) || match.input(input).constant();
  };
  return is_supported && first == layer.activations(layer.directions() - 1) &&
         is_weight(kInputWeights) && is_weight(kStateWeights) && is_weight(kBiases) &&
         !match.input(kPeepholes) && (op != Op::GRU || match["linear_before_reset"].flag());
}

Values rewrite_recurrent(const Match& match) {
  const bool backwards = match["direction"].text() == "reverse";
  if (!paddle_has_cell(match) || (backwards && match.input(kLengths))) return match.emulated();
  if (!backwards) return {};
  Values outputs =
      match.rebuilt(concatenated({reverse(match.input(kInput), 0)}, sublist(match.inputs, 1)),
                    {{"direction", "forward"}});
  outputs[0] = reverse(outputs[0], 0);
  return outputs;
}

/// Supplies the biases and the initial state, which Paddle requires. Also zeroes the final state of
/// an empty sequence, for which Paddle returns the initial state.
Values adapt_recurrent(const Match& match) {
  const passes::RecurrentLayer layer = layer_of(match);
  const Value lengths = match.input(kLengths);
  const Values operands = {match.input(kInput), match.input(kInputWeights),
                           match.input(kStateWeights), layer.biases(),
                           lengths ? cast(lengths, DType::Int32) : lengths};
  return layer.zero_if_empty(match.rebuilt(concatenated(operands, layer.initial_state())));
}

Value length_of(Value sequence) { return emit(Op::SequenceLength, {sequence}); }

/// Whether an erase and an insert together overwrite an entry. Paddle's
/// arrays support only overwriting and appending.
bool overwrites(const Node* erase, const Node* insert, const UseDef& uses) {
  return erase != nullptr && insert != nullptr && erase->op == Op::SequenceErase &&
         insert->op == Op::SequenceInsert && uses.only_user(erase->outputs[0]) == insert &&
         erase->inputs.size() == 2 && insert->inputs.size() == 3 &&
         erase->inputs[1] == insert->inputs[2] && erase->attributes.find("to_overwrite") != nullptr;
}

/// Appends the entries of `from` between two positions.
Value append_entries(Value to, Value from, Value begin, Value end) {
  const auto append = [&](Value count, const Values& state) -> Iteration {
    return {{emit(Op::SequenceInsert, {state[0], emit(Op::SequenceAt, {from, begin + count})})}};
  };
  return to.builder().loop(end - begin, {}, {to}, append)[0];
}

Value entries_before(Value sequence, Value position) {
  const Value empty =
      sequence.builder().emit(Op::SequenceEmpty, {}, {{"dtype", sequence.dtype()}})[0];
  return append_entries(empty, sequence, scalar_like(position, 0), position);
}

Values rewrite_sequence_insert(const Match& match) {
  const Value sequence = match.input(0);
  if (!match.input(2) || overwrites(match.analysis<UseDef>().producer(match.node.inputs[0]),
                                    &match.node, match.analysis<UseDef>()))
    return {};
  if (sequence.type().kind() == Type::Kind::EmptySequence)
    return match.rebuilt(sublist(match.inputs, 0, 2));
  const Value position = from_front(match.input(2), length_of(sequence));
  const Value head = emit(Op::SequenceInsert, {entries_before(sequence, position), match.input(1)});
  return {append_entries(head, sequence, position, length_of(sequence))};
}

Values rewrite_sequence_erase(const Match& match) {
  const Value sequence = match.input(0);
  if (overwrites(&match.node, match.analysis<UseDef>().only_user(match.node.outputs[0]),
                 match.analysis<UseDef>()))
    return {};
  const Value length = length_of(sequence);
  if (!match.input(1)) return {entries_before(sequence, length - 1)};
  const Value position = from_front(match.input(1), length);
  return {append_entries(entries_before(sequence, position), sequence, position + 1, length)};
}

/// Concatenates in a loop, because Paddle 3.3 concatenates only entries that all have the same
/// shape (ArrayToTensorInferMeta).
Value concat_one_by_one(Value sequence, int64_t axis) {
  const Value length = length_of(sequence);
  const auto append = [&](Value iteration, const Values& state) -> Iteration {
    return {{concat({state[0], emit(Op::SequenceAt, {sequence, iteration + 1})}, axis)}};
  };
  const Value first = emit(Op::SequenceAt, {sequence, scalar_like(length, 0)});
  return sequence.builder().loop(length - 1, {}, {first}, append)[0];
}

/// Adapts ConcatFromSequence to Paddle, whose axis must be a non-negative axis of the entries.
Values rewrite_sequence_join(const Match& match) {
  const Value sequence = match.input(0);
  const Type entry = sequence.type().element();
  const bool stacks = match["new_axis"].flag();
  const int64_t given = match["axis"].integer();
  if (!entry.has_rank() && given >= 0) return {};
  const int64_t axis = normalize_axis(given, entry.rank() + (stacks ? 1 : 0));
  if (!stacks && !is_paddle_2(match) && !entry.shape()[axis].is_constant())
    return {concat_one_by_one(sequence, axis)};
  if (axis < entry.rank())
    return axis == given ? Values() : match.rebuilt(match.inputs, {{"axis", axis}});
  if (axis > 0) return {move_axis(match.rebuilt(match.inputs, {{"axis", 0}})[0], 0, axis)};
  const auto read = [&](Value position, const Values& /*state*/) -> Iteration {
    return {{}, {emit(Op::SequenceAt, {sequence, position})}};
  };
  return match.builder().loop(length_of(sequence), {}, {}, read);
}

Values adapt_sequence_at(const Match& match) {
  return match.rebuilt({match.input(0), nonnegative_indices(match, 1, length_of(match.input(0)))});
}

}  // namespace

PatternFamily sequence_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"concat-from-sequence", {ConcatFromSequence}, rewrite_sequence_join},
      {"recurrent-cells", {GRU, LSTM, RNN}, rewrite_recurrent},
      {"erase-by-copying", {SequenceErase}, rewrite_sequence_erase},
      {"insert-by-copying", {SequenceInsert}, rewrite_sequence_insert},
  };
  const common::Patterns adaptations = {
      {"recurrent-initial-state", {GRU, LSTM, RNN}, adapt_recurrent},
      {"wrap-sequence-position", {SequenceAt}, adapt_sequence_at},
  };
  return {rewrites, adaptations};
}

}  // namespace graphferry::backends::paddle
