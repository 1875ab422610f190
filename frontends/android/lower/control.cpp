#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

Value truth(const Values& condition) {
  require(condition.size() == 1 && condition[0].dtype() == DType::Bool,
          "the condition must be one boolean");
  return condition[0];
}

Values lower_if(const Context& op) {
  const Values operands = op.all_stored("operands");
  return op.builder().if_else(
      truth({op.stored("condition")}), [&] { return run_subgraph(op, 0, operands); },
      [&] { return run_subgraph(op, 1, operands); });
}

/// Lowers WHILE. The body's results replace the first operands. The other operands, and those that
/// the body only passes on, are not carried by the loop, so that constants stay constants.
Values lower_while(const Context& op) {
  Values operands = op.all_stored("operands");
  const common::SourceBlock& body = op.source().blocks[1];
  require(body.results.size() <= operands.size() && body.arguments.size() == operands.size(),
          "its body takes {} values and returns {}, but is given {}", body.arguments.size(),
          body.results.size(), operands.size());
  Ints changing = iota(0, std::ssize(body.results));
  std::erase_if(changing, [&](int64_t i) { return body.results[i] == body.arguments[i]; });
  const auto state_in = [&](const Values& all) {
    return map(changing, [&](int64_t i) { return all[i]; });
  };
  const auto operands_with = [&](const Values& state) {
    Values all = operands;
    for (size_t i = 0; i < changing.size(); ++i) all[changing[i]] = state[i];
    return all;
  };
  const auto should_continue = [&](const Values& all) { return truth(run_subgraph(op, 0, all)); };
  if (changing.empty()) return operands;
  const auto iteration = [&](Value, const Values& state) -> Iteration {
    const Values next = state_in(run_subgraph(op, 1, operands_with(state)));
    return {next, {}, should_continue(operands_with(next))};
  };
  return operands_with(
      op.builder().loop({}, should_continue(operands), state_in(operands), iteration));
}

}  // namespace

Values run_subgraph(const Context& op, size_t index, const Values& operands) {
  const common::SourceBlock& block = op.source().blocks[index];
  Values results = op.translator().run_block(block, block.arguments, operands, block.results);
  require(!contains(results, Value()), "a subgraph never writes one of its outputs");
  return results;
}

Lowerings control_lowerings() { return {{"if", lower_if}, {"while", lower_while}}; }

}  // namespace graphferry::frontends::android
