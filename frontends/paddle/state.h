#pragma once

#include <set>

#include "frontends/common/source.h"

// A persistable variable keeps what a run writes to it, and a converted model has no such state.
namespace graphferry::frontends::paddle {

/// Maps each parameter that operators assign to those operators. Naming a parameter as an output
/// is not enough: batch_norm does that with statistics that inference leaves as they are.
using Assignments = std::map<std::string, std::vector<const common::SourceOp*>>;

/// The assigned parameters whose value at the start of a run can reach one of `results`.
std::set<std::string> parameters_read_before_assigned(const common::SourceBlock& main,
                                                      const support::Strings& results,
                                                      const Assignments& assignments);

}  // namespace graphferry::frontends::paddle
