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

/// The variables of enclosing blocks in these slots of the block's operators. A protobuf graph's
/// branches and loops have to list them.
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

/// Ends a JSON graph's block. Paddle hands on the results' own memory, so each has to be a
/// different tensor that the block computes.
void yield(Emitter& out, Block& block, const Vars& results) {
  for (Var result : results) {
    const bool is_argument =
        support::contains(block.arguments, result) && !result->type.is_sequence();
    const bool is_own =
        out.is_local(result) && !is_argument && !support::contains(block.results, result);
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
  // There is no else: each block runs or not, and `select_input` picks from the one that did.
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

/// Runs `body` on the state, which it may overwrite, while the condition holds. The body gives the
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
    for (Var variable : state) ++variable->depth;  // For this while, the block owns them.
    Vars next = body(state);
    for (Var variable : state) --variable->depth;
    // All are read before any is written.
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

/// Paddle loses an empty tensor that enters or leaves a block. One that may be empty travels with a
/// spare slice.
class Carrier {
 public:
  Carrier(Emitter& out, const ir::Values& values)
      : out_(out),
        axes_(support::map(values, [&](Value value) { return out.emptiness().axes(value); })) {}

  /// These take the variables of the values from `first` on.
  Vars pack(Vars variables, size_t first = 0) const {
    for (size_t i = 0; i < axes_.size(); ++i)
      variables[first + i] = out_.lengthen(variables[first + i], axes_[i]);
    return variables;
  }

  Vars unpack(Vars variables, size_t first = 0) const {
    for (size_t i = 0; i < axes_.size(); ++i)
      variables[first + i] = out_.shorten(variables[first + i], axes_[i]);
    return variables;
  }

 private:
  Emitter& out_;
  std::vector<support::Ints> axes_;
};

Vars emit_if(Emitter& out, const Node& node) {
  const Carrier carrier(out, node.outputs);
  return carrier.unpack(if_else(
      out, out[node.inputs[0]], types_of(node.outputs),
      [&] { return carrier.pack(out.emit_region(node.regions[0], {})); },
      [&] { return carrier.pack(out.emit_region(node.regions[1], {})); }));
}

/// A loop's items, joined. Paddle can't join none, and the IR then has 0 for each open extent.
Var stack_items(Emitter& out, Var array, Var iterations, const Type& type) {
  support::Ints open = support::iota(0, type.rank());
  std::erase_if(open, [&](int64_t axis) { return type.shape()[axis].is_constant(); });
  const auto some = [&] {
    return Vars{
        out.lengthen(join_array(out, array, type, {{"axis", 0}, {"new_axis", false}}), open)};
  };
  const auto none = [&] {
    const auto or_spare = [](const ir::Dim& dim) { return dim.is_constant() ? dim : 1; };
    return Vars{out.fill({type.dtype(), support::map(type.shape(), or_spare)},
                         out.scalar(type.dtype(), 0))};
  };
  Var any = out.call("greater_than", {iterations, out.scalar(DType::Int64, 0)}, {DType::Bool, {}});
  return out.shorten(if_else(out, any, {type}, some, none)[0], open);
}

/// Paddle's loop has only a condition. So the state also has a counter, and an array for each item.
Vars emit_loop(Emitter& out, const Node& node) {
  const ir::Region& body = node.regions[0];
  const int64_t carried = std::ssize(node.inputs) - 2;
  const Types stacks = types_of(support::sublist(node.outputs, carried));
  Var limit = out[node.inputs[0]];
  const auto goes_on = [&](Value given, Var condition, Var counter) {
    if (limit == nullptr) return condition;
    Var within = out.call("less_than", {counter, limit}, condition->type);
    if (fixed_or_none(given) == support::Ints{1}) return within;
    return out.call("logical_and", {condition, within}, condition->type);
  };

  Vars state = {out.copy(out.scalar(DType::Int64, 0))};
  const Carrier carrier(out, support::sublist(body.arguments, 1));
  for (int64_t i = 0; i < carried; ++i) {
    const Value argument = body.arguments[1 + i];
    const support::Ints& at_risk = out.emptiness().axes(argument);
    state.push_back(at_risk.empty() ? out.take(node.inputs[2 + i], argument.type())
                                    : out.copy(out.lengthen(out[node.inputs[2 + i]], at_risk),
                                               out.declare(argument.type())));
  }
  for (const Type& stack : stacks) state.push_back(empty_array(out, Type::sequence_of(stack)));

  const auto trip = [&](const Vars& now) {
    const Vars arguments = carrier.unpack(support::sublist(now, 0, 1 + carried), 1);
    const Vars results = carrier.pack(out.emit_region(body, arguments), 1);
    for (size_t i = 1 + carried; i < now.size(); ++i) {
      // Paddle can't stack scalars, so each item gets its first axis here.
      const DType dtype = results[i]->type.dtype();
      Var item = out.table().at("unsqueeze2").takes(dtype) ? results[i]
                                                           : out.cast(results[i], DType::Float32);
      const Type rows(item->type.dtype(), support::concatenated({1}, item->type.shape()));
      Var row = out.cast(out.call("unsqueeze2", {item}, rows, {{"axes", support::Ints{0}}}), dtype);
      write_to_array(out, now[i], row, array_length(out, now[i]));
    }
    Var counter = out.call("elementwise_add", {now[0], out.scalar(DType::Int64, 1)}, now[0]->type);
    return support::concatenated(
        support::concatenated({goes_on(body.results[0], results[0], counter), counter},
                              support::sublist(results, 1, 1 + carried)),
        support::sublist(now, 1 + carried));
  };
  state = carrier.unpack(
      repeat(out, goes_on(node.inputs[1], out[node.inputs[1]], state[0]), state, trip), 1);
  for (size_t i = 0; i < stacks.size(); ++i)
    state[1 + carried + i] = stack_items(out, state[1 + carried + i], state[0], stacks[i]);
  return support::sublist(state, 1);
}

Vars emit_sequence_empty(Emitter& out, const Node& node) {
  return {empty_array(out, node.outputs[0].type())};
}

/// An insertion appends, or else overwrites what the erasure just before it has left in place.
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
