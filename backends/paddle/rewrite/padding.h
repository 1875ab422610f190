#pragma once

#include "ir/build/layout.h"

// Two ways to pad a tensor so that it is not empty, and their inverses.
namespace graphferry::backends::paddle {

/// Appends `amounts[axis]` padding rows of `fill` to each axis.
ir::Value append_padding(ir::Value x, const support::Ints& amounts, ir::Term fill);
ir::Value remove_padding(ir::Value x, const support::Ints& amounts);

/// Appends one padding row of `fill` to each of these axes, but only if it is empty at run time.
ir::Value pad_if_empty(ir::Value x, const support::Ints& axes, double fill = 0);
/// Crops these axes to their sizes in `shape`.
ir::Value crop_to(ir::Value x, ir::Value shape, const support::Ints& axes);

}  // namespace graphferry::backends::paddle
