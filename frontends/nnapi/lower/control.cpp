#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

Values run(const Context& op, size_t index, const Values& operands) {
  const common::SourceBlock& block = op.source().blocks[index];
  Values results = op.translator().run_block(block, block.arguments, operands, block.results);
  require(!contains(results, Value()), "a subgraph never writes one of its outputs");
  return results;
}

Value truth(const Values& condition) {
  require(condition.size() == 1 && condition[0].dtype() == DType::Bool,
          "the condition must be one boolean");
  return condition[0];
}

Values lower_if(const Context& op) {
  const Values operands = op.all_stored("operands");
  return op.builder().if_else(
      truth({op.stored("condition")}), [&] { return run(op, 0, operands); },
      [&] { return run(op, 1, operands); });
}

/// Lowers WHILE. The body's outputs replace the first operands, and the remaining operands are
/// loop-invariant.
Values lower_while(const Context& op) {
  const Values operands = op.all_stored("operands");
  const int64_t changing = std::ssize(op.source().blocks[1].results);
  const Values constant = sublist(operands, changing);
  const auto should_continue = [&](const Values& state) {
    return truth(run(op, 0, concatenated(state, constant)));
  };
  const Values first = sublist(operands, 0, changing);
  return op.builder().loop({}, should_continue(first), first,
                           [&](Value, const Values& state) -> Iteration {
                             const Values next = run(op, 1, concatenated(state, constant));
                             return {next, {}, should_continue(next)};
                           });
}

}  // namespace

Lowerings control_lowerings() { return {{"if", lower_if}, {"while", lower_while}}; }

}  // namespace graphferry::frontends::nnapi
