#pragma once

#include "ir/build/builder.h"

namespace graphferry::ir {

/// Says where an image has its channels, and how they are ordered. As in ONNX's DepthToSpace, DCR
/// means that the position within a block varies slowest, and CRD that the output channel does.
enum class BlockLayout { NchwDcr, NchwCrd, NhwcDcr };

/// Moves channels into squares of `block` by `block` pixels. This is also called pixel shuffle.
Value depth_to_space(Value x, int64_t block, BlockLayout layout);

}  // namespace graphferry::ir
