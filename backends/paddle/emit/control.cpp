#include <unordered_set>

#include "backends/paddle/emit/emitter.h"

namespace graphferry::backends::paddle {
namespace {

using ir::DType;
using ir::Node;
using ir::Type;
using ir::Types;
using ir::Value;
using Role = Variable::Role;

Types types_of(const ir::Values& values) {
  return support::map(values, [](Value value) { return value.type(); });
}

Vars declare_all(Emitter& out, const Types& types) {
  return support::map(types, [&](const Type& type) { return out.declare(type); });
}

/// Returns the variables of enclosing blocks that the block's operators have in these slots. In a
/// protobuf graph, a branch or a loop has to list them.
Vars outer_variables(const Block& block, std::vector<Slot> Operation::*slots) {
  std::unordered_set<Var> seen(block.locals.begin(), block.locals.end());
  Vars found;
  for (const Operation& op : block.ops) {
    for (const Slot& slot : op.*slots) {
      std::ranges::copy_if(slot.variables, std::back_inserter(found),
                           [&](Var variable) { return seen.insert(variable).second; });
    }
  }
  return found;
}

void add_with_block(Emitter& out, const std::string& key, Var condition, Block block) {
  const Vars written = outer_variables(block, &Operation::outputs);
  Vars read = outer_variables(block, &Operation::inputs);
  for (Var variable : key == "while" ? written : Vars()) {
    if (!support::contains(read, variable)) read.push_back(variable);
  }
  std::vector<Block> blocks;
  blocks.push_back(std::move(block));
  out.add(key, {condition, read}, {written, out.declare({DType::Bool, {}}, Role::Scopes)}, {},
          std::move(blocks));
}

/// Sets the results of a JSON graph's block. Paddle returns them without copying, so each has to be
/// a distinct tensor that the block computes.
void yield(Emitter& out, Block& block, const Vars& results) {
  for (Var result : results) {
    const bool is_argument =
        support::contains(block.arguments, result) && !result->type.is_sequence();
    // It also can't return one of oneDNN's tensors.
    const bool is_float32 = !result->type.is_sequence() && result->type.dtype() == DType::Float32;
    const bool is_own = out.is_local(result) && !is_float32 && !is_argument &&
                        !support::contains(block.results, result);
    block.results.push_back(is_own ? result : out.copy(result));
  }
}

using Branch = std::function<Vars()>;

Vars if_else(Emitter& out, Var condition, const Types& types, const Branch& then_branch,
             const Branch& else_branch) {
  if (out.is_json()) {
    std::vector<Block> blocks;
    for (const Branch* branch : {&then_branch, &else_branch})
      blocks.push_back(out.build_block([&](Block& block) { yield(out, block, (*branch)()); }));
    Vars results = declare_all(out, types);
    out.add("conditional_block", {condition}, {results}, {}, std::move(blocks));
    return results;
  }
  // A protobuf graph has no else: each branch is a conditional block, and `select_input` picks the
  // results of the one that ran.
  const auto run_if = [&](Var runs, const Branch& branch) {
    Vars results = declare_all(out, types);
    add_with_block(out, "conditional_block", runs, out.build_block([&](Block&) {
      const Vars computed = branch();
      for (size_t i = 0; i < results.size(); ++i) out.copy(computed[i], results[i]);
    }));
    return results;
  };
  const Vars if_true = run_if(condition, then_branch);
  const Vars if_false = run_if(out.call("logical_not", {condition}, condition->type), else_branch);
  Var mask = out.cast(condition, DType::Int32);
  return support::map(support::iota(0, std::ssize(types)), [&](int64_t i) {
    return out.call("select_input", {Vars{if_false[i], if_true[i]}, mask}, types[i]);
  });
}

/// Emits a while loop that runs `body` on the state, which it may overwrite. The body returns the
/// next condition, then the next state.
Vars repeat(Emitter& out, Var condition, const Vars& state,
            const std::function<Vars(const Vars&)>& body) {
  const Types types = support::map(state, [](Var variable) { return variable->type; });
  if (out.is_json()) {
    std::vector<Block> blocks;
    blocks.push_back(out.build_block([&](Block& block) {
      block.arguments = declare_all(out, types);
      yield(out, block, body(block.arguments));
    }));
    Vars results = declare_all(out, types);
    out.add("while", {out.copy(condition), state}, {results}, {}, std::move(blocks));
    return results;
  }
  const Vars targets = support::concatenated({out.copy(condition)}, state);
  add_with_block(out, "while", targets[0], out.build_block([&](Block&) {
    for (Var variable : state) ++variable->depth;  // Treat them as locals of the body.
    Vars next = body(state);
    for (Var variable : state) --variable->depth;
    // Copy results that alias a target first, so that no target is overwritten before it is read.
    for (size_t i = 0; i < next.size(); ++i) {
      if (next[i] != targets[i] && support::contains(targets, next[i])) next[i] = out.copy(next[i]);
    }
    for (size_t i = 0; i < next.size(); ++i) {
      if (next[i]->type.kind() == Type::Kind::EmptySequence && next[i] != targets[i])
        support::refuse("a .pdmodel's loop can't empty an array");
      if (next[i] != targets[i]) out.copy(next[i], targets[i]);
    }
  }));
  return state;
}

Var empty_array(Emitter& out, const Type& type) {
  return out.is_json() ? out.call("create_array", {}, type) : out.declare(type);
}

Var array_length(Emitter& out, Var array) {
  return out.call("lod_array_length", {array}, {DType::Int64, {1}});
}

void write_to_array(Emitter& out, Var array, Var x, Var position) {
  out.add("write_to_array", {x, position, out.is_json() ? array : nullptr}, {array});
}

Var join_array(Emitter& out, Var array, const Type& type, const ir::Attributes& how) {
  Var joined = out.declare(type);
  out.add("tensor_array_to_tensor", {array},
          {joined, out.declare({DType::Int32, {ir::Dim::unknown()}})}, how);
  return joined;
}

/// Adds a padding row to each tensor that may be empty while it enters or leaves a block, because
/// Paddle loses an empty tensor there.
class BlockPadding {
 public:
  BlockPadding(Emitter& out, const ir::Values& values)
      : out_(out),
        axes_(support::map(values, [&](Value value) { return out.emptiness().axes(value); })) {}

