#include <cmath>

#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

template <typename T>
struct Moments {
  /// Computes the moments of `count` contiguous values.
  static Moments of(const T* values, int64_t count, double epsilon) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += values[i];
    const double mean = sum / static_cast<double>(count);
    double squares = 0;
    for (int64_t i = 0; i < count; ++i) squares += (values[i] - mean) * (values[i] - mean);
    return {mean, squares / static_cast<double>(count), epsilon};
  }

  Moments(double centre, double variance, double epsilon)
      : mean(static_cast<T>(centre)),
        inverse_deviation(static_cast<T>(1 / std::sqrt(variance + epsilon))) {}

  T standardize(T value) const { return (value - mean) * inverse_deviation; }

  T mean;
  T inverse_deviation;
};

/// Batch normalization is given each channel's moments; instance normalization measures them.
Tensors normalize_channels(const Call& call) {
  const Lanes lanes(call.input(0).shape(), 1);
  const double epsilon = call["epsilon"].real();
  Tensor y = call.output();
  with_float_type(y.dtype(), [&]<typename T>(T) {
    for (int64_t plane = 0; plane < lanes.outer * lanes.length; ++plane) {
      const auto parameter = [&](size_t input) {
        return call.input(input).data<T>()[plane % lanes.length];
      };
      const T* from = call.input(0).data<T>() + plane * lanes.inner;
      T* to = y.mutable_data<T>() + plane * lanes.inner;
      const Moments<T> moments = call.has(3) ? Moments<T>(parameter(3), parameter(4), epsilon)
                                             : Moments<T>::of(from, lanes.inner, epsilon);
      const T scale = parameter(1);
      const T bias = parameter(2);
      for (int64_t i = 0; i < lanes.inner; ++i) to[i] = moments.standardize(from[i]) * scale + bias;
    }
  });
  return {y};
}

Tensors normalize_layer(const Call& call) {
  const int64_t length = call.input(1).size();
  const double epsilon = call["epsilon"].real();
  const Tensor bias = call.has(2) ? call.input(2) : Tensor::zeros(call.input(1).dtype(), {length});
  Tensor y = call.output();
  with_float_type(y.dtype(), [&]<typename T>(T) {
    const T* scale = call.input(1).data<T>();
    for (int64_t start = 0; start < y.size(); start += length) {
      const T* from = call.input(0).data<T>() + start;
      T* to = y.mutable_data<T>() + start;
      const auto moments = Moments<T>::of(from, length, epsilon);
      for (int64_t i = 0; i < length; ++i)
        to[i] = moments.standardize(from[i]) * scale[i] + bias.data<T>()[i];
    }
  });
  return {y};
}

template <typename T>
Tensors normalize_locally(const Call& call) {
  const Lanes lanes(call.input(0).shape(), 1);
  const int64_t size = call["size"].integer();
  const double alpha = call["alpha"].real() / static_cast<double>(size);
  const double beta = call["beta"].real();
  const double bias = call["bias"].real();
  Tensor y = call.output();
  lanes.for_each([&](int64_t, int64_t first) {
    const auto at = [&](int64_t c) -> double {
      return call.input(0).data<T>()[first + c * lanes.inner];
    };
    for (int64_t channel = 0; channel < lanes.length; ++channel) {
      double squares = 0;
      const int64_t last = std::min(channel + size / 2, lanes.length - 1);
      for (int64_t c = std::max<int64_t>(channel - (size - 1) / 2, 0); c <= last; ++c)
        squares += at(c) * at(c);
      y.mutable_data<T>()[first + channel * lanes.inner] =
          static_cast<T>(at(channel) / std::pow(bias + alpha * squares, beta));
    }
  });
  return {y};
}

}  // namespace

Kernels normalization_kernels() {
  return {
      {Op::BatchNormalization, Domain::Numbers, normalize_channels},
      {Op::InstanceNormalization, Domain::Numbers, normalize_channels},
      {Op::LayerNormalization, Domain::Numbers, normalize_layer},
      {Op::LRN, Domain::Numbers,
       by_float_type<normalize_locally<float>, normalize_locally<double>>},
  };
}

}  // namespace graphferry::evaluator
