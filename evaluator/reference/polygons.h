#pragma once

#include "support/lists.h"

namespace graphferry::evaluator {

/// Returns the intersection over union of two simple polygons, each with x and y for each corner.
/// It is 0 if either has no area.
double polygon_iou(const support::Floats& a, const support::Floats& b);

}  // namespace graphferry::evaluator
