#include "evaluator/fast/padded_image.h"

#include <cstring>

namespace graphferry::evaluator {
namespace {

/// Returns the distinct offsets of an axis's taps modulo the stride, in ascending order.
Ints remainders_of(const Sweep::Axis& axis) {
  Ints remainders =
      map(iota(0, axis.kernel), [&](int64_t tap) { return tap * axis.dilation % axis.stride; });
  std::ranges::sort(remainders);
  remainders.erase(std::unique(remainders.begin(), remainders.end()), remainders.end());
  return remainders;
}

/// The range of indices along one axis of a block that hold image cells instead of padding.
struct Inside {
  Inside(const Sweep::Axis& axis, int64_t remainder, int64_t axis_size)
      : stride(axis.stride),
        shift(remainder - axis.before),
        begin(std::max<int64_t>((stride - 1 - shift) / stride, 0)),
        end(std::min((axis.image - shift + stride - 1) / stride, axis_size)) {}

  int64_t cell(int64_t index) const { return index * stride + shift; }

  int64_t stride, shift, begin, end;
};

}  // namespace

std::optional<PaddedImage> PaddedImage::of(const Sweep& sweep) {
  PaddedImage layout(sweep);
  std::array<Ints, 3> remainders;
  double size = 1;
  for (size_t i = 0; i < 3; ++i) {
    const Sweep::Axis& axis = sweep.axes()[i];
    if (axis.kernel > 4 * axis.image + 64) return std::nullopt;
    remainders[i] = remainders_of(axis);
    layout.block_shape_[i] = axis.positions + (axis.kernel - 1) * axis.dilation / axis.stride;
    size *= static_cast<double>(layout.block_shape_[i]) * static_cast<double>(remainders[i].size());
  }
  if (size > 8 * static_cast<double>(sweep.image_size() + sweep.positions()) + 4096)
    return std::nullopt;
  layout.size_ = static_cast<int64_t>(size);

  const int64_t block_size =
      layout.block_shape_[0] * layout.block_shape_[1] * layout.block_shape_[2];
  std::vector<std::pair<int64_t, int64_t>> taps = {{0, 0}};  // A block, and an offset in it.
  for (size_t i = 0; i < 3; ++i) {
    const Sweep::Axis& axis = sweep.axes()[i];
    for (const auto& [block, index] : std::exchange(taps, {})) {
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        const int64_t reach = tap * axis.dilation;
        const auto own = std::ranges::lower_bound(remainders[i], reach % axis.stride);
        taps.emplace_back(block * std::ssize(remainders[i]) + (own - remainders[i].begin()),
                          index * layout.block_shape_[i] + reach / axis.stride);
      }
    }
  }
  layout.tap_offsets_ =
      map(taps, [&](const auto& tap) { return tap.first * block_size + tap.second; });
  layout.plan_copies(remainders);
  return layout;
}

void PaddedImage::plan_copies(const std::array<Ints, 3>& remainders) {
  const auto& [depth, height, width] = sweep_.axes();
  int64_t block = 0;
  for (int64_t z_remainder : remainders[0]) {
    for (int64_t y_remainder : remainders[1]) {
      for (int64_t x_remainder : remainders[2]) {
        const Inside zs(depth, z_remainder, block_shape_[0]),
            ys(height, y_remainder, block_shape_[1]), xs(width, x_remainder, block_shape_[2]);
        for (int64_t z = zs.begin; z < zs.end && xs.begin < xs.end; ++z) {
          for (int64_t y = ys.begin; y < ys.end; ++y) {
            copies_.push_back(
                {(zs.cell(z) * height.image + ys.cell(y)) * width.image + xs.cell(xs.begin),
                 ((block * block_shape_[0] + z) * block_shape_[1] + y) * block_shape_[2] + xs.begin,
                 xs.end - xs.begin});
          }
        }
        ++block;
      }
    }
  }
}

int64_t PaddedImage::row_offset(int64_t row) const {
  const int64_t height = sweep_.axes()[1].positions;
  return (row / height * block_shape_[1] + row % height) * block_shape_[2];
}

void PaddedImage::fill(const simd::Unaligned* image, float* padded) const {
  const int64_t stride = sweep_.axes()[2].stride;
  for (const auto [from, to, count] : copies_) {
    const simd::Unaligned* cells = image + from;
    float* __restrict row = padded + to;
    if (stride == 1) {
      std::memcpy(row, cells, count * sizeof(float));
    } else if (stride == 2) {  // Vectorizes.
      for (int64_t x = 0; x < count; ++x) row[x] = cells[2 * x].value;
    } else {
      for (int64_t x = 0; x < count; ++x) row[x] = cells[stride * x].value;
    }
  }
}

void PaddedImage::add_to(const float* padded, float* image) const {
  const int64_t stride = sweep_.axes()[2].stride;
  for (const auto [from, to, count] : copies_) {
    for (int64_t x = 0; x < count; ++x) image[from + stride * x] += padded[to + x];
  }
}

void PaddedImage::compact(const float* spanned, float* positions) const {
  const auto& [depth, height, width] = sweep_.axes();
  for (int64_t z = 0; z < depth.positions; ++z) {
    for (int64_t y = 0; y < height.positions; ++y) {
      positions = std::copy_n(spanned + (z * block_shape_[1] + y) * block_shape_[2],
                              width.positions, positions);
    }
  }
}

}  // namespace graphferry::evaluator
