#pragma once

#include <optional>

#include "evaluator/reference/sweep.h"

namespace graphferry::evaluator {

/// A layout for one image channel in which a window needs no bounds checks and no stride. Each tap
/// is at a constant offset from the window's position, and the positions of a row are adjacent. The
/// layout includes the padding, and groups the cells of each axis by their index modulo the stride.
class PaddedImage {
 public:
  /// Plans the layout. Returns nothing if padding or dilation would make it much larger than the
  /// image and the output.
  static std::optional<PaddedImage> of(const Sweep& sweep);

  /// The size in floats, not counting `simd::kSlack`.
  int64_t size() const { return size_; }
  const Ints& tap_offsets() const { return tap_offsets_; }
  /// Where a row of positions starts. There are gaps between the rows.
  int64_t row_offset(int64_t row) const;
  /// The distance from the first position to just past the last.
  int64_t span() const { return row_offset(sweep_.rows() - 1) + sweep_.row_length(); }

  /// Copies the image's cells, and leaves the padding as it was.
  void fill(const simd::Unaligned* image, float* padded) const;
  /// The reverse of `fill`, but it adds the cells to the image.
  void add_to(const float* padded, float* image) const;
  /// Copies results computed over the whole `span` to `positions`, without the gaps between rows.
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
  /// The shape of one block, which holds the cells with the same remainder on each axis.
  std::array<int64_t, 3> block_shape_ = {};
  int64_t size_ = 0;
  Ints tap_offsets_;
  std::vector<Copy> copies_;
};

}  // namespace graphferry::evaluator
