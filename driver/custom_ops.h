#pragma once

#include "check/check.h"

// Checking a model in which some operators are passed through.
namespace graphferry::driver {

/// Returns `converted` with the Custom operators of `source` passed through, so that it can be
/// read.
Source with_custom_ops_of(const ir::Graph& source, Source converted);

/// Compares the graphs as `checker::check_graphs` does. We can't compute a Custom node, so both
/// graphs get the same made-up results for it, and its operands are compared like outputs.
CheckResult check_around_custom_ops(const ir::Graph& source, const ir::Graph& converted,
                                    const CheckOptions& options, const checker::Setting& setting);

}  // namespace graphferry::driver
