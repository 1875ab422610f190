#include "frontends/paddle/lower/arbitrary_signs.h"
#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceBlock;

const SourceBlock& block_of(Context& op, size_t index) {
  require(index < op.source().blocks.size(), "it lacks a block");
  return op.source().blocks[index];
}

/// The placeholder that paddle.jit stores in an unassigned Python variable, whatever type the
/// variable has later.
constexpr float kUnassigned = 1.77113e27F;

/// Returns `value`, or an absent value if it is the kUnassigned placeholder.
Value if_assigned(Value value) {
  const bool is_number = value && value.constant() && value.constant().size() == 1;
  return is_number && static_cast<float>(value.constant().to_floats()[0]) == kUnassigned ? Value()
                                                                                         : value;
}

Value or_unassigned(Context& op, Value value) {
  return value ? value : op.builder().constant(Tensor::of(std::vector{kUnassigned}));
}

/// Prepares a value to enter or leave a block: refuses one whose notes are needed, since they would
/// be lost, and drops a placeholder.
Value passed(Context& op, Value value) {
  require_static_rank(op.translator(), value);
  require_definite_signs(op.translator(), value);
  if (op.translator().is_complex(value))
    refuse("a complex tensor is passed through it; pass the result of paddle.as_real instead");
  return if_assigned(value);
}

Values peek_all(Context& op, const Strings& variables) {
  return map(variables, [&](const std::string& variable) {
    return passed(op, op.translator().peek(variable));
  });
}

Values run_block(Context& op, const SourceBlock& block, const Strings& variables,
                 const Values& values, const Strings& wanted) {
  return map(op.translator().run_block(block, variables, values, wanted),
             [&](Value value) { return passed(op, value); });
}

/// Writes the trailing entries of `values` to `variables`, and returns the leading entries.
Values write_back(Context& op, const Strings& variables, Values values) {
  for (Value& value : values) value = or_unassigned(op, value);
  const size_t first = values.size() - variables.size();
  for (size_t i = 0; i < variables.size(); ++i)
    op.translator().write(variables[i], values[first + i]);
  return sublist(values, 0, static_cast<int64_t>(first));
}

/// Reshapes `value` to the shape of `model` if both have one element. Paddle mixes scalars and
/// one-element vectors freely, which would leave the rank unknown where two control paths merge.
Value ranked_like(Value model, Value value) {
  const auto is_one_number = [](Value x) {
    return x && !x.type().is_sequence() && x.type().has_rank() && element_count(x.shape()) == 1;
  };
  return is_one_number(model) && is_one_number(value) ? reshape(value, {shape_of(model)}) : value;
}

Values ranked_like(const Values& models, Values values) {
  for (size_t i = 0; i < std::min(models.size(), values.size()); ++i)
    values[i] = ranked_like(models[i], values[i]);
  return values;
}

bool reads_before_writing(const SourceBlock& block, const std::string& variable) {
  const auto has_it = [&](const auto& slot) { return contains(slot.second, variable); };
  for (const common::SourceOp& op : block.ops) {
    const auto passes_it = [&](const SourceBlock& inner) {
      return reads_before_writing(inner, variable);
    };
    if (std::ranges::any_of(op.inputs, has_it) || std::ranges::any_of(op.blocks, passes_it))
      return true;
    if (std::ranges::any_of(op.outputs, has_it)) return false;
  }
  return contains(block.results, variable);
}

/// Replaces scalar zero placeholders in a loop's initial state with absent values. Paddle uses such
/// a zero for a variable that is first assigned in the loop, whatever its type. Absent state also
/// starts as zeros, but has the right type.
Values without_stand_ins(Values state, const Strings& variables, const SourceBlock& body) {
  for (size_t i = 0; i < std::min(state.size(), variables.size()); ++i) {
    const Tensor initial = state[i] ? state[i].constant() : Tensor();
    const bool is_zero = initial && initial.rank() == 0 && initial.to_floats()[0] == 0;
    if (is_zero && !reads_before_writing(body, variables[i])) state[i] = {};
  }
  return state;
}

