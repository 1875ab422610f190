#pragma once

#include "ir/graph.h"

namespace graphferry::ir {

/// Builds Interpolate from gathers, with Paddle's own float32 arithmetic for the coordinates.
///
/// It takes more than the operator does. Float64 `scales` give the sizes in float64. Where both
/// `scales` and `sizes` are present, the scales give only the distance between two samples.
Value interpolate_by_gathering(Value x, Value scales, Value sizes, const Attributes& attributes);
/// Builds Interpolate as a Resize where that reads the same cells, and else from gathers.
Value decompose_interpolate(const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::ir
