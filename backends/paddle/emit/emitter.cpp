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
  for (Value input : graph_.inputs()) {
    program_.inputs.push_back(declare(input.type(), Variable::Role::Input));
    program_.inputs.back()->has_gradient = is_float(input.dtype());
    program_.inputs.back()->is_dynamic = true;
  }
  const Vars results = emit_region(graph_.body, program_.inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    // An output gives its name to its variable, so it can't share that variable.
    Var result = unfoldable(results[i]);  // The predictor would fold the fetch too.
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
  variable->has_gradient = is_weight;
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

void Emitter::emit_node(const Node& node) {
  const std::string& emission = table().find(node.op)->emission;
  const auto operand = [&](Value input) -> Operand { return (*this)[input]; };
  const Vars outputs = emission.empty() ? emit_from_table(node, support::map(node.inputs, operand))
                                        : emissions().at(emission)(*this, node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    variables_[node.outputs[i].id()] = outputs[i];
    if (outputs[i]->name.empty()) outputs[i]->name = node.outputs[i].name();
  }
}

}  // namespace graphferry::backends::paddle