/// Lowers `while`. In a protobuf graph, the loop keeps its state in outer variables and rereads its
/// condition variable. In a JSON graph, it also passes state as block arguments, and yields the
/// condition first.
Values lower_while(Context& op) {
  const SourceBlock& body = block_of(op, 0);
  const Value condition = op.input("Condition");
  const Values arguments = map(op.inputs("State"), [&](Value x) { return passed(op, x); });
  const Strings variables = concatenated(body.arguments, body.outer_writes);
  const Strings yielded = body.results.empty() ? op.source().inputs.at("Condition") : body.results;
  const auto trip = [&](Value /*iteration*/, const Values& state) -> Iteration {
    const Values results =
        run_block(op, body, variables, state, concatenated(yielded, body.outer_writes));
    return {.state = ranked_like(state, sublist(results, 1)), .condition = results[0]};
  };
  const Values initial =
      without_stand_ins(concatenated(arguments, peek_all(op, body.outer_writes)), variables, body);
  return write_back(op, body.outer_writes, op.builder().loop({}, condition, initial, trip));
}

/// Lowers Fluid's StaticRNN. Inside its block, the name of an input or output refers to one time
/// step of it. Each of `ex_states` is the previous value of the matching entry of `states`.
Values lower_recurrent(Context& op) {
  const SourceBlock& body = block_of(op, 0);
  const auto oriented = [backwards = op["reverse"].flag()](Value x) {
    return backwards ? reverse(x, 0) : x;
  };
  const Values sequences = map(op.inputs("inputs"), oriented);
  require(!sequences.empty() && op.output_count("outputs") > 0, "it needs an input and an output");
  const Strings variables = concatenated(op.source().inputs.at("inputs"), op["ex_states"].texts());
  const Strings wanted = concatenated(op["states"].texts(), op.source().outputs.at("outputs"));
  const auto trip = [&](Value step, const Values& state) -> Iteration {
    const Values rows = map(sequences, [&](Value x) { return gather(x, step); });
    const Values results = run_block(op, body, variables, concatenated(rows, state), wanted);
    return {sublist(results, 0, std::ssize(state)), sublist(results, std::ssize(state))};
  };
  const Values initial = op.inputs("initial_states");
  return map(
      sublist(op.builder().loop(dim_size(sequences[0], 0), {}, initial, trip), std::ssize(initial)),
      oriented);
}

/// Runs the first block if `condition` is true, and otherwise the second block, if there is one.
/// Outer variables that the chosen block doesn't write keep their values.
Values branch(Context& op, Value condition) {
  Strings written;
  for (const SourceBlock& block : op.source().blocks)
    written = concatenated(written, block.outer_writes);
  const Values before = peek_all(op, written);
  const auto run = [&](size_t index) {
    if (index > 0 && index >= op.source().blocks.size()) return Values(before);
    const SourceBlock& block = block_of(op, index);
    const Values all = run_block(op, block, {}, {}, concatenated(block.results, written));
    const int64_t yielded = std::ssize(block.results);
    return concatenated(sublist(all, 0, yielded), ranked_like(before, sublist(all, yielded)));
  };
  return write_back(op, written,
                    op.builder().if_else(
                        condition, [&] { return run(0); }, [&] { return run(1); }));
}

Values lower_if(Context& op) { return branch(op, op.input("Cond")); }

Values lower_conditional_block(Context& op) {
  if (op["is_scalar_condition"].flag()) return lower_if(op);
  // Without is_scalar_condition, Paddle ignores Cond and runs the block if no input is empty.
  op.inputs("Cond");
  Value runs = op.builder().scalar(DType::Bool, 1);
  for (Value input : op.inputs("Input")) runs = runs & (num_elements(input) > 0);
  return branch(op, runs);
}

/// Selects the entry of X that Mask indexes. The variables of branches that didn't run may have no
/// value, so X is not read as an ordinary input.
Values lower_select_input(Context& op) {
  require(op.source().inputs.contains("X"), "the input X is missing");
  const Values choices = peek_all(op, op.source().inputs.at("X"));
  const Value mask = op.input("Mask");
  Value chosen = choices[0];
  for (int64_t i = 1; i < std::ssize(choices); ++i) {
    const Value choice = ranked_like(chosen, choices[i]);
    chosen = op.builder().if_else(
        equal(mask, i), [&] { return Values{choice}; }, [&] { return Values{chosen}; })[0];
  }
  return {or_unassigned(op, chosen)};
}

