#include <limits>

#include "evaluator/reference/sweep.h"
#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

/// Calls `visit(image, positions, tap, weight)` for each weight of a filter and each pair of planes
/// that it joins. A transposed convolution's output is the image, and its input the positions.
template <typename T, typename Visit>
void for_each_weight(const Call& call, const Sweep& sweep, const Tensor& y, Visit visit) {
  const Tensor& filter = call.input(1);
  const bool is_transposed = call.op() == Op::ConvTranspose;
  const int64_t filters = filter.dim(0) / call["group"].integer(), depth = filter.dim(1);
  const int64_t outputs = is_transposed ? depth : filters, inputs = is_transposed ? filters : depth;
  const int64_t taps = sweep.taps();
  if (y.size() == 0) return;
  const double cycles = static_cast<double>(y.size()) * static_cast<double>(inputs * taps);
  call.processor().for_each(y.dim(0) * y.dim(1), cycles, [&](int64_t output) {
    for (int64_t input = output / outputs * inputs; input < (output / outputs + 1) * inputs;
         ++input) {
      const auto [image, positions] =
          is_transposed ? std::pair(output, input) : std::pair(input, output);
      const T* weights =
          filter.data<T>() + (positions % filter.dim(0) * depth + image % depth) * taps;
      for (int64_t tap = 0; tap < taps; ++tap)
        visit(image * sweep.image_size(), positions * sweep.positions(), tap, weights[tap]);
    }
  });
}

template <typename T>
Tensors convolve(const Call& call) {
  Tensor y = biased_output(call);
  const Sweep sweep(filter_window(call), call.input(0).shape(), y.shape());
  for_each_weight<T>(call, sweep, y, [&](int64_t image, int64_t positions, int64_t tap, T weight) {
    const T* x = call.input(0).data<T>() + image;
    T* sums = y.mutable_data<T>() + positions;
    sweep.for_each_cell(
        tap, [=](int64_t position, int64_t cell) { sums[position] += weight * x[cell]; });
  });
  return {y};
}

/// The adjoint of a convolution: the input's cells are the window positions.
template <typename T>
Tensors convolve_transposed(const Call& call) {
  Tensor y = biased_output(call);
  const Sweep sweep(filter_window(call), y.shape(), call.input(0).shape());
  for_each_weight<T>(call, sweep, y, [&](int64_t image, int64_t positions, int64_t tap, T weight) {
    const T* x = call.input(0).data<T>() + positions;
    T* sums = y.mutable_data<T>() + image;
    sweep.for_each_cell(
        tap, [=](int64_t position, int64_t cell) { sums[cell] += weight * x[position]; });
  });
  return {y};
}

template <typename T>
Tensors pool(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor y = call.output();
  if (y.size() == 0) return {y};
  const Sweep sweep(pool_window(call), x.shape(), y.shape());
  const bool average = call.op() == Op::AveragePool;
  for (int64_t plane = 0; plane < y.dim(0) * y.dim(1); ++plane) {
    const T* image = x.data<T>() + plane * sweep.image_size();
    T* to = y.mutable_data<T>() + plane * sweep.positions();
    std::fill_n(to, sweep.positions(), average ? T{0} : T{std::numeric_limits<float>::lowest()});
    for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
      sweep.for_each_cell(tap, [=](int64_t position, int64_t cell) {
        to[position] = average ? to[position] + image[cell] : std::max(to[position], image[cell]);
      });
    }
  }
  if (average) divide_by_window_sizes(call, y);
  return {y};
}

template <typename T>
Tensors adaptive_pool(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor y = call.output();
  const bool average = call["kind"].text() == "average";
  const Ints strides = strides_of(x.shape());
  const Ints output_strides = strides_of(y.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    // The batch and channel axes keep their sizes, so the same formula gives them windows of 1.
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
      const double value = x.data<T>()[corner + at[0]];
      total = average ? total + value : std::max(total, value);
    });
    y.mutable_data<T>()[i] =
        static_cast<T>(average ? total / static_cast<double>(product(window)) : total);
  }
  return {y};
}

}  // namespace

Window filter_window(const Call& call) {
  return {call.attributes(), sublist(call.input(1).shape(), 2), to_shape(call.input(0).shape())};
}

Window pool_window(const Call& call) {
  return {call.attributes(), call["kernel_shape"].ints(), to_shape(call.input(0).shape())};
}

Tensor biased_output(const Call& call) {
  if (!call.has(2)) return call.zeroed_output();
  const Ints shape = call.output_shape();
  Ints strides(shape.size(), 0);
  strides[1] = 1;
  return strided_copy(call.input(2), shape, strides);
}

void divide_by_window_sizes(const Call& call, Tensor& sums) {
  Window window = pool_window(call);
  Ints image = call.input(0).shape();
  for (size_t axis = 0; call["count_include_pad"].flag() && axis < window.rank(); ++axis)
    image[axis + 2] += std::exchange(window.before[axis], 0) + window.after[axis];
  const Sweep sweep(window, image, sums.shape());
  std::vector<float> sizes(sweep.positions());
  for (int64_t tap = 0; tap < sweep.taps(); ++tap)
    sweep.for_each_cell(tap, [&](int64_t position, int64_t) { ++sizes[position]; });
  with_float_type(sums.dtype(), [&]<typename T>(T) {
    T* sum = sums.mutable_data<T>();
    for (int64_t plane = 0; plane < sums.dim(0) * sums.dim(1); ++plane) {
      for (float size : sizes) *sum++ /= size;
    }
  });
}

Kernels window_kernels() {
  return {
      {Op::AdaptivePool, Domain::Numbers,
       by_float_type<adaptive_pool<float>, adaptive_pool<double>>},
      {Op::AveragePool, Domain::Numbers, by_float_type<pool<float>, pool<double>>},
      {Op::Conv, Domain::Numbers, by_float_type<convolve<float>, convolve<double>>},
      {Op::ConvTranspose, Domain::Numbers,
       by_float_type<convolve_transposed<float>, convolve_transposed<double>>},
      {Op::MaxPool, Domain::Numbers, by_float_type<pool<float>, pool<double>>},
  };
}

}  // namespace graphferry::evaluator
