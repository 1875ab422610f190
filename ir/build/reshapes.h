#pragma once

#include "ir/build/layout.h"

// A 0 in the target of a Reshape either copies the input's dimension or means size 0. The two
// meanings differ only on empty tensors. These functions translate for a format that has just one.
namespace graphferry::ir {

/// Whether the two meanings of a 0 in `target` could give different shapes.
bool zero_copy_changes_shape(Value x, Value target);
/// Returns the target of a Reshape without `allowzero`, with each 0 replaced by the copied size.
Value resolve_copied_dims(Value x, Value target);
/// Returns the target of a Reshape with `allowzero`, with -1 resolved if another entry may be 0.
Value resolve_inferred_dim(Value x, Value target);

}  // namespace graphferry::ir
