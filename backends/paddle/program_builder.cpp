#include "backends/paddle/program_builder.h"

#include <utility>

#include "backends/paddle/barriers/barriers.h"
#include "ir/lazy_tensor.h"
#include "support/error.h"

namespace graphferry::backends::paddle {
namespace {

using ir::DType;
using ir::Type;

Setting make_setting(const SettingSpec& spec, const Row& row, const ir::Attributes& arguments) {
  if (spec.fixed) return {spec.name, spec.kind, *spec.fixed};
  const ir::Attribute& value = arguments[spec.argument];
  if (spec.kind == Kind::Int || spec.kind == Kind::Ints) {
    for (int64_t number : value.ints()) {
      if (!std::in_range<int32_t>(number))
        support::refuse("{} of {} is {}, but must fit in 32 bits", spec.name, row.type, number);
    }
  }
  const ir::Attribute* word = value.is_text() ? row.words.find(value.text()) : nullptr;
  return {spec.name, spec.kind, word == nullptr ? value : *word};
}

Vars in_slot(const std::vector<Vars>& operands, const support::Strings& slots,
             const std::string& slot) {
  const auto position = std::ranges::find(slots, slot) - slots.begin();
  return position < std::ssize(operands) && position < std::ssize(slots) ? operands[position]
                                                                         : Vars();
}

std::vector<Vars> variables_of(const Operands& operands) {
  return support::map(operands, [](const Operand& operand) { return operand.variables; });
}

bool any_input(const Call& call, bool Variable::*flag) {
  return std::ranges::any_of(call.inputs,
                             [&](const Vars& slot) { return std::ranges::any_of(slot, flag); });
}

/// Returns a type that holds `dtype`, and that oneDNN has no kernels for.
DType type_for_empty(DType dtype) {
  return is_float(dtype) ? DType::Float64 : dtype == DType::Int64 ? dtype : DType::Int32;
}

Type with_dynamic_axes(const Type& type, const support::Ints& axes) {
  ir::Shape shape = type.shape();
  for (int64_t axis : axes) shape[axis] = ir::Dim::unknown();
  return {type.dtype(), shape};
}

}  // namespace

support::Ints Variable::dims() const {
  if (!type.has_rank()) return support::Ints(type.largest_rank().value_or(1), -1);
  return support::map(type.shape(),
                      [](const ir::Dim& dim) { return dim.is_constant() ? dim.value() : -1; });
}

Var ProgramBuilder::declare(const Type& type, Variable::Role role) {
  const bool is_parameter = role == Variable::Role::Parameter;
  Type stored = type.with_dtype(stored_as(type.dtype()));
  // Lite has no scalars.
  if (is_lite() && type == Type(type.dtype(), {})) stored = Type(stored.dtype(), {1});
  program_.variables.push_back({stored, role, is_parameter ? 0 : depth_});
  Var variable = &program_.variables.back();
  (is_parameter ? program_.main : *block_).locals.push_back(variable);
  return variable;
}

Var ProgramBuilder::parameter(const ir::Tensor& data, const std::string& name) {
  if (is_lite() && data.dtype() == DType::Bool) {  // Lite can't load booleans.
    return in_main_block(
        [&] { return cast(parameter(lazy_cast(data, DType::Int32), name), DType::Bool); });
  }
  Var variable = declare(ir::Facts(data).type, Variable::Role::Parameter);
  const DType stored = variable->type.dtype();
  variable->data = lazy_cast(data.rank() == 0 ? data.reshaped(variable->dims()) : data, stored);
  variable->name = name;
  program_.parameters.push_back(variable);
  return variable;
}

Var ProgramBuilder::scalar(DType dtype, double value) {
  Var& shared = scalars_[{dtype, value}];
  if (shared == nullptr) shared = parameter(ir::Tensor::of(support::Floats{value}, {}).cast(dtype));
  return shared;
}

void ProgramBuilder::add(const std::string& key, const Operands& inputs, const Operands& outputs,
                         ir::Attributes arguments, std::vector<Block> blocks) {
  const Row& row = table_.at(key);
  for (const auto& [name, operands] : {std::pair("in_dtype", &inputs), {"dtype", &outputs}}) {
    if (arguments.find(name) == nullptr && !operands->empty() && !(*operands)[0].variables.empty())
      arguments.set(name, (*operands)[0].variables[0]->type.dtype());
  }
  for (const auto& [name, value] : row.defaults) {
    if (arguments.find(name) == nullptr) arguments.set(name, value);
  }
  Call& call = program_.calls.emplace_back(
      Call{key, variables_of(inputs), outputs.at(0).variables, arguments});
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    for (Var& input : call.inputs[slot]) {
      if (trips_faulty_pass(format_, {*input, call, slot})) input = copy(input);
      // An `assign` would be run in place too, so this copy is a pair of casts.
      if (is_json() && is_overwritten_while_shared({*input, call, slot}))
        input = cast(cast(input, DType::Float64), DType::Float32);
    }
  }
  const bool passes_gradient =
      row.has_gradient && (any_input(call, &Variable::has_gradient) || !blocks.empty());
  for (Var output : call.outputs) {
    output->producer = &call;
    output->has_gradient = passes_gradient && is_float(output->type.dtype());
    output->is_dynamic = any_input(call, &Variable::is_dynamic) || !blocks.empty();
    output->may_be_blocked = returns_blocked_layout(call);
  }

