#pragma once

#include <set>

#include "frontends/common/source.h"

// Finds state that is kept between runs. A persistable variable keeps the value that a run writes
// to it, but a converted model has no such state.
namespace graphferry::frontends::paddle {

/// Maps each parameter to the operators that assign it. Naming a parameter as an output doesn't
/// count: batch_norm does that with statistics that inference doesn't change.
using Assignments = std::map<std::string, std::vector<const common::SourceOp*>>;

/// The assigned parameters whose value at the start of a run can reach one of `results`.
std::set<std::string> parameters_read_before_assigned(const common::SourceBlock& main,
                                                      const support::Strings& results,
                                                      const Assignments& assignments);

}  // namespace graphferry::frontends::paddle
