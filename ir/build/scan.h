#pragma once

#include "ir/build/layout.h"

namespace graphferry::ir {

/// Combines each element with all those before it along an axis. `combine` takes the earlier and
/// the later elements of all the tensors, and must be associative. It runs a logarithmic number of
/// times.
Values scan_along(const Values& tensors, int64_t axis,
                  const std::function<Values(const Values& earlier, const Values& later)>& combine);

/// Scans with a binary operator. With `is_exclusive`, each element is left out of its own result,
/// and the first result is `identity`.
Value scan_along(Value x, int64_t axis, Op op, Term identity, bool is_exclusive);

/// Computes log(exp(a) + exp(b)) without overflow.
Value log_add_exp(Value a, Value b);
Value cumulative_log_sum_exp(Value x, int64_t axis);

}  // namespace graphferry::ir
