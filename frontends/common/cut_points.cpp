// The parts of the translator that tell a user where a model can be cut.
#include "frontends/common/cut.h"
#include "frontends/common/translator.h"
#include "support/error.h"

namespace graphferry::frontends::common {
namespace {

/// Returns, for each value of the graph, whether the contents of an input affect it.
std::vector<bool> find_data_dependent_values(const ir::Graph& graph) {
  std::vector<bool> is_data(graph.value_count());
  for (ir::Value input : graph.inputs()) is_data[input.id()] = true;
  for (const ir::Node& node : graph.body.nodes) {
    bool reads_data = false;
    for_each_use(node, [&](ir::Value operand) { reads_data |= is_data[operand.id()]; });
    for (ir::Value output : node.outputs)
      is_data[output.id()] = reads_data && node.op != ir::Op::Shape;
  }
  return is_data;
}

}  // namespace

ir::Value Translator::try_as_output(const std::string& variable) {
  const Binding* binding = find(variable);
  if (binding == nullptr || !binding->value || binding->value.type().is_sequence()) return {};
  const support::Strings warnings = result_.warnings;
  ir::Value value;
  try {
    value = finish_output(variable, public_name_of(variable));
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
  }
  result_.warnings = warnings;
  return value;
}

void Translator::list_tensors(const std::vector<const SourceOp*>& ops) {
  // A variable that is written more than once stands for its last value.
  std::unordered_map<std::string, const SourceOp*> last_writers;
  for (const SourceOp* op : ops) {
    for (const std::string& variable : written_by(*op)) last_writers[variable] = op;
  }
  for (const SourceOp* op : ops) {
    for (const std::string& variable : written_by(*op)) {
      if (last_writers.at(variable) != op) continue;
      last_writers[variable] = nullptr;
      if (const ir::Value value = try_as_output(variable); value && !value.constant())
        result_.tensors.push_back({{public_name_of(variable), value.type()}, op->type});
    }
  }
}

void Translator::suggest_cut(const SourceBlock& main, const std::vector<const SourceOp*>& ops,
                             const support::Strings& results) {
  const auto is_blocked = [&](const std::string& variable) {
    const Binding* binding = find(variable);
    return binding != nullptr && !binding->value && binding->why_missing.empty();
  };
  const std::vector<bool> is_data = find_data_dependent_values(result_.graph);
  support::Strings ends;
  const auto end_at = [&](const std::string& variable) {
    const Binding* binding = find(variable);
    const ir::Value value = binding == nullptr ? ir::Value() : binding->value;
    if (value && is_data[value.id()] && value.producer() && !support::contains(ends, variable))
      ends.push_back(variable);
  };
  for (const SourceOp* op : ops) {
    if (std::ranges::none_of(written_by(*op), is_blocked)) continue;
    for (const std::string& variable : read_by(*op)) end_at(variable);
  }
  std::ranges::for_each(results, end_at);
  std::erase_if(ends, [&](const std::string& variable) { return !try_as_output(variable); });

  // A cut that keeps an obstacle, or drops most of the model, is of no use.
  const std::vector<const SourceOp*> kept = cut_at(main, ends).ops;
  const auto is_obstacle = [&](const SourceOp* op) {
    return obstacles_.contains(op) || std::ranges::any_of(written_by(*op), is_blocked);
  };
  if (2 * kept.size() < ops.size() || std::ranges::any_of(kept, is_obstacle)) return;
  result_.outputs_before_obstacles =
      support::map(ends, [&](const std::string& variable) { return public_name_of(variable); });
}

}  // namespace graphferry::frontends::common
