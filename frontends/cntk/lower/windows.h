#pragma once

#include "frontends/cntk/lower/lowering.h"

// Where CNTK puts the windows of a convolution or a pool (its ConvolveGeometry.h). They slide along
// every axis of a sample, the channels included.
namespace graphferry::frontends::cntk {

/// The windows along one axis.
struct Slide {
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// Whether it leaves its axis as it is.
  bool is_trivial() const;
  Dim count(const Dim& extent) const;
  /// How far the first window starts before the axis. It may start within it. Nothing if this
  /// depends on an extent that is free.
  std::optional<int64_t> before(const Dim& extent) const;
  /// The padding at the end that gives `count` windows. Some may be spare.
  int64_t after(const Dim& extent, int64_t before) const;

  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  bool is_padded = false;
  int64_t lower = 0;
  int64_t upper = 0;
  bool rounds_up = false;
};

using Slides = std::vector<Slide>;

/// One for each axis of `sample`, in NumPy's order. `kernel` is in CNTK's order, and may be short.
/// With `spans_the_rest` it takes in the whole of the axes that it lacks.
Slides read_slides(Context& op, const Ints& kernel, const Shape& sample, bool spans_the_rest);

/// An image of [samples, channels, ...] and the attributes with which an IR operator slides on it.
struct Padded {
  Value image;
  Attributes attributes;
};

/// Padding goes into the attributes, unless it is to be `explicit_padding` or can't be constant.
/// Then the image is padded with `fill`.
Padded place_windows(Value image, const Slides& slides, Term fill, bool explicit_padding = false);

/// The placement of what the windows give, or with `is_transposed` of what they are laid on.
std::optional<Placement> placement_after(const Minibatch& x, const Slides& slides,
                                         const Shape& image, bool is_transposed = false);

/// v1's first engine takes a sample of CNTK's shape [C, W, H] for the row-major array [W, H, C].
/// These go from there to channels first, and back.
Minibatch from_legacy_layout(const Minibatch& x);
Minibatch to_legacy_layout(const Minibatch& y);

}  // namespace graphferry::frontends::cntk
