#include "frontends/common/cut.h"

namespace graphferry::frontends::common {
namespace {

void add_reads(const SourceOp& op, std::set<std::string>& variables) {
  for (const auto& [slot, names] : op.inputs) variables.insert(names.begin(), names.end());
  for (const SourceBlock& block : op.blocks) {
    variables.insert(block.results.begin(), block.results.end());
    for (const SourceOp& inner : block.ops) add_reads(inner, variables);
  }
}

}  // namespace

std::set<std::string> read_by(const SourceOp& op) {
  std::set<std::string> variables;
  add_reads(op, variables);
  return variables;
}

support::Strings written_by(const SourceOp& op) {
  support::Strings variables;
  for (const auto& [slot, names] : op.outputs)
    variables = support::concatenated(std::move(variables), names);
  for (const SourceBlock& block : op.blocks)
    variables = support::concatenated(std::move(variables), block.outer_writes);
  return variables;
}

Cut cut_at(const SourceBlock& main, const support::Strings& variables,
           const support::Strings& given) {
  Cut cut = {{}, {variables.begin(), variables.end()}};
  const auto is_needed = [&](const std::string& variable) {
    return cut.variables.contains(variable) && !support::contains(given, variable);
  };
  for (auto op = main.ops.rbegin(); op != main.ops.rend(); ++op) {
    if (std::ranges::none_of(written_by(*op), is_needed)) continue;
    cut.ops.push_back(&*op);
    add_reads(*op, cut.variables);
  }
  std::ranges::reverse(cut.ops);
  return cut;
}

support::Strings end_early(const Cut& program, const support::Strings& results,
                           const EndOf& end_of) {
  support::Strings outputs;
  std::set<std::string> dropped;
  const auto is_dropped = [&](const std::string& variable) { return dropped.contains(variable); };
  for (const SourceOp* op : program.ops) {
    const bool is_later = std::ranges::any_of(read_by(*op), is_dropped);
    const support::Strings ends = is_later ? support::Strings() : end_of(*op);
    for (const std::string& variable : ends) {
      if (!support::contains(outputs, variable)) outputs.push_back(variable);
    }
    if (!is_later && ends.empty()) continue;
    for (const std::string& variable : written_by(*op)) dropped.insert(variable);
  }
  for (const std::string& result : results) {
    if (!is_dropped(result) && !support::contains(outputs, result)) outputs.push_back(result);
  }
  return outputs;
}

}  // namespace graphferry::frontends::common
