#pragma once

#include "ir/attributes.h"
#include "ir/type.h"

// Index arithmetic that inference and the kernels must agree on.
namespace graphferry::ir {

/// The indices that Slice picks from one axis: `count` of them, from `first` on.
struct SliceRange {
  int64_t first;
  int64_t count;
};

SliceRange slice_range(int64_t start, int64_t end, int64_t step, int64_t extent);

/// The sliding window of a convolution or a pool, with an entry for each spatial axis.
struct Window {
  /// Reads the attributes, of which an empty list means the default on every axis.
  /// Where `auto_pad` asks for it, the padding follows from the `input` extents that are constant.
  Window(const Attributes& attributes, Ints kernel_shape, const Shape& input);

  size_t rank() const { return kernel.size(); }
  /// How many input cells lie between the window's ends, these included.
  int64_t span(size_t axis) const;
  /// Pools `may_overhang`: frameworks and runtimes truncate the quotient, so an input that is less
  /// than a stride too short still gives one cell.
  Dim output_dim(size_t axis, const Dim& input, bool may_overhang) const;

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  bool pads_to_same = false;
};

/// The padding that gives ceil(extent / stride) windows, over both ends of the axis.
int64_t same_padding(int64_t extent, int64_t span, int64_t stride);

}  // namespace graphferry::ir
