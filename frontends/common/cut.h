#pragma once

#include <set>

#include "frontends/common/source.h"

namespace graphferry::frontends::common {

/// The part of a program that some of its variables need.
struct Cut {
  std::vector<const SourceOp*> ops;
  /// All that those operators read, and the variables themselves.
  std::set<std::string> variables;
};

/// A variable that is written more than once means its last value. Those that are `given` need
/// nothing.
Cut cut_at(const SourceBlock& main, const support::Strings& variables,
           const support::Strings& given = {});
/// What an operator writes in its own block.
support::Strings written_by(const SourceOp& op);

}  // namespace graphferry::frontends::common