  Operation op = {row.type, {}, {}, {}, std::move(blocks)};
  for (const support::Strings& sources : row.operands) {
    Slot slot = {sources[0], {}, support::contains(row.lists, sources[0])};
    for (const std::string& source : sources) {
      if (!slot.variables.empty()) break;
      slot.variables = support::contains(row.inputs, source)
                           ? in_slot(call.inputs, row.inputs, source)
                           : Vars{as_tensor(arguments[source])};
    }
    op.inputs.push_back(std::move(slot));
  }
  for (const std::string& name : row.results) {
    Slot slot = {name, in_slot(variables_of(outputs), row.outputs, name),
                 support::contains(row.lists, name)};
    if (slot.variables.empty() && op.blocks.empty())
      slot.variables = {declare(Type::unranked(outputs[0].variables[0]->type.dtype()))};
    op.outputs.push_back(std::move(slot));
  }
  for (const SettingSpec& spec : row.settings)
    op.settings.push_back(make_setting(spec, row, arguments));
  block_->ops.push_back(std::move(op));
}

/// Turns an argument into a tensor. Many attributes of a protobuf graph are operands in JSON.
Var ProgramBuilder::as_tensor(const ir::Attribute& argument) {
  if (const auto* list = std::get_if<support::Ints>(&argument.storage())) {
    return shared(support::to_string(*list), [&] {
      return call("full_int_array", {}, {DType::Int64, {std::ssize(*list)}}, {{"value", *list}});
    });
  }
  const bool is_real = std::holds_alternative<double>(argument.storage());
  return call("full", {}, {is_real ? DType::Float32 : DType::Int32, {1}},
              {{"shape", support::Ints{1}}, {"value", argument}});
}

Var ProgramBuilder::shared(const std::string& key, const std::function<Var()>& make) {
  for (const auto& block : shared_) {
    if (const auto found = block.find(key); found != block.end()) return found->second;
  }
  Var made = make();
  return shared_.back()[key] = made;
}

Var ProgramBuilder::call(const std::string& key, const Operands& inputs, const Type& result,
                         const ir::Attributes& arguments) {
  Var output = declare(result);
  add(key, inputs, {output}, arguments);
  return output;
}

