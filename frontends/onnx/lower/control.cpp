// Branches, loops, recurrent layers, sequences and optional values.

#include "frontends/onnx/lower/lowering.h"

namespace graphferry::frontends::onnx {
namespace {

Values results_of(OpView& op, size_t index, const Values& arguments) {
  require(index < op.source().blocks.size(), "a subgraph is missing");
  const common::SourceBlock& block = op.source().blocks[index];
  Values results = op.translator().run_block(block, block.arguments, arguments, block.results);
  require(!contains(results, Value()), "an output of its subgraph is never written");
  return results;
}

Values lower_if(OpView& op) {
  return op.builder().if_else(
      op.input("condition"), [&] { return results_of(op, 0, {}); },
      [&] { return results_of(op, 1, {}); });
}

Values lower_loop(OpView& op) {
  const Value condition = op.optional_input("condition");
  const auto as_declared = [&](Value scalar, const char* is_vector) {
    return op[is_vector].flag() ? unsqueeze(scalar, {0}) : scalar;
  };
  const auto body = [&](Value iteration, const Values& state) -> Iteration {
    const Values control = {
        as_declared(iteration, "counter_is_vector"),
        as_declared(op.builder().scalar(DType::Bool, 1), "condition_is_vector")};
    const Values results = results_of(op, 0, concatenated(control, state));
    require(results.size() > state.size(), "its body gives too few outputs");
    if (!condition && number_in(results[0]) != 1) {
      refuse(
          "it has no condition as an input, but its body computes one, which ONNX's specification "
          "ignores and onnxruntime obeys; give it the constant true as its second input");
    }
    const int64_t first_item = 1 + std::ssize(state);
    return {sublist(results, 1, first_item), sublist(results, first_item), results[0]};
  };
  return op.builder().loop(op.optional_input("max_iterations"), condition, op.inputs("rest"), body);
}

Values lower_scan(OpView& op) {
  const Values operands = op.inputs("rest");
  const int64_t scanned = op["num_scan_inputs"].integer(), states = std::ssize(operands) - scanned;
  require(scanned > 0 && states >= 0, "it scans {} of its {} operands", scanned, operands.size());
  const auto entry = [&](const char* list, int64_t i) {
    const Ints entries = op[list].ints();
    return i < std::ssize(entries) ? entries[i] : 0;
  };
  const Value iterations = dim_size(operands[states], entry("scan_input_axes", 0));
  const auto body = [&](Value iteration, Values arguments) -> Iteration {
    for (int64_t i = 0; i < scanned; ++i) {
      const Value index =
          entry("scan_input_directions", i) != 0 ? iterations - 1 - iteration : iteration;
      arguments.push_back(gather(operands[states + i], index, entry("scan_input_axes", i)));
    }
    const Values results = results_of(op, 0, arguments);
    return {sublist(results, 0, states), sublist(results, states)};
  };
  Values results = op.builder().loop(iterations, {}, sublist(operands, 0, states), body);
  for (int64_t i = 0; states + i < std::ssize(results); ++i) {
    Value& items = results[states + i];
    items = move_axis(entry("scan_output_directions", i) != 0 ? reverse(items, 0) : items, 0,
                      entry("scan_output_axes", i));
  }
  return results;
}

Values lower_recurrent(OpView& op) {
  const bool is_batch_first = op["layout"].flag();
  const Values operands = map(op.source().row->inputs, [&](const std::string& slot) {
    const Value x = op.optional_input(slot);
    return x && is_batch_first && (slot == "X" || slot.starts_with("initial")) ? move_axis(x, 0, 1)
                                                                               : x;
  });
  Attributes attributes = op.attributes_for(function_of(op));
  if (const Dim& hidden = op.input("R").dim(2); hidden.is_constant())
    attributes.set("hidden_size", hidden.value());
  // RNN's default lists an activation for each of two directions, even where there is one.
  if (function_of(op) == Op::RNN && op.has("activations") && op.input("W").dim(0) == 1 &&
      op["activations"].texts().size() == 2)
    attributes.set("activations", sublist(op["activations"].texts(), 0, 1));
  const Values results = op.builder().emit(function_of(op), operands, attributes);
  return map(results, [&](Value y) { return is_batch_first ? move_axis(y, -2, 0) : y; });
}

Value empty_sequence(OpView& op, DType dtype) {
  return op.builder().emit(Op::SequenceEmpty, {}, {{"dtype", dtype}})[0];
}

Values lower_sequence_of(OpView& op) {
  const Values tensors = op.inputs("rest");
  require(!tensors.empty(), "it has no operands");
  Value sequence = empty_sequence(op, tensors[0].dtype());
  for (Value tensor : tensors) sequence = emit(Op::SequenceInsert, {sequence, tensor});
  return {sequence};
}

Values lower_sequence_map(OpView& op) {
  const Values operands = op.inputs("rest");
  require(!operands.empty(), "it has no operands");
  Builder& builder = op.builder();
  const auto results_at = [&](Value position) {
    return results_of(op, 0, map(operands, [&](Value x) {
                        return x.type().is_sequence() ? emit(Op::SequenceAt, {x, position}) : x;
                      }));
  };
  const auto append = [&](Value position, Values sequences) -> Iteration {
    const Values results = results_at(position);
    for (size_t i = 0; i < sequences.size(); ++i)
      sequences[i] = emit(Op::SequenceInsert, {sequences[i], results.at(i)});
    return {sequences};
  };
  // The body is built once outside the loop, only to learn the types of its results.
  const Values empty = map(results_at(builder.scalar(DType::Int64, 0)),
                           [&](Value result) { return empty_sequence(op, result.dtype()); });
  return builder.loop(emit(Op::SequenceLength, {operands[0]}), {}, empty, append);
}

Values lower_split_to_sequence(OpView& op) {
  const Value x = op.input("X"), given = op.optional_input("split");
  const int64_t axis = op["axis"].integer();
  const bool drops_axis = !op["keepdims"].flag() && !given;
  if (given && given.rank() == 0 && !op["keepdims"].flag())
    refuse(
        "with a scalar split, ONNX's specification ignores keepdims = 0, and onnxruntime doesn't");
  Value sizes = given ? cast(given, DType::Int64) : op.builder().scalar(DType::Int64, 1);
  if (sizes.rank() == 0) sizes = expand(sizes, {(dim_size(x, axis) + sizes - 1) / sizes});
  const Value starts = cumulative_sum(sizes, 0, true);
  const auto append = [&](Value i, const Values& parts) -> Iteration {
    const Value start = gather(starts, i);
    const Value part =
        drops_axis ? gather(x, i, axis) : slice(x, axis, start, start + gather(sizes, i));
    return {{emit(Op::SequenceInsert, {parts[0], part})}};
  };
  return op.builder().loop(dim_size(sizes, 0), {}, {empty_sequence(op, x.dtype())}, append);
}

/// Lowers an operator on a sequence, whose position operand may be a one-element vector.
Values lower_at_position(OpView& op) {
  const Values operands = map(op.source().row->inputs, [&](const std::string& slot) {
    const Value operand = op.optional_input(slot);
    return slot == "position" ? scalar_if_single(operand) : operand;
  });
  return op.builder().emit(function_of(op), operands);
}

/// The IR has no optional values, so an optional input of the model counts as present.
Values lower_has_element(OpView& op) {
  return {op.builder().scalar(DType::Bool, op.optional_input("X") ? 1 : 0)};
}

}  // namespace

Lowerings control_lowerings() {
  return {
      {"at_position", lower_at_position},
      {"has_element", lower_has_element},
      {"if", lower_if},
      {"loop", lower_loop},
      {"recurrent", lower_recurrent},
      {"scan", lower_scan},
      {"sequence_map", lower_sequence_map},
      {"sequence_of", lower_sequence_of},
      {"split_to_sequence", lower_split_to_sequence},
  };
}

}  // namespace graphferry::frontends::onnx
