#pragma once

#include "ir/build/layout.h"

// Operators that read an image at computed coordinates, in the forms that the IR lacks.
namespace graphferry::ir {

/// GridSample from its definition, for any number of spatial axes, and also with `mode` "cubic".
Value sample_grid(Value x, Value grid, const std::string& mode, const std::string& padding,
                  bool aligns_corners);

struct DeformableConv {
  Ints strides, dilations;
  /// The padding before each axis. The size of the result is that of the offsets.
  Ints before;
  int64_t groups, offset_groups;
  /// GridSample is faster than gathering cells, but rounds the coordinates as it scales them.
  bool has_exact_coordinates = false;
};

/// Builds a 2-D deformable convolution by sampling at the offsets, followed by a 1x1 Conv. The
/// mask may be absent.
Value deformable_conv(Value x, Value filter, Value offsets, Value mask,
                      const DeformableConv& settings);

}  // namespace graphferry::ir
