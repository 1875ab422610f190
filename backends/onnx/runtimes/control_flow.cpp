#include "backends/onnx/runtimes/rewrites.h"
#include "passes/control/control.h"

// Rewrites for runtimes with few or no control flow operators.
namespace graphferry::backends::onnx {
namespace {

using common::Match;
using ir::Op;
using ir::Values;

/// Unrolls a loop that a decomposition has built.
Values unroll(const Match& match) {
  Values results = passes::unroll(match.node, match.inputs, match.inliner);
  if (results.empty())
    support::refuse(
        "the runtime has no loops, and this one is too long to unroll or ends when the data says "
        "so");
  return results;
}

Values require_fixed_state(const Match& match) {
  const ir::Region& body = match.node.regions[0];
  for (size_t i = 2; i < match.node.inputs.size(); ++i) {
    if (body.arguments[i - 1].type() != match.node.inputs[i].type())
      support::refuse("the runtime has no loops whose state changes its shape");
  }
  return {};
}

}  // namespace

Rewrites control_flow_rewrites() {
  return {
      .before_legalizing = {{"unroll-loops", Op::Loop, passes::unroll_loops},
                            {"flatten-sequences", Op::SequenceEmpty, passes::flatten_sequences}},
      .patterns = {{"unroll-decompositions", {Op::Loop}, unroll},
                   {"fixed-loop-state", {Op::Loop}, require_fixed_state}}};
}

}  // namespace graphferry::backends::onnx
