#include <limits>
#include <numbers>

#include "evaluator/reference/arithmetic.h"
#include "evaluator/walk.h"
#include "support/random.h"

namespace graphferry::evaluator {
namespace {

template <typename T, typename Function>
void transform(const Tensor& x, Tensor& y, Function function) {
  std::transform(x.data<T>(), x.data<T>() + x.size(), y.mutable_data<T>(),
                 [&](T value) { return static_cast<T>(function(value)); });
}

template <typename Function>
Tensors on_floats(const Call& call, Function function) {
  Tensor y = call.output();
  with_float_type(y.dtype(), [&]<typename T>(T) { transform<T>(call.input(0), y, function); });
  return {y};
}

template <typename Function>
Tensors on_numbers(const Call& call, Function function) {
  Tensor y = call.output();
  with_number_type(y.dtype(), [&]<typename T>(T) { transform<T>(call.input(0), y, function); });
  return {y};
}

/// A kernel from a function that needs no attributes.
template <typename Function>
Kernel of_floats(Op op, Function /*stateless*/) {
  return {op, Domain::Numbers, [](const Call& call) { return on_floats(call, Function()); }};
}

template <typename Function>
Kernel of_numbers(Op op, Function /*stateless*/) {
  return {op, Domain::Numbers, [](const Call& call) { return on_numbers(call, Function()); }};
}

Tensors leaky_relu(const Call& call) {
  const double alpha = call["alpha"].real();
  return on_floats(call, [=]<typename T>(T x) { return x < 0 ? x * static_cast<T>(alpha) : x; });
}

Tensors elu(const Call& call) {
  const double alpha = call["alpha"].real();
  const double gamma = call.op() == Op::Selu ? call["gamma"].real() : 1;
  return on_floats(call, [=](double x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); });
}

Tensors hard_sigmoid(const Call& call) {
  const double alpha = call["alpha"].real();
  const double beta = call["beta"].real();
  return on_floats(call, [=]<typename T>(T x) {
    return std::clamp<T>(x * static_cast<T>(alpha) + static_cast<T>(beta), 0, 1);
  });
}

Tensors gelu(const Call& call) {
  if (call["approximate"].text() == "none") {
    return on_floats(
        call, []<typename T>(T x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2_v<T>)); });
  }
  return on_floats(call, [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
}

Tensors clip(const Call& call) {
  Tensor y = call.output();
  with_number_type(y.dtype(), [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    const T low = call.has(1) ? *call.input(1).data<T>() : Limits::lowest();
    const T high = call.has(2) ? *call.input(2).data<T>() : Limits::max();
    transform<T>(call.input(0), y, [=](T x) { return std::min(std::max(x, low), high); });
  });
  return {y};
}

/// Every run draws the same numbers, so that two forms of one model can be compared.
Tensors random_like(const Call& call) {
  support::Random random(static_cast<uint32_t>(call.input(0).size()));
  if (call.op() == Op::RandomNormalLike) {
    const double mean = call["mean"].real();
    const double scale = call["scale"].real();
    return on_floats(call, [&](double) { return mean + scale * random.normal(); });
  }
  const double low = call["low"].real();
  const double high = call["high"].real();
  return on_floats(call, [&](double) { return random.uniform(low, high); });
}

/// Calls `convert(x, scale, zero point)` for each element, with the parameters of its channel.
template <typename From, typename To, typename Convert>
Tensors requantize(const Call& call, const Tensor& x, DType result, Convert convert) {
  const Tensor scales = call.input(1).cast(DType::Float32);
  const Tensor zeros = call.has(2) ? call.input(2).cast(DType::Float32)
                                   : Tensor::zeros(DType::Float32, scales.shape());
  const Lanes lanes =
      call.input(1).rank() == 0 ? Lanes({1, x.size()}, 0) : Lanes(x.shape(), call.axis());
  Tensor y = Tensor::uninitialized(result, x.shape());
  if (y.size() == 0) return {y};
  call.processor().for_ranges(y.size(), 1, [&](int64_t begin, int64_t end) {
    // Without local copies, each byte that is stored could change these, which stops vectorizing.
    const Convert function = convert;
    const From* __restrict from = x.data<From>();
    To* __restrict to = y.mutable_data<To>();
    const float *scale = scales.data<float>(), *zero = zeros.data<float>();
    const auto convert_one = [=](int64_t i, int64_t channel) {
      to[i] = static_cast<To>(function(static_cast<float>(from[i]), scale[channel], zero[channel]));
    };
    // A run is the elements of one channel, or else one element of each.
    const int64_t length = lanes.inner > 1 ? lanes.inner : lanes.length;
    for (int64_t run = begin / length; begin < end; ++run) {
      const int64_t first = run * length, stop = std::min(end, first + length);
      if (lanes.inner > 1) {
        for (int64_t i = begin, channel = run % lanes.length; i < stop; ++i)
          convert_one(i, channel);
      } else {
        for (int64_t i = begin; i < stop; ++i) convert_one(i, i - first);
      }
      begin = stop;
    }
  });
  return {y};
}

Tensors quantize(const Call& call) {
  const DType result = call.has(2) ? call.input(2).dtype() : DType::UInt8;
  const float low = result == DType::Int8 ? -128 : 0;
  const auto to_level = [=](float x, float scale, float zero) {
    // A float32 of this size has no fraction, so adding it rounds ties to even. Unlike nearbyint,
    // that can be vectorized. It is inexact only far outside the levels.
    constexpr float kRounder = 0x1.8p23F;
    const float level = x / scale + kRounder - kRounder + zero;
    return static_cast<int32_t>(std::min(low + 255, std::max(low, std::isnan(level) ? 0 : level)));
  };
  return requantize<float, uint8_t>(call, call.input(0).cast(DType::Float32), result, to_level);
}

Tensors dequantize(const Call& call) {
  const Tensor& x = call.input(0);
  const auto to_real = [](float level, float scale, float zero) { return (level - zero) * scale; };
  if (x.dtype() == DType::Int8) return requantize<int8_t, float>(call, x, DType::Float32, to_real);
  if (x.dtype() == DType::UInt8)
    return requantize<uint8_t, float>(call, x, DType::Float32, to_real);
  return requantize<float, float>(call, x.cast(DType::Float32), DType::Float32, to_real);
}

Tensors is_nan(const Call& call) {
  const auto flags = map(call.input(0).to_floats(), [](double x) { return std::isnan(x); });
  return {Tensor::of(flags, call.output_shape())};
}

/// The evaluator casts every result to its inferred type.
Tensors pass_through(const Call& call) { return {call.input(0)}; }

}  // namespace

