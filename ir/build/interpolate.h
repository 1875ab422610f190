#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Builds Interpolate from gathers, with Paddle's own float32 arithmetic for the coordinates.
///
/// It accepts more than the operator does. With float64 `scales`, the sizes are computed in
/// float64. If both `scales` and `sizes` are present, the scales set only the distance between two
/// samples.
Value interpolate_by_gathering(Value x, Value scales, Value sizes, const Attributes& attributes);
/// Builds Interpolate as a Resize if that reads the same elements, and from gathers otherwise.
Value decompose_interpolate(const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::ir
