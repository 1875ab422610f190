#pragma once

#include "ir/build/layout.h"
#include "ir/ops/geometry.h"

namespace graphferry::ir {

/// Pooling windows along one axis, spelled out for Gather, where no pooling operator fits them.
struct Windows {
  /// The windows from each of `starts` up to the matching entry of `ends`.
  static Windows between(Value starts, Value ends);
  /// Those that pool an axis of `extent` to `size` cells.
  static Windows adaptive(Value extent, int64_t size);

  /// [windows, longest window]. Shorter windows repeat their last index.
  Value indices;
  /// The same shape, false for the repeats.
  Value inside;
};

/// The maxima of `bins` equal parts of an axis, between two whole coordinates that are included. A
/// part that lies outside the image gives zero.
Value pool_bins(Value image, int64_t axis, Value first, Value last, int64_t bins);

/// The padding of a channels-first image for this window: the amounts before each axis, then those
/// after each. They are computed at run time where SAME padding depends on a dynamic dimension.
Value padding_for(Value image, const Window& window);
/// The cells of each window of the padded image, along a new last axis.
Value unfold(Value image, const Window& window, Term fill);

}  // namespace graphferry::ir
