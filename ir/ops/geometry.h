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

SliceRange slice_range(int64_t start, int64_t end, int64_t step, int64_t size);

/// The sliding window of a convolution or a pool, with an entry for each spatial axis.
struct Window {
  /// Reads the window from the attributes. An empty list means the default on every axis. With
  /// `auto_pad`, the padding is computed for the static dimensions of `input`.
  Window(const Attributes& attributes, Ints kernel_shape, const Shape& input);

  size_t rank() const { return kernel.size(); }
  /// Returns the size of the dilated kernel: the input elements from its first tap to its last.
  int64_t span(size_t axis) const;
  /// Returns the output size of an axis. Pools pass `may_overhang`: frameworks and runtimes
  /// truncate the quotient, so an input that is less than a stride too short still gives one
  /// element.
  Dim output_dim(size_t axis, const Dim& input, bool may_overhang) const;

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  bool pads_to_same = false;
};

/// Returns the total padding of an axis that gives ceil(size / stride) windows.
int64_t same_padding(int64_t size, int64_t span, int64_t stride);

}  // namespace graphferry::ir
