#include <limits>

#include "evaluator/gemm.h"
#include "evaluator/kernels/sweep.h"
#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

/// The window positions that one task unfolds and multiplies.
constexpr int64_t kTilePositions = 1024;

Window filter_window(const Call& call) {
  return {call.attributes(), sublist(call.input(1).shape(), 2), to_shape(call.input(0).shape())};
}

/// The output with each channel filled by its bias.
Tensor biased_output(const Call& call) {
  if (!call.has(2)) return call.zeroed_output();
  const Ints shape = call.output_shape();
  Ints strides(shape.size(), 0);
  strides[1] = 1;
  return strided_copy(call.input(2), shape, strides);
}

/// Each output channel reads one input channel, which leaves no matrix product worth having.
void convolve_depthwise(const Sweep& sweep, const Tensor& x, const Tensor& filter, Tensor& y) {
  const int64_t channels = y.dim(1);
  const int64_t multiplier = channels / x.dim(1);
  parallel_for(y.dim(0) * channels, y.size() * sweep.taps(), [&](int64_t plane) {
    const float* image = x.data<float>() + plane / multiplier * sweep.image_size();
    float* __restrict sums = y.mutable_data<float>() + plane * sweep.positions();
    for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
      const float weight = filter.data<float>()[plane % channels * sweep.taps() + tap];
      sweep.for_each_cell(
          tap, [=](int64_t position, int64_t cell) { sums[position] += weight * image[cell]; });
    }
  });
}

/// Unfolds a few rows of windows at a time into a matrix, and multiplies the filter by it.
void convolve_dense(const Sweep& sweep, const Tensor& x, const Tensor& filter, int64_t groups,
                    Tensor& y) {
  const int64_t inputs = filter.dim(1);
  const int64_t outputs = filter.dim(0) / groups;
  const int64_t depth = inputs * sweep.taps();
  // At least two tiles, so that the small images at the end of a network still use two cores.
  const int64_t tile_rows =
      std::clamp<int64_t>(kTilePositions / sweep.row_length(), 1, (sweep.rows() + 1) / 2);
  const int64_t tiles = (sweep.rows() + tile_rows - 1) / tile_rows;
  parallel_for(y.dim(0) * groups * tiles, y.size() * depth, [&](int64_t task) {
    const int64_t group = task / tiles;  // Counted across the batch.
    const int64_t first_row = task % tiles * tile_rows;
    const int64_t end_row = std::min(first_row + tile_rows, sweep.rows());
    const int64_t first = first_row * sweep.row_length();
    const int64_t width = (end_row - first_row) * sweep.row_length();
    const float* images = x.data<float>() + group * inputs * sweep.image_size();
    MatrixView windows = {images + first, sweep.image_size()};
    std::vector<float> unfolded;
    if (!sweep.is_pointwise()) {
      unfolded.resize(checked_multiply(depth, width));
      for (int64_t line = 0; line < depth; ++line) {
        const float* image = images + line / sweep.taps() * sweep.image_size();
        float* to = unfolded.data() + line * width;
        sweep.for_each_cell(
            line % sweep.taps(), first_row, end_row,
            [=](int64_t position, int64_t cell) { to[position - first] = image[cell]; });
      }
      windows = {unfolded.data(), width};
    }
    multiply_add(outputs, width, depth,
                 {filter.data<float>() + group % groups * outputs * depth, depth}, windows,
                 y.mutable_data<float>() + group * outputs * sweep.positions() + first,
                 sweep.positions());
  });
}

Tensors convolve(const Call& call) {
  Tensor y = biased_output(call);
  if (y.size() == 0) return {y};
  const Sweep sweep(filter_window(call), call.input(0).shape(), y.shape());
  const int64_t groups = call["group"].integer();
  if (groups > 1 && call.input(1).dim(1) == 1) {
    convolve_depthwise(sweep, call.input(0), call.input(1), y);
  } else {
    convolve_dense(sweep, call.input(0), call.input(1), groups, y);
  }
  return {y};
}