  /// `pack` adds the padding and `unpack` removes it. `variables[first]` holds the first value.
  Vars pack(Vars variables, size_t first = 0) const {
    for (size_t i = 0; i < axes_.size(); ++i)
      variables[first + i] = out_.append_padding(variables[first + i], axes_[i]);
    return variables;
  }

  Vars unpack(Vars variables, size_t first = 0) const {
    for (size_t i = 0; i < axes_.size(); ++i)
      variables[first + i] = out_.remove_padding(variables[first + i], axes_[i]);
    return variables;
  }

 private:
  Emitter& out_;
  std::vector<support::Ints> axes_;
};

Vars emit_if(Emitter& out, const Node& node) {
  const BlockPadding padding(out, node.outputs);
  return padding.unpack(if_else(
      out, out[node.inputs[0]], types_of(node.outputs),
      [&] { return padding.pack(out.emit_region(node.regions[0], {})); },
      [&] { return padding.pack(out.emit_region(node.regions[1], {})); }));
}

/// Concatenates a loop's scan outputs. Paddle can't concatenate an empty array, so after zero
/// iterations a branch builds the IR's result instead, which has 0 for each dynamic dimension.
Var stack_items(Emitter& out, Var array, Var iterations, const Type& type) {
  support::Ints dynamic_axes = support::iota(0, type.rank());
  std::erase_if(dynamic_axes, [&](int64_t axis) { return type.shape()[axis].is_constant(); });
  const auto if_any = [&] {
    return Vars{out.append_padding(join_array(out, array, type, {{"axis", 0}, {"new_axis", false}}),
                                   dynamic_axes)};
  };
  if (out.is_lite()) return if_any()[0];
  const auto if_none = [&] {
    const auto static_or_one = [](const ir::Dim& dim) { return dim.is_constant() ? dim : 1; };
    return Vars{out.fill({type.dtype(), support::map(type.shape(), static_or_one)},
                         out.scalar(type.dtype(), 0))};
  };
  Var any = out.call("greater_than", {iterations, out.scalar(DType::Int64, 0)}, {DType::Bool, {}});
  return out.remove_padding(if_else(out, any, {type}, if_any, if_none)[0], dynamic_axes);
}

/// Emits a Loop. Paddle's `while` has only a condition, so the state also gets an iteration
/// counter, and an array for each scan output.
Vars emit_loop(Emitter& out, const Node& node) {
  const ir::Region& body = node.regions[0];
  const int64_t carried = std::ssize(node.inputs) - 2;
  const Types stacks = types_of(support::sublist(node.outputs, carried));
  Var limit = out[node.inputs[0]];
  const auto should_continue = [&](Value given, Var condition, Var counter) {
    if (limit == nullptr) return condition;
    Var within = out.call("less_than", {counter, limit}, condition->type);
    if (constant_ints_or_empty(given) == support::Ints{1}) return within;
    return out.call("logical_and", {condition, within}, condition->type);
  };

  Vars state = {out.copy(out.scalar(DType::Int64, 0))};
  const BlockPadding padding(out, support::sublist(body.arguments, 1));
  for (int64_t i = 0; i < carried; ++i) {
    const Value argument = body.arguments[1 + i];
    const support::Ints& maybe_empty_axes = out.emptiness().axes(argument);
    state.push_back(maybe_empty_axes.empty()
                        ? out.take(node.inputs[2 + i], argument.type())
                        : out.copy(out.append_padding(out[node.inputs[2 + i]], maybe_empty_axes),
                                   out.declare(argument.type())));
  }
  for (const Type& stack : stacks) state.push_back(empty_array(out, Type::sequence_of(stack)));

  const auto run_iteration = [&](const Vars& current) {
    const Vars arguments = padding.unpack(support::sublist(current, 0, 1 + carried), 1);
    const Vars results = padding.pack(out.emit_region(body, arguments), 1);
    for (size_t i = 1 + carried; i < current.size(); ++i) {
      // Paddle can't stack scalars, so each item gets its first axis here.
      const DType dtype = results[i]->type.dtype();
      Var item = out.table().at("unsqueeze2").takes(dtype) ? results[i]
                                                           : out.cast(results[i], DType::Float32);
      const Type rows(item->type.dtype(), support::concatenated({1}, item->type.shape()));
      Var row = out.cast(out.call("unsqueeze2", {item}, rows, {{"axes", support::Ints{0}}}), dtype);
      write_to_array(out, current[i], row, array_length(out, current[i]));
    }
    Var counter =
        out.call("elementwise_add", {current[0], out.scalar(DType::Int64, 1)}, current[0]->type);
    return support::concatenated(
        support::concatenated({should_continue(body.results[0], results[0], counter), counter},
                              support::sublist(results, 1, 1 + carried)),
        support::sublist(current, 1 + carried));
  };
  state = padding.unpack(repeat(out, should_continue(node.inputs[1], out[node.inputs[1]], state[0]),
                                state, run_iteration),
                         1);
  for (size_t i = 0; i < stacks.size(); ++i)
    state[1 + carried + i] = stack_items(out, state[1 + carried + i], state[0], stacks[i]);
  return support::sublist(state, 1);
}

Vars emit_sequence_empty(Emitter& out, const Node& node) {
  return {empty_array(out, node.outputs[0].type())};
}

/// Emits SequenceInsert or SequenceErase. An erase emits no write, because the insert that follows
/// it overwrites the entry. Any other insert appends.
Vars emit_sequence_write(Emitter& out, const Node& node) {
  Var array = out.take(node.inputs[0], node.outputs[0].type());
  if (node.op == ir::Op::SequenceInsert) {
    write_to_array(out, array, out[node.inputs[1]],
                   node.inputs.size() > 2 ? out[node.inputs[2]] : array_length(out, array));
  }
  return {array};
}

Vars emit_sequence_length(Emitter& out, const Node& node) {
  return {out.reshape(array_length(out, out[node.inputs[0]]), {}, {})};
}

Vars emit_sequence_join(Emitter& out, const Node& node) {
  return {join_array(out, out[node.inputs[0]], node.outputs[0].type(), node.attributes)};
}

}  // namespace

Emissions control_emissions() {
  return {
      {"if", emit_if},
      {"loop", emit_loop},
      {"sequence_empty", emit_sequence_empty},
      {"sequence_join", emit_sequence_join},
      {"sequence_length", emit_sequence_length},
      {"sequence_write", emit_sequence_write},
  };
}

}  // namespace graphferry::backends::paddle
