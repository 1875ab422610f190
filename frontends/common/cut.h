#pragma once

#include <set>

#include "frontends/common/source.h"

namespace graphferry::frontends::common {

/// The part of a program that is needed to compute some of its variables.
struct Cut {
  std::vector<const SourceOp*> ops;
  /// The requested variables, and every variable that `ops` read.
  std::set<std::string> variables;
};

/// Finds the operators that compute `variables`. A variable that is written more than once stands
/// for its last value. The search stops at the `given` variables, which need no computing.
Cut cut_at(const SourceBlock& main, const support::Strings& variables,
           const support::Strings& given = {});
/// Returns the variables at which an operator wants the program to end, or none.
using EndOf = std::function<support::Strings(const SourceOp&)>;
/// Returns the outputs of a program that ends at the first operators that want that: their
/// variables, and then those of `results` that depend on no such operator.
support::Strings end_early(const Cut& program, const support::Strings& results,
                           const EndOf& end_of);
/// Returns the variables that an operator or its inner blocks read.
std::set<std::string> read_by(const SourceOp& op);
/// Returns the variables that an operator writes in its own block, including writes from its inner
/// blocks.
support::Strings written_by(const SourceOp& op);

}  // namespace graphferry::frontends::common
