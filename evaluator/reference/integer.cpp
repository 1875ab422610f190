#include <farmhash.h>
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "evaluator/reference/sweep.h"
#include "evaluator/walk.h"
#include "support/fixed_point.h"

namespace graphferry::evaluator {
namespace {

/// Subtracts the zero point from 8-bit values. There may be one zero point per index of axis 0.
std::vector<int16_t> centred(const Tensor& bytes, const Tensor& zero_points) {
  const Tensor wide = bytes.cast(DType::Int16);
  std::vector<int16_t> values(wide.data<int16_t>(), wide.data<int16_t>() + wide.size());
  const Ints zeros = zero_points ? zero_points.to_ints() : Ints{0};
  int16_t* value = values.data();
  for (int64_t zero : zeros) {
    for (size_t i = 0; i < values.size() / zeros.size(); ++i, ++value)
      *value = static_cast<int16_t>(*value - zero);
  }
  return values;
}

/// The shared integer convolution. It sums (x - x_zero) * (filter - filter_zero) in 32 bits, which
/// wrap. Padding has the value of the zero point, so it adds nothing.
Tensor zero_point_sums(const Call& call, const Tensor& x_zero, const Tensor& filter,
                       const Tensor& filter_zero) {
  const Tensor& x = call.input(0);
  Tensor y = Tensor::zeros(DType::Int32, call.output_shape());
  if (y.size() == 0) return y;
  const Window window(call.attributes(), sublist(filter.shape(), 2), to_shape(x.shape()));
  const Sweep sweep(window, x.shape(), y.shape());
  const std::vector<int16_t> images = centred(x, x_zero);
  const std::vector<int16_t> weights = centred(filter, filter_zero);
  const int64_t inputs = filter.dim(1);
  const int64_t outputs = y.dim(1) / call["group"].integer();
  const int64_t taps = sweep.taps();
  const bool is_pointwise = sweep.is_pointwise();
  const double cycles = static_cast<double>(y.size()) * static_cast<double>(inputs * taps);
  call.processor().for_each(y.dim(0) * y.dim(1), cycles, [&](int64_t plane) {
    uint32_t* __restrict sums = y.mutable_data<uint32_t>() + plane * sweep.positions();
    for (int64_t channel = 0; channel < inputs; ++channel) {
      const int16_t* image = &images[(plane / outputs * inputs + channel) * sweep.image_size()];
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int16_t weight = weights[(plane % y.dim(1) * inputs + channel) * taps + tap];
        const auto add = [=](int64_t position, int64_t cell) {
          sums[position] += static_cast<uint32_t>(weight * image[cell]);
        };
        if (is_pointwise) {
          for (int64_t i = 0, end = sweep.positions(); i < end; ++i) add(i, i);
        } else {
          sweep.for_each_cell(tap, add);
        }
      }
    }
  });
  return y;
}

Tensors convolve_integers(const Call& call) {
  const auto optional = [&](size_t index) {
    return call.has(index) ? call.input(index) : Tensor();
  };
  return {zero_point_sums(call, optional(2), call.input(1), optional(3))};
}

int32_t scaled(int32_t sum, const FixedPointFactor& factor) {
  const int64_t raised = sum * (int64_t{1} << std::clamp(factor.exponent, 0, 31));
  const int32_t product = gemmlowp::SaturatingRoundingDoublingHighMul(
      static_cast<int32_t>(std::clamp<int64_t>(raised, INT32_MIN, INT32_MAX)),
      static_cast<int32_t>(factor.mantissa));
  return gemmlowp::RoundingDivideByPOT(product, std::max(-factor.exponent, 0));
}

Tensors convolve_quantized(const Call& call) {
  Tensor y = zero_point_sums(call, call.input(2), call.input(3), call.input(5));
  const auto input_scale = static_cast<float>(call.input(1).to_floats()[0]);
  const auto output_scale = static_cast<float>(call.input(6).to_floats()[0]);
  const Floats filter_scales = call.input(4).to_floats();
  const Ints biases = call.has(8) ? call.input(8).to_ints() : Ints(y.dim(1));
  const double zero = call.input(7).to_floats()[0];
  const double lowest = call.input(7).dtype() == DType::Int8 ? -128 : 0;
  const bool fixed_point = call["fixed_point"].flag();
  const Lanes lanes(y.shape(), 1);
  for (int64_t plane = 0; plane < lanes.outer * lanes.length; ++plane) {
    const int64_t channel = plane % lanes.length;
    const float sum_scale =
        input_scale * static_cast<float>(filter_scales[channel % std::ssize(filter_scales)]);
    require(std::isfinite(sum_scale / output_scale), "the scales give no finite factor");
    const FixedPointFactor factor(static_cast<double>(sum_scale) / output_scale);
    for (int32_t& cell : std::span(y.mutable_data<int32_t>() + plane * lanes.inner, lanes.inner)) {
      const auto sum = static_cast<int32_t>(cell + biases[channel]);
      const double quantized =
          fixed_point ? static_cast<double>(scaled(sum, factor))
                      : std::nearbyint(static_cast<float>(sum) * (sum_scale / output_scale));
      cell = static_cast<int32_t>(std::clamp(quantized + zero, lowest, lowest + 255));
    }
  }
  return {y};
}

Tensors fingerprint(const Call& call) {
  const auto row = [](const Tensor& tensor, int64_t index) {
    const size_t length = tensor.bytes().size() / tensor.dim(0);
    return tensor.bytes().substr(index * length, length);
  };
  Tensor y = call.output();
  for (int64_t i = 0; i < y.size(); ++i) {
    const std::string key =
        std::string(row(call.input(0), i / y.dim(1))).append(row(call.input(1), i % y.dim(1)));
    y.mutable_data<uint64_t>()[i] = util::Fingerprint64(key.data(), key.size());
  }
  return {y};
}

}  // namespace

Kernels integer_kernels() {
  return {
      {Op::ConvInteger, Domain::Stored, convolve_integers},
      {Op::Fingerprint, Domain::Stored, fingerprint},
      {Op::QLinearConv, Domain::Stored, convolve_quantized},
  };
}

}  // namespace graphferry::evaluator
