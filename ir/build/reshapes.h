#pragma once

#include "ir/build/layout.h"

// A 0 in the target of a Reshape either copies the input's dimension or means 0. The two readings
// differ only on empty tensors. These functions translate for a format that has just one of them.
namespace graphferry::ir {

/// Whether copying could give another shape than reading each 0 of the target as 0.
bool copying_matters(Value x, Value target);
/// The target of a Reshape without `allowzero`, with the copied dimensions written out.
Value with_copies_written_out(Value x, Value target);
/// The target of a Reshape with `allowzero`, with its -1 written out if a 0 may stand beside it.
Value with_remainder_written_out(Value x, Value target);

}  // namespace graphferry::ir
