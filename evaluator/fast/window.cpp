#include <limits>

#include "evaluator/fast/padded_image.h"
#include "evaluator/fast/product.h"

namespace graphferry::evaluator {
namespace {

/// Computes all the windows of a padded image, over its whole span.
using Slide = std::function<void(int64_t plane, const float* padded, simd::Taps taps, float* y)>;

/// Runs `slide` on each plane of `y`, for operators where it reads one plane of `x`.
void slide_over_planes(const Call& call, const Tensor& x, const PaddedImage& layout, float padding,
                       Tensor& y, const Slide& slide) {
  const int64_t planes = y.dim(0) * y.dim(1), multiplier = y.dim(1) / x.dim(1);
  const int64_t image_size = x.size() / (planes / multiplier), positions = y.size() / planes;
  const simd::Taps taps = {layout.tap_offsets().data(), std::ssize(layout.tap_offsets())};
  const int64_t cycles = image_size + positions * taps.count / 8;
  call.processor().for_ranges(planes, cycles, [&](int64_t begin, int64_t end) {
    std::vector<float> padded(layout.size() + simd::kSlack, padding);
    std::vector<float> spanned(layout.span() + simd::kSlack);
    for (int64_t plane = begin; plane < end; ++plane) {
      layout.fill(floats_of(x) + plane / multiplier * image_size, padded.data());
      slide(plane, padded.data(), taps, spanned.data());
      layout.compact(spanned.data(), y.mutable_data<float>() + plane * positions);
    }
  });
}

/// The operands of a convolution. With `Sums::Integers`, their channels are in pairs.
struct Convolution {
  const Call& call;
  Tensor x;
  Tensor filter;
  const simd::Unaligned* bias;
  Sums sums;
};

/// Computes a depthwise convolution directly. Each output channel reads one input channel, so a
/// matmul would not help.
void convolve_depthwise(const Convolution& conv, const PaddedImage& layout, Tensor& y) {
  const int64_t channels = y.dim(1), span = layout.span();
  slide_over_planes(conv.call, conv.x, layout, 0, y,
                    [&](int64_t plane, const float* padded, simd::Taps taps, float* sums) {
                      const int64_t channel = plane % channels;
                      conv.call.routines().weigh_windows(
                          padded, taps, floats_of(conv.filter) + channel * taps.count,
                          conv.bias == nullptr ? 0 : conv.bias[channel].value, sums, span);
                    });
}

/// Multiplies each group's filters by the matrix that has a column for each of its windows.
void convolve_dense(const Convolution& conv, Tensor& y,
                    const std::function<Packer(int64_t)>& windows_of) {
  const Tensor& filter = conv.filter;
  const int64_t groups = conv.call["group"].integer(), count = y.dim(0) * groups;
  const int64_t outputs = filter.dim(0) / groups, depth = filter.size() / filter.dim(0);
  const int64_t positions = y.size() / count / outputs;
  multiply(
      conv.call.processor(), {count, outputs, depth, positions},
      [&](int64_t i) -> Gemm {
        const int64_t first = i % groups * outputs;
        return {floats_of(filter) + first * depth,
                depth,
                1,
                windows_of(i),
                y.mutable_data<float>() + i * outputs * positions,
                conv.bias == nullptr ? nullptr : conv.bias + first};
      },
      conv.sums);
}

/// Convolves without building the whole im2col matrix: its panels are packed straight from a padded
/// copy of the input.
void convolve_padded(const Convolution& conv, const Sweep& sweep, const PaddedImage& layout,
                     Tensor& y) {
  const Tensor& x = conv.x;
  const int64_t planes = x.dim(0) * x.dim(1), inputs = conv.filter.dim(1), size = layout.size();
  Tensor copy = Tensor::uninitialized(DType::Float32, {planes * size + simd::kSlack});
  auto* padded = copy.mutable_data<float>();
  std::fill_n(padded + planes * size, simd::kSlack, 0);
  conv.call.processor().for_ranges(planes, size, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      std::fill_n(padded + plane * size, size, 0);
      layout.fill(floats_of(x) + plane * sweep.image_size(), padded + plane * size);
    }
  });
  Ints offsets;
  for (int64_t channel = 0; channel < inputs; ++channel) {
    for (int64_t tap : layout.tap_offsets()) offsets.push_back(channel * size + tap);
  }

