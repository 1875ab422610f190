#pragma once

#include "ir/build/layout.h"

// Converts the images and filters of channels-last formats to and from the IR's channels-first
// layout. A lowering transposes around each operator, and a later pass cancels adjacent transposes.
namespace graphferry::frontends::common {

inline ir::Value nhwc_to_nchw(ir::Value image) { return transpose(image, {0, 3, 1, 2}); }
inline ir::Value nchw_to_nhwc(ir::Value image) { return transpose(image, {0, 2, 3, 1}); }

/// Reorders a filter from [out, height, width, in] to Conv's [out, in, height, width].
inline ir::Value ohwi_to_oihw(ir::Value filter) { return transpose(filter, {0, 3, 1, 2}); }
/// Reorders a depthwise filter from [1, height, width, out] to Conv's [out, 1, height, width].
inline ir::Value ihwo_to_oihw(ir::Value filter) { return transpose(filter, {3, 0, 1, 2}); }

}  // namespace graphferry::frontends::common
