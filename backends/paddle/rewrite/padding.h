#pragma once

#include "ir/build/layout.h"

// The two ways to keep a tensor from being empty, and their inverses.
namespace graphferry::backends::paddle {

/// Appends that many slices of `fill` to each axis.
ir::Value lengthen(ir::Value x, const support::Ints& amounts, ir::Term fill);
ir::Value shorten(ir::Value x, const support::Ints& amounts);

/// Gives each of these axes one slice of `fill`, but only if it turns out to be empty.
ir::Value never_empty(ir::Value x, const support::Ints& axes, double fill = 0);
/// Cuts these axes to the sizes that they have in `shape`.
ir::Value cut_to(ir::Value x, ir::Value shape, const support::Ints& axes);

}  // namespace graphferry::backends::paddle
