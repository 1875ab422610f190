#include "backends/paddle/rewrite/rules.h"
#include "passes/decompose/recurrent.h"

// Recurrent layers, and lists of tensors.
namespace graphferry::backends::paddle {
namespace {

using enum passes::RecurrentLayer::Operand;

passes::RecurrentLayer layer_of(const Use& use) {
  return {use.node.op, use.inputs, use.node.attributes};
}

bool paddle_has_cell(const Use& use) {
  const Op op = use.node.op;
  const passes::RecurrentLayer layer = layer_of(use);
  const Strings first = layer.activations(0);
  const bool is_supported =
      first == layer.default_activations() || (op == Op::RNN && first[0] == "Relu");
  const auto is_weight = [&](size_t input) {
    return !use.input(input) || use.input(input).constant();
  };
  return is_supported && first == layer.activations(layer.directions() - 1) &&
         is_weight(kInputWeights) && is_weight(kStateWeights) && is_weight(kBiases) &&
         !use.input(kPeepholes) && (op != Op::GRU || use["linear_before_reset"].flag());
}

Values simplify_recurrent(const Use& use) {
  const bool backwards = use["direction"].text() == "reverse";
  if (!paddle_has_cell(use) || (backwards && use.input(kLengths))) return use.emulated();
  if (!backwards) return {};
  Values outputs = use.again(concatenated({reverse(use.input(kInput), 0)}, sublist(use.inputs, 1)),
                             {{"direction", "forward"}});
  outputs[0] = reverse(outputs[0], 0);
  return outputs;
}

/// Supplies the biases and the initial state, which Paddle requires. Also zeroes the final state of
/// an empty sequence, for which Paddle returns the initial state.
Values conform_recurrent(const Use& use) {
  const passes::RecurrentLayer layer = layer_of(use);
  const Value lengths = use.input(kLengths);
  const Values operands = {use.input(kInput), use.input(kInputWeights), use.input(kStateWeights),
                           layer.biases(), lengths ? cast(lengths, DType::Int32) : lengths};
  return layer.zero_if_empty(use.again(concatenated(operands, layer.initial_state())));
}

Value length_of(Value sequence) { return emit(Op::SequenceLength, {sequence}); }

/// Whether an erase and an insert come from one source operator that overwrites an entry. Paddle's
/// arrays support only overwriting and appending.
bool overwrites(const Node* erase, const Node* insert, const Flow& flow) {
  return erase != nullptr && insert != nullptr && erase->op == Op::SequenceErase &&
         insert->op == Op::SequenceInsert && flow.only_user(erase->outputs[0]) == insert &&
         erase->inputs.size() == 2 && insert->inputs.size() == 3 &&
         erase->inputs[1] == insert->inputs[2] && erase->origin && erase->origin == insert->origin;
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
Values simplify_sequence_join(const Use& use) {
  const Value sequence = use.input(0);
  const Type entry = sequence.type().element();
  const bool stacks = use["new_axis"].flag();
  const int64_t given = use["axis"].integer();
  if (!entry.has_rank() && given >= 0) return {};
  const int64_t axis = normalize_axis(given, entry.rank() + (stacks ? 1 : 0));
  if (!stacks && use.format == Format::Json && !entry.shape()[axis].is_constant())
    return {concat_one_by_one(sequence, axis)};
  if (axis < entry.rank())
    return axis == given ? Values() : use.again(use.inputs, {{"axis", axis}});
  if (axis > 0) return {move_axis(use.again(use.inputs, {{"axis", 0}})[0], 0, axis)};
  const auto read = [&](Value position, const Values& /*state*/) -> Iteration {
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
