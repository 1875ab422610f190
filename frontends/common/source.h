#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "mappings/import_table.h"

// The format-neutral program that every frontend decodes its file into. Its variables have names
// and may be written more than once. The translator converts it to SSA form.
namespace graphferry::frontends::common {

struct SourceOp;

/// Maps the name of each input or output slot to its variables. Empty slots are left out.
using Slots = std::map<std::string, support::Strings, std::less<>>;

struct SourceBlock {
  support::Strings arguments;
  std::vector<SourceOp> ops;
  support::Strings results;
  /// The variables of enclosing blocks that this block or its inner blocks write.
  support::Strings outer_writes;
};

/// An operator as it would be written to ONNX unchanged.
struct Verbatim {
  std::string domain;
  int64_t version;
  std::string name;
  /// The variables in the file's order. An omitted one is empty.
  support::Strings inputs;
  support::Strings outputs;
  /// Whether it becomes a Custom node although the user didn't ask for that.
  bool is_passed_through = false;
};

struct SourceOp {
  std::string type;
  /// The operator's location in the source file, such as "block 0, op 41".
  std::string location;
  /// The operator's mapping row, or null if the format's table has none.
  const mappings::ImportRow* row = nullptr;
  /// The reason that the operator can't be converted, if the decoder already knows one.
  std::string refusal;
  Slots inputs;
  Slots outputs;
  ir::Attributes attributes;
  std::vector<SourceBlock> blocks;
  /// Absent if the format's operators can't be passed through.
  std::optional<Verbatim> verbatim = {};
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
