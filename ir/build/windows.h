#pragma once

#include "ir/build/layout.h"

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

}  // namespace graphferry::ir
