#pragma once

#include "ir/build/layout.h"
#include "ir/ops/geometry.h"

namespace graphferry::ir {

/// Pooling windows along one axis, as indices for Gather. Used where no pooling operator fits.
struct Windows {
  /// The windows from each of `starts` up to the matching entry of `ends`.
  static Windows between(Value starts, Value ends);
  /// The adaptive pooling windows that reduce an axis from `input_size` to `size` elements.
  static Windows adaptive(Value input_size, int64_t size);

  /// Has the shape [windows, longest window]. Shorter windows repeat their last index.
  Value indices;
  /// A mask with the shape of `indices`, which is false for the repeated entries.
  Value inside;
};

/// Max-pools `bins` equal parts of an axis, from the whole coordinate `first` to `last` inclusive.
/// A part that lies outside the image gives zero.
Value pool_bins(Value image, int64_t axis, Value first, Value last, int64_t bins);

/// The padding of a channels-first image for this window: the amounts before each axis, then those
/// after each. They are computed at run time where SAME padding depends on a dynamic dimension.
Value padding_for(Value image, const Window& window);
/// Pads the image, and returns the elements of each window along a new last axis (im2col).
Value unfold(Value image, const Window& window, Term fill);

}  // namespace graphferry::ir
