#pragma once

#include <array>

#include "evaluator/kernel.h"
#include "ir/ops/geometry.h"

namespace graphferry::evaluator {

/// A window sliding over one channel, extended to three axes. A row is a run of window positions
/// along the last axis, and a tap is one cell of the window.
class Sweep {
 public:
  struct Axis {
    int64_t image = 1;
    int64_t positions = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;

    int64_t cell(int64_t position, int64_t tap) const {
      return position * stride + tap * dilation - before;
    }
  };

  Sweep(const Window& window, const Ints& image_shape, const Ints& positions_shape) {
    for (size_t i = 0; i < window.rank(); ++i) {
      axes_.at(3 - window.rank() + i) = {image_shape[i + 2],  positions_shape[i + 2],
                                         window.kernel[i],    window.strides[i],
                                         window.dilations[i], window.before[i]};
    }
  }

  const std::array<Axis, 3>& axes() const { return axes_; }
  int64_t image_size() const { return total(&Axis::image); }
  int64_t positions() const { return total(&Axis::positions); }
  int64_t taps() const { return total(&Axis::kernel); }
  int64_t rows() const { return axes_[0].positions * axes_[1].positions; }
  int64_t row_length() const { return axes_[2].positions; }
  /// Whether each position reads just its own cell.
  bool is_pointwise() const {
    return std::ranges::all_of(axes_, [](const Axis& axis) {
      return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 &&
             axis.image == axis.positions;
    });
  }

  /// Calls `visit(position, cell)` wherever the tap lies within the image.
  template <typename Visit>
  void for_each_cell(int64_t tap, Visit visit) const {
    const auto& [depth, height, width] = axes_;
    const int64_t z_tap = tap / width.kernel / height.kernel;
    const int64_t y_tap = tap / width.kernel % height.kernel;
    const int64_t shift = width.cell(0, tap % width.kernel);
    const int64_t stride = width.stride;
    const int64_t first = std::max<int64_t>((stride - 1 - shift) / stride, 0);
    const int64_t end = std::min((width.image - shift + stride - 1) / stride, width.positions);
    for (int64_t row = 0, end_row = rows(); row < end_row; ++row) {
      const int64_t z = depth.cell(row / height.positions, z_tap);
      const int64_t y = height.cell(row % height.positions, y_tap);
      if (z < 0 || z >= depth.image || y < 0 || y >= height.image) continue;
      const int64_t position = row * width.positions;
      const int64_t cell = (z * height.image + y) * width.image + shift;
      if (stride == 1) {  // Vectorizes.
        for (int64_t x = first; x < end; ++x) visit(position + x, cell + x);
      } else {
        for (int64_t x = first; x < end; ++x) visit(position + x, cell + x * stride);
      }
    }
  }

 private:
  int64_t total(int64_t Axis::*size) const {
    return axes_[0].*size * axes_[1].*size * axes_[2].*size;
  }

  std::array<Axis, 3> axes_;
};

// Helpers shared by the reference and fast kernels.
Window filter_window(const Call& call);
Window pool_window(const Call& call);
/// The output of a convolution, with each channel filled by its bias.
Tensor biased_output(const Call& call);
/// Returns the levels less their zero point, as int16. That may be absent, or have an entry for
/// each index of axis 0.
Tensor centred_levels(const Tensor& levels, const Tensor& zero_points);
/// Turns the int32 sums of a QLinearConv into its result.
Tensor requantize_sums(const Call& call, const Tensor& sums);
/// Turns the window sums of an AveragePool into averages.
void divide_by_window_sizes(const Call& call, Tensor& sums);

}  // namespace graphferry::evaluator