/// The adjoint of a convolution: the input's cells are the window positions.
Tensors convolve_transposed(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& filter = call.input(1);
  Tensor y = biased_output(call);
  const Sweep sweep(filter_window(call), y.shape(), x.shape());
  const int64_t groups = call["group"].integer();
  const int64_t inputs = filter.dim(0) / groups;
  const int64_t outputs = filter.dim(1);
  const int64_t taps = sweep.taps();
  parallel_for(y.dim(0) * y.dim(1), x.size() * outputs * taps, [&](int64_t plane) {
    const int64_t group = plane / outputs;  // Counted across the batch.
    const float* weights =
        filter.data<float>() + (group % groups * inputs * outputs + plane % outputs) * taps;
    std::vector<float> shares(checked_multiply(taps, sweep.positions()));
    multiply_add(taps, sweep.positions(), inputs, {weights, outputs * taps, true},
                 {x.data<float>() + group * inputs * sweep.positions(), sweep.positions()},
                 shares.data(), sweep.positions());
    float* image = y.mutable_data<float>() + plane * sweep.image_size();
    for (int64_t tap = 0; tap < taps; ++tap) {
      const float* share = shares.data() + tap * sweep.positions();
      sweep.for_each_cell(tap,
                          [=](int64_t position, int64_t cell) { image[cell] += share[position]; });
    }
  });
  return {y};
}

/// How many cells of each window lie within the image, or within its padding if that counts.
std::vector<float> window_sizes(Window window, Ints image, const Ints& positions,
                                bool with_padding) {
  for (size_t axis = 0; with_padding && axis < window.rank(); ++axis) {
    image[axis + 2] += std::exchange(window.before[axis], 0) + window.after[axis];
  }
  const Sweep sweep(window, image, positions);
  std::vector<float> sizes(sweep.positions());
  for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
    sweep.for_each_cell(tap, [&](int64_t position, int64_t) { ++sizes[position]; });
  }
  return sizes;
}

Tensors pool(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor y = call.output();
  const Window window(call.attributes(), call["kernel_shape"].ints(), to_shape(x.shape()));
  const Sweep sweep(window, x.shape(), y.shape());
  const bool average = call.op() == Op::AveragePool;
  const std::vector<float> counts =
      window_sizes(window, x.shape(), y.shape(), average && call["count_include_pad"].flag());
  parallel_for(y.dim(0) * y.dim(1), y.size() * sweep.taps(), [&](int64_t plane) {
    const float* image = x.data<float>() + plane * sweep.image_size();
    float* to = y.mutable_data<float>() + plane * sweep.positions();
    std::fill_n(to, sweep.positions(), average ? 0 : std::numeric_limits<float>::lowest());
    for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
      sweep.for_each_cell(tap, [=](int64_t position, int64_t cell) {
        to[position] = average ? to[position] + image[cell] : std::max(to[position], image[cell]);
      });
    }
    for (int64_t i = 0; average && i < sweep.positions(); ++i) to[i] /= counts[i];
  });
  return {y};
}

Tensors adaptive_pool(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor y = call.output();
  const bool average = call["kind"].text() == "average";
  const Ints strides = strides_of(x.shape());
  const Ints output_strides = strides_of(y.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    // The batch and channel axes keep their extents, so the same formula gives them windows of 1.
    Ints window;
    int64_t corner = 0;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      const int64_t in = x.dim(axis);
      const int64_t out = y.dim(axis);
      const int64_t cell = i / output_strides[axis] % out;
      corner += cell * in / out * strides[axis];
      window.push_back(((cell + 1) * in + out - 1) / out - cell * in / out);
    }
    double total = average ? 0 : std::numeric_limits<float>::lowest();
    Walk(window, {strides}).for_each([&](int64_t, const Walk::Offsets& at) {
      const double value = x.data<float>()[corner + at[0]];
      total = average ? total + value : std::max(total, value);
    });
    y.mutable_data<float>()[i] =
        static_cast<float>(average ? total / static_cast<double>(product(window)) : total);
  }
  return {y};
}

}  // namespace

Kernels window_kernels() {
  return {
      {Op::AdaptivePool, Domain::Single, adaptive_pool},
      {Op::AveragePool, Domain::Single, pool},
      {Op::Conv, Domain::Single, convolve},
      {Op::ConvTranspose, Domain::Single, convolve_transposed},
      {Op::MaxPool, Domain::Single, pool},
  };
}

}  // namespace graphferry::evaluator
