#pragma once

#include <set>

#include "mappings/source.h"

namespace graphferry::mappings {

/// The part of a program that some of its variables need.
struct Cut {
  std::vector<const SourceOp*> ops;
  /// All that those operators read, and the variables themselves.
  std::set<std::string> variables;
};

/// A variable that is written more than once means its last value. Those that are `given` need
/// nothing.
Cut cut_at(const SourceBlock& main, const ir::Strings& variables, const ir::Strings& given = {});
/// What an operator writes in its own block.
ir::Strings written_by(const SourceOp& op);

}  // namespace graphferry::mappings