  const simd::Routines& routines = conv.call.routines();
  const auto pack = [&](const float* image, int64_t row, int64_t column, const simd::Panels& all) {
    const int64_t width = routines.panel_width, length = sweep.row_length();
    std::array<simd::Move, 2 * simd::kSlack> moves = {};
    for (int64_t first = 0; first < all.columns; first += width) {
      int64_t count = 0;
      for (int64_t to = 0; to < std::min(width, all.columns - first);) {
        const int64_t position = column + first + to;
        moves[count++] = {layout.row_offset(position / length) + position % length, to};
        to += std::min(routines.lanes, length - position % length);
      }
      routines.pack_windows(image, {&offsets[row], all.depth}, moves.data(), count,
                            all.data + first / width * all.stride);
    }
  };
  convolve_dense(conv, y, [&](int64_t i) -> Packer {
    return std::bind_front(std::cref(pack), padded + i * inputs * size);
  });
}

/// Returns float32 or int32 sums, or no tensors if the window doesn't suit these kernels.
Tensors convolve(const Convolution& conv, bool is_depthwise) {
  const Call& call = conv.call;
  const Tensor& x = conv.x;
  const Window window(call.attributes(), sublist(conv.filter.shape(), 2), to_shape(x.shape()));
  const Sweep sweep(window, x.shape(), call.output_shape());
  Tensor y = Tensor::uninitialized(conv.sums == Sums::Floats ? DType::Float32 : DType::Int32,
                                   call.output_shape());
  if (sweep.is_pointwise() && !is_depthwise) {
    convolve_dense(conv, y, [&](int64_t i) {
      return matrix_packer(call.routines(),
                           floats_of(x) + i * conv.filter.dim(1) * sweep.image_size(),
                           sweep.image_size());
    });
    return {y};
  }
  const std::optional<PaddedImage> layout = PaddedImage::of(sweep);
  if (!layout) return {};
  if (is_depthwise) {
    convolve_depthwise(conv, *layout, y);
  } else {
    convolve_padded(conv, sweep, *layout, y);
  }
  return {y};
}

bool is_depthwise(const Call& call, const Tensor& filter) {
  return call["group"].integer() > 1 && filter.dim(1) == 1;
}

Tensors convolve_floats(const Call& call) {
  return convolve({call, call.input(0), call.input(1),
                   call.has(2) ? floats_of(call.input(2)) : nullptr, Sums::Floats},
                  is_depthwise(call, call.input(1)));
}

/// Convolves centred levels, and returns int32 sums or no tensors.
Tensors convolve_levels(const Call& call, const Tensor& x, const Tensor& filter) {
  // A float32 holds any sum of this many products of levels exactly.
  constexpr int64_t kMaxExactTerms = 256;
  if (is_depthwise(call, filter) && filter.size() / filter.dim(0) <= kMaxExactTerms) {
    const Convolution in_floats = {call, x.cast(DType::Float32), filter.cast(DType::Float32),
                                   nullptr, Sums::Floats};
    return map(convolve(in_floats, true),
               [](const Tensor& sums) { return sums.cast(DType::Int32); });
  }
  // No pair may span two groups.
  const int64_t groups = call["group"].integer();
  Ints shape = x.shape();
  const Tensor pairs =
      in_pairs(x.reshaped({x.dim(0) * groups, filter.dim(1), product(sublist(shape, 2))}), 1);
  shape[1] = groups * pairs.dim(1);
  return convolve({call, pairs.reshaped(shape), in_pairs(filter, 1), nullptr, Sums::Integers},
                  false);
}

Tensors convolve_integers(const Call& call) {
  const auto centred = [&](size_t levels, size_t zero) {
    return centred_levels(call.input(levels), call.has(zero) ? call.input(zero) : Tensor());
  };
  const bool is_scaled = call.op() == Op::QLinearConv;
  const Tensors sums =
      convolve_levels(call, centred(0, 2), is_scaled ? centred(3, 5) : centred(1, 3));
  return is_scaled && !sums.empty() ? Tensors{requantize_sums(call, sums[0])} : sums;
}

