#pragma once

#include "ir/build/layout.h"

namespace graphferry::ir {

/// Bounding boxes, stored as one tensor for each coordinate.
struct Boxes {
  /// Splits a tensor whose last axis is x1, y1, x2, y2.
  static Boxes unpack(Value boxes);
  Value pack() const { return stack({x1, y1, x2, y2}, -1); }

  Value x1, y1, x2, y2;
};

/// Computes Paddle's intersection over union between two sets of boxes that broadcast. With
/// `pixels` a box includes its far edges. Disjoint boxes give 0, and an inverted box has no area.
Value overlap(const Boxes& a, const Boxes& b, bool pixels);

/// Computes the intersection over union between two sets of simple polygons that broadcast. The
/// last axis has x and y for each corner. A polygon without area gives 0.
Value polygon_overlap(Value a, Value b);

/// Builds detection rows, each with the class, the score and the coordinates along a last axis.
Value detection_rows(Value classes, Value scores, Value boxes);
/// Counts, as int32, how many entries of `owners` name each of the first `images` images.
Value count_by_image(Value owners, Value images);
/// Concatenates the first `counts[i]` rows of each image i of `rows`, which is [images, rows,
/// width]. Only the last operator, a Slice, has a size that depends on the data. Small runtimes
/// need that.
Value leading_rows(Value rows, Value counts);

}  // namespace graphferry::ir
