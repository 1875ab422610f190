#include <unordered_map>

#include "backends/paddle/program.h"

namespace graphferry::backends::paddle {
namespace {

using Counts = std::unordered_map<Var, int64_t>;

void count(const std::vector<Slot>& slots, int64_t change, Counts& counts) {
  for (const Slot& slot : slots) {
    for (Var variable : slot.variables) counts[variable] += change;
  }
}

void count_reads(const Block& block, Counts& reads) {
  for (Var result : block.results) ++reads[result];
  for (const Operation& op : block.ops) {
    count(op.inputs, 1, reads);
    for (const Block& inner : op.blocks) count_reads(inner, reads);
  }
}

/// Whether the operator only writes a tensor of its own block that nothing reads.
bool is_dead(const Operation& op, int depth, Counts& reads) {
  const auto is_unread = [&](Var result) {
    return reads[result] == 0 && result->depth == depth && !result->type.is_sequence();
  };
  return op.blocks.empty() && std::ranges::all_of(op.outputs, [&](const Slot& slot) {
           return std::ranges::all_of(slot.variables, is_unread);
         });
}

void sweep(Block& block, int depth, Counts& reads, Counts& writes) {
  std::vector<Operation> live;
  for (auto op = block.ops.rbegin(); op != block.ops.rend(); ++op) {
    for (Block& inner : op->blocks) sweep(inner, depth + 1, reads, writes);
    if (is_dead(*op, depth, reads)) {
      count(op->inputs, -1, reads);
    } else {
      count(op->outputs, 1, writes);
      live.push_back(std::move(*op));
    }
  }
  std::ranges::reverse(live);
  block.ops = std::move(live);
  std::erase_if(block.locals, [&](Var local) { return reads[local] + writes[local] == 0; });
}

}  // namespace

void remove_dead_code(Program& program) {
  Counts reads, writes;
  for (Var port : support::concatenated(program.inputs, program.outputs)) ++reads[port];
  count_reads(program.main, reads);
  sweep(program.main, 0, reads, writes);
  std::erase_if(program.parameters, [&](Var parameter) { return reads[parameter] == 0; });
}

}  // namespace graphferry::backends::paddle
