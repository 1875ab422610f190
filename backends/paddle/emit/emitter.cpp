#include "backends/paddle/emit/emitter.h"

#include "ir/lazy_tensor.h"
#include "passes/precision/precision.h"

namespace graphferry::backends::paddle {

using ir::Node;
using ir::Value;

const Emissions& emissions() {
  static const Emissions all = [] {
    Emissions merged;
    for (auto family : {control_emissions, layer_emissions, tensor_emissions})
      merged.merge(family());
    return merged;
  }();
  return all;
}

support::Ints constant_ints_or_empty(Value vector) {
  return vector && vector.constant() ? vector.constant().to_ints() : support::Ints();
}

Emitter::Emitter(const ir::Graph& graph, Format format, bool stores_fp16)
    : ProgramBuilder(format),
      graph_(graph),
      use_def_(graph),
      emptiness_(graph),
      weights_(graph, use_def_),
      stores_fp16_(stores_fp16),
      variables_(graph.value_count()),
      uses_(graph.value_count()) {}

Program Emitter::emit_graph() {
  const Vars inputs = support::map(graph_.inputs(), [&](Value input) {
    Var fed = declare(input.type(), Variable::Role::Input);
    fed->has_gradient = is_float(input.dtype());
    fed->is_dynamic = true;
    program_.inputs.push_back(fed);
    if (!is_lite()) return fed;
    // Lite can feed bytes and scalars, though it can't compute with them.
    fed->type =
        size_of(input.dtype()) == 1 ? input.type() : input.type().with_dtype(fed->type.dtype());
    return cast(input.rank() == 0 ? reshape(cast(fed, input.dtype()), {}, {}) : fed, input.dtype());
  });
  const Vars results = emit_region(graph_.body, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    // An output gives its name to its variable, so it can't share that variable.
    Var result = unfoldable(results[i]);  // The predictor would fold the fetch too.
    // Lite's Python API reads a boolean output with the wrong strides.
    if (is_lite() && result->type.dtype() == ir::DType::Bool)
      result = cast(result, ir::DType::Int32);
    const bool is_shared =
        result->role != Variable::Role::Local || support::contains(program_.outputs, result);
    const bool passes_through = !is_json() && result->role == Variable::Role::Input &&
                                graph_.body.results[i].name() == graph_.outputs[i].name;
    if (is_json() && results.size() > 1) {
      // Paddle 3.3's predictor merges equal operators, and then loses one of their outputs. It
      // skips an operator whose result is overwritten (common_subexpression_elimination_pass.cc).
      result = call("assign_", {copy(result)}, result->type);
    } else if (is_shared && !passes_through) {
      result = copy(result);
    }
    if (!result->type.has_rank())
      result->type = ir::Type::unranked(result->type.dtype(), graph_.outputs[i].largest_rank);
    program_.outputs.push_back(result);
  }
  remove_dead_code(program_);
  // Paddle's loaders disagree on what the weights file of a model without weights should be.
  if (program_.parameters.empty()) parameter(ir::Tensor::zeros(ir::DType::Float32, {1}), "unused");
  return std::move(program_);
}

Var Emitter::operator[](Value value) {
  if (!value) return nullptr;
  const ir::Tensor& data = value.constant();
  // Paddle can't load a parameter without elements.
  if (data && data.size() == 0) return fill(value.type(), scalar(value.dtype(), 0));
  Var& variable = variables_[value.id()];
  if (variable == nullptr) variable = parameter_for(value, data);
  variable->is_shared |= use_def_.use_count(value) > 1;
  ++uses_[value.id()];
  return variable;
}

Var Emitter::parameter_for(Value constant, const ir::Tensor& data) {
  const std::string& name = weights_.name_of(constant);
  const bool is_weight = weights_.is_trainable(constant);
  if (stores_fp16_ && is_weight && data.dtype() == ir::DType::Float32 && data.rank() > 1 &&
      passes::fits_fp16(data)) {
    return in_main_block(
        [&] { return cast(parameter(lazy_cast(data, ir::DType::Float16), name), data.dtype()); });
  }
  Var variable = parameter(data, name);
  variable->has_gradient = is_weight && data.dtype() == ir::DType::Float32;
  return variable;
}

Var Emitter::take(Value value, const ir::Type& type) {
  Var variable = (*this)[value];
  // An array from an outer block may be needed again in a loop's next iteration.
  const bool can_reuse =
      type.is_sequence() && is_local(variable) && uses_[value.id()] == use_def_.use_count(value);
  if (!can_reuse) return copy(variable, declare(type));
  variable->type = type.with_dtype(variable->type.dtype());
  return variable;
}

Vars Emitter::emit_from_table(const Node& node, const Operands& inputs,
                              const ir::Attributes& arguments) {
  return emit_from_table(table().find(node.op)->key, node, inputs, arguments);
}

Vars Emitter::emit_from_table(const std::string& key, const Node& node, const Operands& inputs,
                              const ir::Attributes& arguments) {
  ir::Attributes all = node.attributes;
  // Some kernels, such as that of `split`, are silently wrong on a negative axis.
  if (const ir::Attribute* axis = all.find("axis");
      axis != nullptr && node.inputs[0].type().has_rank())
    all.set("axis", support::normalize_axis(axis->integer(), node.inputs[0].rank()));
  for (const auto& [name, value] : arguments) all.set(name, value);
  Vars outputs = support::map(node.outputs, [&](Value output) { return declare(output.type()); });
  const Row& row = table().at(key);
  const bool is_list = support::contains(row.lists, row.outputs[0]);
  add(key, inputs, is_list ? Operands{outputs} : Operands(outputs.begin(), outputs.end()), all);
  return outputs;
}

Var Emitter::dynamic_sizes(Value vector) {
  if (!vector || vector.constant()) return nullptr;
  return cast((*this)[vector], is_json() ? ir::DType::Int64 : ir::DType::Int32);
}

Var Emitter::shape_of(Var x) {
  const ir::Dim rank = x->type.has_rank() ? ir::Dim(x->type.rank()) : ir::Dim::unknown();
  return call("shape", {x}, {is_json() ? ir::DType::Int64 : ir::DType::Int32, {rank}});
}

Vars Emitter::emit_region(const ir::Region& region, const Vars& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) variables_[region.arguments[i].id()] = arguments[i];
  for (const Node& node : region.nodes) {
    if (is_silu_sigmoid(node, use_def_)) continue;
    support::with_location(node.origin ? to_string(*node.origin) : std::string(name_of(node.op)),
                           [&] { emit_node(node); });
  }
  return support::map(region.results, [&](Value result) { return (*this)[result]; });
}