/// Adds each tap's share of each position to its cell of one image. In the padded layout, those
/// cells are adjacent.
void add_shares(const float* shares, const Sweep& sweep, const PaddedImage& layout,
                std::vector<float>& padded, float* image) {
  padded.assign(layout.size(), 0);
  const int64_t length = sweep.row_length();
  for (int64_t row = 0; row < sweep.rows(); ++row) {
    float* first = padded.data() + layout.row_offset(row);
    for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
      float* __restrict cells = first + layout.tap_offsets()[tap];
      const float* from = shares + tap * sweep.positions() + row * length;
      for (int64_t x = 0; x < length; ++x) cells[x] += from[x];
    }
  }
  layout.add_to(padded.data(), image);
}

/// Computes a transposed convolution, a few output channels at a time. A matmul gives the
/// contribution of each input cell through each tap.
Tensors convolve_transposed(const Call& call) {
  constexpr int64_t kMaxShares = 1 << 20;
  const Tensor& x = call.input(0);
  const Tensor& filter = call.input(1);
  Tensor y = biased_output(call);
  const Sweep sweep(filter_window(call), y.shape(), x.shape());
  const int64_t groups = call["group"].integer();
  const int64_t inputs = filter.dim(0) / groups, outputs = filter.dim(1);
  const int64_t taps = sweep.taps(), positions = sweep.positions();
  const std::optional<PaddedImage> layout = PaddedImage::of(sweep);
  if (inputs == 1 || !layout) return {};
  const int64_t at_once = std::clamp<int64_t>(kMaxShares / taps / positions, 1, outputs);
  Tensor shares = Tensor::uninitialized(DType::Float32, {at_once, taps, positions});
  for (int64_t group = 0; group < y.dim(0) * groups; ++group) {  // Counted across the batch.
    for (int64_t first = 0; first < outputs; first += at_once) {
      const int64_t channels = std::min(at_once, outputs - first);
      multiply(call.processor(), {1, channels * taps, inputs, positions}, [&](int64_t) -> Gemm {
        return {
            floats_of(filter) + (group % groups * inputs * outputs + first) * taps, 1,
            outputs * taps,
            matrix_packer(call.routines(), floats_of(x) + group * inputs * positions, positions),
            shares.mutable_data<float>()};
      });
      call.processor().for_ranges(channels, taps * positions, [&](int64_t begin, int64_t end) {
        std::vector<float> padded;
        for (int64_t channel = begin; channel < end; ++channel) {
          add_shares(
              shares.data<float>() + channel * taps * positions, sweep, *layout, padded,
              y.mutable_data<float>() + (group * outputs + first + channel) * sweep.image_size());
        }
      });
    }
  }
  return {y};
}

Tensors pool(const Call& call) {
  const Sweep sweep(pool_window(call), call.input(0).shape(), call.output_shape());
  const std::optional<PaddedImage> layout = PaddedImage::of(sweep);
  if (!layout) return {};
  const int64_t span = layout->span();
  Tensor y = call.output();
  if (call.op() == Op::MaxPool) {
    slide_over_planes(call, call.input(0), *layout, std::numeric_limits<float>::lowest(), y,
                      [&](int64_t, const float* padded, simd::Taps taps, float* largest) {
                        call.routines().largest_in_windows(padded, taps, largest, span);
                      });
    return {y};
  }
  const std::vector<simd::Unaligned> ones(sweep.taps(), {1});
  slide_over_planes(call, call.input(0), *layout, 0, y,
                    [&](int64_t, const float* padded, simd::Taps taps, float* sums) {
                      call.routines().weigh_windows(padded, taps, ones.data(), 0, sums, span);
                    });
  divide_by_window_sizes(call, y);
  return {y};
}

}  // namespace

Kernels fast_window_kernels() {
  return {
      {Op::AveragePool, Domain::Numbers, pool},
      {Op::Conv, Domain::Numbers, convolve_floats, Reads::Unaligned},
      {Op::ConvTranspose, Domain::Numbers, convolve_transposed},
      {Op::MaxPool, Domain::Numbers, pool},
  };
}

Kernels fast_integer_window_kernels() {
  return {{Op::ConvInteger, Domain::Stored, convolve_integers},
          {Op::QLinearConv, Domain::Stored, convolve_integers}};
}

}  // namespace graphferry::evaluator
