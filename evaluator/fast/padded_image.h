#pragma once

#include <optional>

#include "evaluator/reference/sweep.h"

namespace graphferry::evaluator {

/// A layout for one channel of an image in which a window needs no bounds and no stride: each tap
/// lies at a fixed offset from the window's position, and the positions of a row are neighbours.
/// It holds the padding, and sorts the cells of each axis by their remainder modulo the stride.
class PaddedImage {
 public:
  /// Nothing if the padding or the dilation would make it much larger than the work.
  static std::optional<PaddedImage> of(const Sweep& sweep);

  /// In floats, without slack.
  int64_t size() const { return size_; }
  const Ints& tap_offsets() const { return tap_offsets_; }
  /// Where a row of positions starts. There are gaps between the rows.
  int64_t row_offset(int64_t row) const;
  /// From the first position to past the last.
  int64_t span() const { return row_offset(sweep_.rows() - 1) + sweep_.row_length(); }

  /// Copies the image's cells, and leaves the padding as it was.
  void fill(const simd::Unaligned* image, float* padded) const;
  /// Closes the gaps in what was computed over the whole `span`.
  void compact(const float* spanned, float* positions) const;

 private:
  explicit PaddedImage(const Sweep& sweep) : sweep_(sweep) {}
  void plan_copies(const std::array<Ints, 3>& remainders);

  /// The cells of one row of the image that have one remainder.
  struct Copy {
    int64_t from;
    int64_t to;
    int64_t count;
  };

  Sweep sweep_;
  /// Of the block that holds the cells with one remainder on each axis.
  std::array<int64_t, 3> extents_ = {};
  int64_t size_ = 0;
  Ints tap_offsets_;
  std::vector<Copy> copies_;
};

}  // namespace graphferry::evaluator
