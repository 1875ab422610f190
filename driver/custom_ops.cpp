#include "driver/custom_ops.h"

#include <set>

#include "evaluator/evaluator.h"
#include "ir/build/layout.h"
#include "ir/custom_op.h"
#include "passes/rewrite.h"

namespace graphferry::driver {
namespace {

using ir::Value;
using ir::Values;

bool has_known_type(Value value) { return value.type().has_rank(); }

/// Leaves out the operators that are kept only because they read a tensor of unknown type.
std::set<std::string> custom_ops_in(const ir::Graph& graph) {
  std::set<std::string> names;
  for_each_node(graph.body, [&](const ir::Node& node) {
    if (node.op == ir::Op::Custom &&
        std::ranges::all_of(node.inputs, [](Value x) { return !x || has_known_type(x); }))
      names.insert(ir::CustomOp::decode(node.attributes).qualified_name());
  });
  return names;
}

/// Builds a tensor of this type. An unknown dimension is that of `model`, if it has one there.
/// Floats vary, so that later operators are tested. Integers are 0, which is valid as an index.
Value made_up(ir::Builder& builder, const ir::Type& type, Value model) {
  if (!type.has_rank()) return builder.scalar(type.dtype(), 0);
  ir::Terms sizes;
  for (int64_t axis = 0; axis < type.rank(); ++axis) {
    const bool is_in_model = model && model.type().has_rank() && axis < model.rank();
    sizes.push_back(type.shape()[axis].is_constant() ? ir::Term(type.shape()[axis].value())
                    : is_in_model                    ? ir::Term(dim_size(model, axis))
                                                     : ir::Term(1));
  }
  const Value zeros = expand(builder.scalar(type.dtype(), 0), sizes);
  if (!is_float(type.dtype())) return zeros;
  const Value wave = emit(ir::Op::Sin, {cast(positions(num_elements(zeros)), ir::DType::Float32)});
  return cast(reshape(wave, sizes), type.dtype());
}

ir::Graph without_custom_nodes(const ir::Graph& graph) {
  ir::Graph exposed = passes::rewrite(graph, {});
  int64_t number = 0;
  for (const ir::Node& node : exposed.body.nodes) {
    if (node.op != ir::Op::Custom) continue;
    const std::string name = fmt::format("{} {}", node.attributes["name"].text(), ++number);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i] || !has_known_type(node.inputs[i])) continue;
      exposed.body.results.push_back(node.inputs[i]);
      exposed.outputs.push_back({fmt::format("operand {} of {}", i, name), std::nullopt});
    }
  }
  const auto make_up = [](const ir::Node& node, const Values& operands,
                          const passes::Inliner& inliner) -> std::optional<Values> {
    if (node.op != ir::Op::Custom) return std::nullopt;
    return support::map(node.outputs, [&](Value output) {
      return made_up(inliner.builder, output.type(), operands.empty() ? Value() : operands[0]);
    });
  };
  return passes::rewrite(exposed, evaluator::folding(), make_up);
}

}  // namespace

Source with_custom_ops_of(const ir::Graph& source, Source converted) {
  for (const std::string& name : custom_ops_in(source)) converted.pass_through.emplace(name, "");
  return converted;
}

CheckResult check_around_custom_ops(const ir::Graph& source, const ir::Graph& converted,
                                    const CheckOptions& options, const checker::Setting& setting) {
  const std::set<std::string> names = custom_ops_in(source);
  if (names.empty()) return checker::check_graphs(source, converted, options, setting);
  support::require(
      options.expect.empty(),
      "--expect can't be used with --pass-through, since graphferry can't compute the outputs");
  checker::Setting around;
  around.title = setting.title;
  around.effort = setting.effort;
  if (setting.runtimes.converted)
    around.runtimes.converted = {setting.runtimes.converted->name, {}, "it needs a plugin"};
  CheckResult result = checker::check_graphs(without_custom_nodes(source),
                                             without_custom_nodes(converted), options, around);
  result.notes.push_back(
      fmt::format("{} was passed through and is not checked. Its operands were compared, and the "
                  "operators after it ran on made-up results, or are unchanged if the file doesn't "
                  "declare the types that they read",
                  support::join({names.begin(), names.end()})));
  return result;
}

}  // namespace graphferry::driver
