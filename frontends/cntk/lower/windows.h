#pragma once

#include "frontends/cntk/lower/lowering.h"

// Computes the window positions of a convolution or pooling, as CNTK's ConvolveGeometry.h does.
// Windows slide along every axis of a sample, including the channel axis.
namespace graphferry::frontends::cntk {

/// The geometry of a sliding window along one axis.
struct Slide {
  /// Returns the size of the dilated kernel.
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// Returns whether the window leaves its axis unchanged.
  bool is_trivial() const;
  /// Returns the number of window positions along an axis of this size.
  Dim count(const Dim& dim) const;
  /// Returns the padding at the start, which is negative if the first window starts inside the
  /// axis. Returns nullopt if the padding depends on a dynamic dimension.
  std::optional<int64_t> before(const Dim& dim) const;
  /// Returns the padding at the end that yields `count` windows. Some of it may be unused.
  int64_t after(const Dim& dim, int64_t before) const;

  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// Whether CNTK's automatic padding is on. Otherwise `lower` and `upper` are the padding.
  bool is_padded = false;
  int64_t lower = 0;
  int64_t upper = 0;
  bool rounds_up = false;
};

using Slides = std::vector<Slide>;

/// Reads the window geometry for each axis of `sample`, in NumPy's order. `kernel` is in CNTK's
/// order and may have fewer axes. With `spans_the_rest`, the window covers the missing axes
/// completely.
Slides read_slides(Context& op, const Ints& kernel, const Shape& sample, bool spans_the_rest);

/// A [samples, channels, ...] image, with the window attributes for an IR operator that reads it.
struct Padded {
  Value image;
  Attributes attributes;
};

/// Computes the pads and strides attributes for the windows. If `explicit_padding` is set, or the
/// padding is not constant, the image is padded with `fill` instead.
Padded place_windows(Value image, const Slides& slides, Term fill, bool explicit_padding = false);

/// Returns the placement of the output of a convolution or pooling, or with `is_transposed` of a
/// transposed convolution.
std::optional<Placement> placement_after(const Minibatch& x, const Slides& slides,
                                         const Shape& image, bool is_transposed = false);

/// These convert from the legacy layout to channels-first, and back. The legacy v1 engine treats a
/// sample of CNTK shape [C, W, H] as the row-major array [W, H, C].
Minibatch from_legacy_layout(const Minibatch& x);
Minibatch to_legacy_layout(const Minibatch& y);

}  // namespace graphferry::frontends::cntk