Kernels unary_kernels() {
  return {
      of_numbers(Op::Abs, []<typename T>(T x) { return x <= 0 ? kSubtract(T{}, x) : x; }),
      of_numbers(Op::Neg, []<typename T>(T x) { return kMultiply(x, T{-1}); }),
      of_numbers(Op::Not, [](auto x) { return x == 0; }),
      of_numbers(Op::Relu, []<typename T>(T x) { return std::max(x, T{}); }),
      of_numbers(Op::Sign, []<typename T>(T x) { return x > 0   ? T{1}
                                                        : x < 0 ? T{-1}
                                                                : x; }),
      of_floats(Op::Acos, [](auto x) { return std::acos(x); }),
      of_floats(Op::Acosh, [](auto x) { return std::acosh(x); }),
      of_floats(Op::Asin, [](auto x) { return std::asin(x); }),
      of_floats(Op::Asinh, [](auto x) { return std::asinh(x); }),
      of_floats(Op::Atan, [](auto x) { return std::atan(x); }),
      of_floats(Op::Atanh, [](auto x) { return std::atanh(x); }),
      of_floats(Op::Ceil, [](auto x) { return std::ceil(x); }),
      of_floats(Op::Cos, [](auto x) { return std::cos(x); }),
      of_floats(Op::Cosh, [](auto x) { return std::cosh(x); }),
      of_floats(Op::Erf, [](auto x) { return std::erf(x); }),
      of_floats(Op::Exp, [](auto x) { return std::exp(x); }),
      of_floats(Op::Floor, [](auto x) { return std::floor(x); }),
      of_floats(Op::HardSwish, []<typename T>(T x) { return x * std::clamp<T>(x + 3, 0, 6) / 6; }),
      of_floats(Op::Log, [](auto x) { return std::log(x); }),
      of_floats(Op::Reciprocal, [](auto x) { return 1 / x; }),
      of_floats(Op::Round, [](auto x) { return std::nearbyint(x); }),
      of_floats(Op::Sigmoid, [](auto x) { return logistic(x); }),
      of_floats(Op::Sin, [](auto x) { return std::sin(x); }),
      of_floats(Op::Sinh, [](auto x) { return std::sinh(x); }),
      of_floats(
          Op::Softplus,
          []<typename T>(T x) { return std::max(x, T{}) + std::log1p(std::exp(-std::abs(x))); }),
      of_floats(Op::Softsign, [](auto x) { return x / (1 + std::abs(x)); }),
      of_floats(Op::Sqrt, [](auto x) { return std::sqrt(x); }),
      of_floats(Op::Tan, [](auto x) { return std::tan(x); }),
      of_floats(Op::Tanh, [](auto x) { return std::tanh(x); }),
      {Op::Cast, Domain::Stored, pass_through},
      {Op::Identity, Domain::Stored, pass_through},
      {Op::IsNaN, Domain::Stored, is_nan},
      {Op::Clip, Domain::Numbers, clip},
      {Op::Elu, Domain::Numbers, elu},
      {Op::Selu, Domain::Numbers, elu},
      {Op::Gelu, Domain::Numbers, gelu},
      {Op::HardSigmoid, Domain::Numbers, hard_sigmoid},
      {Op::LeakyRelu, Domain::Numbers, leaky_relu},
      {Op::RandomNormalLike, Domain::Numbers, random_like},
      {Op::RandomUniformLike, Domain::Numbers, random_like},
      {Op::QuantizeLinear, Domain::Stored, quantize},
      {Op::DequantizeLinear, Domain::Stored, dequantize},
  };
}

}  // namespace graphferry::evaluator