Var ProgramBuilder::cast(Var x, DType dtype) {
  if (x->type.dtype() == stored_as(dtype)) return x;
  // On ARM, Lite casts bytes only to float32, and int64 to bool not at all.
  const bool is_byte = is_integer(x->type.dtype()) && size_of(x->type.dtype()) == 1;
  if (is_lite() && dtype != DType::Float32 &&
      (is_byte || (x->type.dtype() == DType::Int64 && dtype == DType::Bool)))
    x = cast(x, DType::Float32);
  if (x->type.dtype() == stored_as(dtype)) return x;
  Var y = call("cast", {x}, x->type.with_dtype(dtype), {{"out_dtype", stored_as(dtype)}});
  // oneDNN casts these types, so Paddle 3.3 may overwrite a result that is still needed (see
  // `is_overwritten_while_shared`). It tracks the uses of a copy rightly.
  const bool by_onednn =
      support::contains(std::array{DType::Float32, DType::Int8, DType::UInt8}, x->type.dtype());
  return is_json() && by_onednn && x->is_dynamic ? copy(y) : y;
}

Var ProgramBuilder::reshape(Var x, const support::Ints& target, const ir::Shape& shape) {
  const bool lacks_scalar = is_lite() && target.empty();
  return call("reshape2", {x}, {x->type.dtype(), shape},
              {{"shape", lacks_scalar ? support::Ints{1} : target}});
}

Var ProgramBuilder::fill(const Type& type, Var value, Var shape) {
  if (is_lite() && type.dtype() == DType::Bool)
    return cast(fill(type.with_dtype(DType::Int32), cast(value, DType::Int32), shape), DType::Bool);
  Var filled = declare(type);
  // Lite's `fill_constant` mistakes a shared value for its own result.
  add(is_lite() ? "expand_v2" : "fill_constant", {value, shape}, {filled},
      {{"shape", shape == nullptr ? static_shape(filled->type.shape()).value() : support::Ints()}});
  return filled;
}

Var ProgramBuilder::append_padding(Var x, const support::Ints& axes) {
  if (axes.empty() || is_lite()) return x;
  const DType dtype = x->type.dtype();
  const DType padded = type_for_empty(dtype);
  support::Ints pairs(2 * x->type.rank(), 0);
  for (int64_t axis : axes) pairs[2 * axis + 1] = 1;
  return cast(call("pad", {cast(x, padded)}, with_dynamic_axes(x->type, axes).with_dtype(padded),
                   {{"paddings", pairs}, {"value", 0.0}}),
              dtype);
}

Var ProgramBuilder::remove_padding(Var x, const support::Ints& axes) {
  if (axes.empty() || is_lite()) return x;
  return cast(slice(cast(x, type_for_empty(x->type.dtype())), axes, 0, -1), x->type.dtype());
}

Var ProgramBuilder::slice(Var x, const support::Ints& axes, int64_t begin, int64_t end) {
  ir::Shape shape = x->type.shape();
  for (int64_t axis : axes) shape[axis] = end < 0 ? ir::Dim::unknown() : end - begin;
  const auto each = [&](int64_t number) { return support::Ints(axes.size(), number); };
  return call("slice", {x}, {x->type.dtype(), shape},
              {{"axes", axes},
               {"starts", each(begin)},
               {"ends", each(end)},
               {"infer_flags", each(1)},
               {"decrease_axis", support::Ints()}});
}

Var ProgramBuilder::copy(Var from, Var to) {
  if (to == nullptr) to = declare(from->type);
  // In a protobuf graph, declaring an array is enough to create an empty one.
  if (!is_json() && from->type.kind() == Type::Kind::EmptySequence) return to;
  add(is_json() && from->type.is_sequence() ? "assign_array" : "assign", {from}, {to});
  return to;
}

Var ProgramBuilder::unfoldable(Var x) {
  if (x->is_dynamic || format_ != Format::Protobuf) return x;
  // `constant_folding_pass` skips a variable that is written twice.
  return copy(x, copy(x));
}

Var ProgramBuilder::in_main_block(const std::function<Var()>& work) {
  Block* current = std::exchange(block_, &program_.main);
  const int depth = std::exchange(depth_, 0);
  Var result = work();
  block_ = current;
  depth_ = depth;
  return result;
}

Block ProgramBuilder::build_block(const std::function<void(Block&)>& work) {
  Block block;
  Block* outer = std::exchange(block_, &block);
  ++depth_;
  shared_.emplace_back();
  work(block);
  shared_.pop_back();
  --depth_;
  block_ = outer;
  return block;
}

}  // namespace graphferry::backends::paddle
