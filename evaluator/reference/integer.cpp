#include <farmhash.h>
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "evaluator/reference/sweep.h"
#include "evaluator/walk.h"
#include "support/fixed_point.h"

namespace graphferry::evaluator {
namespace {

/// The shared integer convolution. It sums (x - x_zero) * (filter - filter_zero) in 32 bits, which
/// wrap. Padding has the value of the zero point, so it adds nothing.
Tensor zero_point_sums(const Call& call, const Tensor& x_zero, const Tensor& filter,
                       const Tensor& filter_zero) {
  const Tensor& x = call.input(0);
  Tensor y = Tensor::zeros(DType::Int32, call.output_shape());
  if (y.size() == 0) return y;
  const Window window(call.attributes(), sublist(filter.shape(), 2), to_shape(x.shape()));
  const Sweep sweep(window, x.shape(), y.shape());
  const Tensor images = centred_levels(x, x_zero);
  const Tensor weights = centred_levels(filter, filter_zero);
  const int64_t inputs = filter.dim(1);
  const int64_t outputs = y.dim(1) / call["group"].integer();
  const int64_t taps = sweep.taps();
  const bool is_pointwise = sweep.is_pointwise();
  const double cycles = static_cast<double>(y.size()) * static_cast<double>(inputs * taps);
  call.processor().for_each(y.dim(0) * y.dim(1), cycles, [&](int64_t plane) {
    uint32_t* __restrict sums = y.mutable_data<uint32_t>() + plane * sweep.positions();
    for (int64_t channel = 0; channel < inputs; ++channel) {
      const int16_t* image =
          images.data<int16_t>() + (plane / outputs * inputs + channel) * sweep.image_size();
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int16_t weight =
            weights.data<int16_t>()[(plane % y.dim(1) * inputs + channel) * taps + tap];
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
  return {
      requantize_sums(call, zero_point_sums(call, call.input(2), call.input(3), call.input(5)))};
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

Tensor centred_levels(const Tensor& levels, const Tensor& zero_points) {
  Tensor values = levels.cast(DType::Int16);
  const Ints zeros = zero_points ? zero_points.to_ints() : Ints();
  auto* value = values.mutable_data<int16_t>();
  for (int64_t zero : zeros) {
    for (const int16_t* end = value + values.size() / std::ssize(zeros); value != end; ++value)
      *value = static_cast<int16_t>(*value - zero);
  }
  return values;
}

Tensor requantize_sums(const Call& call, const Tensor& sums) {
  // A float32 of this size has no fraction, so adding it rounds ties to even.
  constexpr float kRounder = 0x1.8p23F;
  const auto input_scale = static_cast<float>(call.input(1).to_floats()[0]);
  const auto output_scale = static_cast<float>(call.input(6).to_floats()[0]);
  const Floats filter_scales = call.input(4).to_floats();
  const Ints biases = call.has(8) ? call.input(8).to_ints() : Ints(sums.dim(1));
  const auto zero = static_cast<int32_t>(call.input(7).to_ints()[0]);
  const int32_t low = (call.input(7).dtype() == DType::Int8 ? -128 : 0) - zero, high = low + 255;
  const bool fixed_point = call["fixed_point"].flag();
  const Lanes lanes(sums.shape(), 1);
  Tensor y = call.output();
  for (int64_t plane = 0; plane < lanes.outer * lanes.length; ++plane) {
    const int64_t channel = plane % lanes.length;
    const float sum_scale =
        input_scale * static_cast<float>(filter_scales[channel % std::ssize(filter_scales)]);
    const float factor = sum_scale / output_scale;
    require(std::isfinite(factor), "the scales give no finite factor");
    const auto bias = static_cast<uint32_t>(biases[channel]);
    const auto convert = [&](auto to_level) {
      const uint32_t* from = sums.data<uint32_t>() + plane * lanes.inner;
      std::transform(
          from, from + lanes.inner, y.mutable_data<uint8_t>() + plane * lanes.inner,
          [=](uint32_t sum) {
            return static_cast<uint8_t>(to_level(static_cast<int32_t>(sum + bias)) + zero);
          });
    };
    if (fixed_point) {
      const FixedPointFactor exact(static_cast<double>(sum_scale) / output_scale);
      convert([=](int32_t sum) { return std::clamp(scaled(sum, exact), low, high); });
    } else {
      convert([=](int32_t sum) {
        const float level =
            std::min(static_cast<float>(high),
                     std::max(static_cast<float>(low), static_cast<float>(sum) * factor));
        return static_cast<int32_t>(level + kRounder - kRounder);
      });
    }
  }
  return y;
}

Kernels integer_kernels() {
  return {
      {Op::ConvInteger, Domain::Stored, convolve_integers},
      {Op::Fingerprint, Domain::Stored, fingerprint},
      {Op::QLinearConv, Domain::Stored, convolve_quantized},
  };
}

}  // namespace graphferry::evaluator
