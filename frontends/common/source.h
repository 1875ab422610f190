#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "mappings/import_table.h"

// What every reader decodes its file into. It is a program over named variables, which may be
// written more than once; translation makes SSA of it.
namespace graphferry::frontends::common {

struct SourceOp;

/// The variables in each named operand or result. Slots without any are left out.
using Slots = std::map<std::string, support::Strings, std::less<>>;

struct SourceBlock {
  support::Strings arguments;
  std::vector<SourceOp> ops;
  support::Strings results;
  /// The variables of enclosing blocks that this one, or one within it, writes.
  support::Strings outer_writes;
};

struct SourceOp {
  std::string type;
  /// Such as "block 0, op 41".
  std::string location;
  /// Null if the format's table has none.
  const mappings::ImportRow* row = nullptr;
  /// Why it can't be converted, where the reader already knows.
  std::string refusal;
  Slots inputs;
  Slots outputs;
  ir::Attributes attributes;
  std::vector<SourceBlock> blocks;
};

/// Visits every operator of a block and of the blocks within it.
template <typename Block, typename Visit>
void for_each_op(Block& block, const Visit& visit) {
  for (auto& op : block.ops) {
    visit(op);
    for (auto& inner : op.blocks) for_each_op(inner, visit);
  }
}

}  // namespace graphferry::frontends::common