Vars Emitter::emit_outputs(const Node& node) {
  const auto is_scalar = [](Value value) { return value.type() == ir::Type(value.dtype(), {}); };
  const Value result = node.outputs[0];
  // In Lite a scalar is a vector of one element, which a reshape gives in every release.
  if (is_lite() && has_trait(node.op, ir::Trait::Reshapes) &&
      (is_scalar(node.inputs[0]) || is_scalar(result)))
    return {reshape((*this)[node.inputs[0]], support::Ints(result.rank(), 1), result.shape())};
  const std::string& emission = table().find(node.op)->emission;
  const auto operand = [&](Value input) -> Operand { return (*this)[input]; };
  Vars outputs = emission.empty() ? emit_from_table(node, support::map(node.inputs, operand))
                                  : emissions().at(emission)(*this, node);
  const bool drops_axes = node.op == ir::Op::Gather || node.op == ir::Op::GatherND ||
                          has_trait(node.op, ir::Trait::AlongAxes);
  if (is_lite() && drops_axes && is_scalar(result)) outputs[0] = reshape(outputs[0], {}, {});
  return outputs;
}

void Emitter::emit_node(const Node& node) {
  const Vars outputs = emit_outputs(node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    variables_[node.outputs[i].id()] = outputs[i];
    if (outputs[i]->name.empty()) outputs[i]->name = node.outputs[i].name();
  }
}

}  // namespace graphferry::backends::paddle