Value position_of(Context& op) { return reshape(op.input("I"), {}); }

Values lower_create_array(Context& op) { return {empty_array(op, op.dtype("dtype"))}; }

/// Writes X to a tensor array at index I, and grows the array if needed. Paddle leaves any skipped
/// entries unreadable, so we can fill them with any value.
Values lower_array_write(Context& op) {
  const Value x = op.input("X");
  const Value index = cast(position_of(op), DType::Int64);
  Value array = if_assigned(op.before_writing("Out"));
  // A protobuf graph only declares its arrays, and a JSON graph may create one with the wrong type.
  if (!array || array.type().kind() == Type::Kind::EmptySequence)
    array = empty_array(op, x.dtype());
  const bool is_first = array.type().kind() == Type::Kind::EmptySequence && index.constant() &&
                        index.constant().to_ints()[0] == 0;
  if (is_first || op.notes(op.input("I")).counted == array)
    return {emit(Op::SequenceInsert, {array, x})};
  const auto append = [&](Value /*trip*/, const Values& state) -> Iteration {
    return {{emit(Op::SequenceInsert, {state[0], x})}};
  };
  const Value grown =
      op.builder().loop(index + 1 - emit(Op::SequenceLength, {array}), {}, {array}, append)[0];
  const Value erased = emit(Op::SequenceErase, {grown, index}, {{"to_overwrite", 1}});
  return {emit(Op::SequenceInsert, {erased, x, index})};
}

Values lower_array_read(Context& op) {
  return {emit(Op::SequenceAt, {op.input("X"), position_of(op)})};
}

Values lower_array_pop(Context& op) {
  const Values operands = {op.input("X"), op.scalar("index")};
  return {emit(Op::SequenceErase, operands), emit(Op::SequenceAt, operands)};
}

Values lower_array_length(Context& op) {
  require(op.source().inputs.contains("X"), "the input X is missing");
  const Value array = peek_all(op, op.source().inputs.at("X"))[0];
  if (!array || array.type().kind() == Type::Kind::EmptySequence)
    return {op.builder().integers({0})};
  const Value length = unsqueeze(emit(Op::SequenceLength, {array}), {0});
  op.notes(length).counted = array;
  return {length};
}

/// Concatenates or stacks a tensor array. Also returns each tensor's dimension on that axis.
Values lower_array_to_tensor(Context& op) {
  const Value array = op.input("X");
  const int64_t axis = op["axis"].integer();
  const Value joined =
      emit(Op::ConcatFromSequence, {array}, {{"axis", axis}, {"new_axis", op["use_stack"]}});
  const Type element = array.type().element();
  if (!element.has_rank() || axis >= element.rank() || axis < -element.rank()) return {joined};
  const auto measure = [&](Value i, const Values& /*state*/) -> Iteration {
    return {{}, {dim_size(emit(Op::SequenceAt, {array, i}), axis)}};
  };
  return {joined, cast(op.builder().loop(emit(Op::SequenceLength, {array}), {}, {}, measure)[0],
                       DType::Int32)};
}

Values lower_nothing(Context& /*op*/) { return {}; }

/// Copies a tensor or a tensor array. A protobuf graph only declares its arrays, so an array that
/// was never written is empty.
Values lower_assign(Context& op) {
  require(op.source().inputs.contains("X"), "the input X is missing");
  const std::string& variable = op.source().inputs.at("X")[0];
  if (op.translator().is_tensor(variable) || op.translator().peek(variable)) return {op.input("X")};
  return {empty_array(op, DType::Float32)};
}

Values lower_pass_on(Context& op) { return {op.input(op.source().row->inputs[0])}; }

}  // namespace

Lowerings control_lowerings() {
  return {
      {"array_length", lower_array_length},
      {"array_pop", lower_array_pop},
      {"array_read", lower_array_read},
      {"array_to_tensor", lower_array_to_tensor},
      {"array_write", lower_array_write},
      {"assign", lower_assign},
      {"conditional_block", lower_conditional_block},
      {"create_array", lower_create_array},
      {"if", lower_if},
      {"nothing", lower_nothing},
      {"pass_on", lower_pass_on},
      {"recurrent", lower_recurrent},
      {"select_input", lower_select_input},
      {"while", lower_while},
  };
}

}  // namespace graphferry::frontends::paddle
