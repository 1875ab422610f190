#pragma once

#include <array>
#include <utility>

#include "evaluator/kernel.h"
#include "ir/lazy_tensor.h"

namespace graphferry::evaluator {

/// The strides of a tensor that is broadcast to `rank` axes: 0 wherever it repeats.
Ints broadcast_strides(const Ints& shape, int64_t rank);

/// Iterates over a shape in row-major order, and tracks the offsets of up to three strided
/// operands. Axes are merged where all operands allow it, to make the rows as long as possible.
class Walk {
 public:
  using Offsets = std::array<int64_t, 3>;

  Walk(const Ints& shape, const std::vector<Ints>& strides);

  int64_t row_length() const { return axes_[0].size; }
  /// How far each operand moves from one element of a row to the next.
  const Offsets& row_strides() const { return axes_[0].strides; }

  /// Calls `visit(position, offsets)` with the start of each row.
  template <typename Visit>
  void for_each_row(Visit&& visit) const {
    Ints index(axes_.size());
    Offsets offsets = {};
    for (int64_t position = 0; position < size_; position += row_length()) {
      visit(position, offsets);
      advance(index, offsets);
    }
  }

  /// Calls `visit(position, offsets, length)` for each row's part of [begin, end).
  template <typename Visit>
  void for_each_run(int64_t begin, int64_t end, Visit&& visit) const {
    Ints index(axes_.size());
    Offsets offsets = seek(begin, index);
    for (int64_t position = begin; position < end; advance(index, offsets)) {
      const int64_t skipped = std::exchange(index[0], 0);
      const int64_t length = std::min(row_length() - skipped, end - position);
      const Offsets& row_stride = row_strides();
      visit(position,
            Offsets{offsets[0] + skipped * row_stride[0], offsets[1] + skipped * row_stride[1],
                    offsets[2] + skipped * row_stride[2]},
            length);
      position += length;
    }
  }

  /// Calls `visit(position, offsets)` for each element.
  template <typename Visit>
  void for_each(Visit&& visit) const {
    for_each_row([&](int64_t position, const Offsets& start) {
      const Offsets row_stride = row_strides();
      for (int64_t i = 0, end = row_length(); i < end; ++i) {
        visit(position + i, Offsets{start[0] + i * row_stride[0], start[1] + i * row_stride[1],
                                    start[2] + i * row_stride[2]});
      }
    });
  }

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  /// Sets `index` to the coordinates of `position`, and returns the offsets of its row's start.
  Offsets seek(int64_t position, Ints& index) const;
  void advance(Ints& index, Offsets& offsets) const;

  std::vector<Axis> axes_;  // Innermost first.
  int64_t size_;
};

/// A walk over `shape` that follows the tensors, each broadcast to it.
Walk broadcast_walk(const Ints& shape, const Tensors& operands);

/// The elements of `x` at `offset + index . strides`, for each index into `shape`.
Tensor strided_copy(const Tensor& x, const Ints& shape, const Ints& strides, int64_t offset = 0);
/// Picks positions along an axis. Negative ones count from the end. `x` may be unaligned or lazy.
Tensor take(const Tensor& x, const Ints& indices, int64_t axis);
/// Converts a negative index to a non-negative one. Fails if it is outside the axis.
int64_t checked_index(int64_t index, int64_t size);

/// A tensor seen as [outer, length, inner] around one axis.
struct Lanes {
  Lanes(const Ints& shape, int64_t axis);

  /// Calls `visit(lane, first)` for each lane. Its elements are `inner` apart from `first` on.
  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (int64_t o = 0; o < outer; ++o) {
      for (int64_t i = 0; i < inner; ++i) visit(o * inner + i, o * length * inner + i);
    }
  }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace graphferry::evaluator
