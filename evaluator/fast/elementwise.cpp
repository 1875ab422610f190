#include <cmath>
#include <limits>

#include "evaluator/walk.h"

// Fast kernels for operators that make one or two passes over their data, row by row.
namespace graphferry::evaluator {
namespace {

using simd::Routines;

/// Shorter rows use the reference kernel, because a routine call per row would cost too much.
constexpr int64_t kMinRowLength = 8;
// The approximate cost of one element, in cycles.
constexpr int64_t kCheap = 1;
constexpr int64_t kExpensive = 3;

Tensors transform(const Call& call, simd::Unary routine, int64_t cycles, double alpha = 0,
                  double beta = 0) {
  Tensor y = call.output_in_place();
  call.processor().for_ranges(y.size(), cycles, [&](int64_t begin, int64_t end) {
    routine(call.input(0).data<float>() + begin, y.mutable_data<float>() + begin, end - begin,
            static_cast<float>(alpha), static_cast<float>(beta));
  });
  return {y};
}

template <simd::Unary Routines::*Routine, int64_t Cycles>
Tensors unary(const Call& call) {
  return transform(call, call.routines().*Routine, Cycles);
}

Tensors leaky_relu(const Call& call) {
  return transform(call, call.routines().leaky_relu, kCheap, call["alpha"].real());
}

Tensors hard_sigmoid(const Call& call) {
  return transform(call, call.routines().hard_sigmoid, kCheap, call["alpha"].real(),
                   call["beta"].real());
}

Tensors clip(const Call& call) {
  using Limits = std::numeric_limits<float>;
  return transform(call, call.routines().clip, kCheap,
                   call.has(1) ? *call.input(1).data<float>() : Limits::lowest(),
                   call.has(2) ? *call.input(2).data<float>() : Limits::max());
}

Tensors gelu(const Call& call) {
  if (call["approximate"].text() != "none") return {};
  return transform(call, call.routines().gelu, kExpensive);
}

template <simd::Binary Routines::*Routine>
Tensors binary(const Call& call) {
  const Walk walk = broadcast_walk(call.output_shape(), call.inputs());
  if (walk.row_length() < kMinRowLength) return {};
  Tensor y = call.output_in_place();
  const simd::Binary routine = call.routines().*Routine;
  const float *a = call.input(0).data<float>(), *b = call.input(1).data<float>();
  call.processor().for_ranges(y.size(), kCheap, [&](int64_t begin, int64_t end) {
    walk.for_each_run(begin, end, [&](int64_t position, const Walk::Offsets& at, int64_t length) {
      routine(a + at[0], walk.row_strides()[0], b + at[1], walk.row_strides()[1],
              y.mutable_data<float>() + position, length);
    });
  });
  return {y};
}

Tensors square(const Call& call) {
  const Tensor& x = call.input(0);
  if (call.input(1).size() > 1 || *call.input(1).data<float>() != 2) return {};
  Tensor y = call.output_in_place();
  call.processor().for_ranges(y.size(), kCheap, [&](int64_t begin, int64_t end) {
    const float* from = x.data<float>() + begin;
    call.routines().multiply_elements(from, 1, from, 1, y.mutable_data<float>() + begin,
                                      end - begin);
  });
  return {y};
}

/// Combines int32 in their own type, where the reference kernel widens them.
template <typename Function>
Tensors binary_of_int32(const Call& call) {
  if (call.input(0).dtype() != DType::Int32) return {};
  const Walk walk = broadcast_walk(call.output_shape(), call.inputs());
  Tensor y = call.output_in_place();
  const int64_t length = walk.row_length();
  walk.for_each_row([&](int64_t position, const Walk::Offsets& at) {
    const uint32_t *a = call.input(0).data<uint32_t>() + at[0],
                   *b = call.input(1).data<uint32_t>() + at[1];
    uint32_t* to = y.mutable_data<uint32_t>() + position;
    if (walk.row_strides()[0] == 0) {
      std::transform(b, b + length, to, [first = *a](uint32_t x) { return Function()(first, x); });
    } else if (walk.row_strides()[1] == 0) {
      std::transform(a, a + length, to,
                     [second = *b](uint32_t x) { return Function()(x, second); });
    } else {
      std::transform(a, a + length, b, to, Function());
    }
  });
  return {y};
}

/// Calls `visit(row, x, y)` with the start of each row of the first operand and of the result.
template <typename Visit>
Tensors map_rows(const Call& call, int64_t length, int64_t cycles, Visit visit) {
  Tensor y = call.output_in_place();
  const int64_t rows = call.input(0).size() / length, result_length = y.size() / rows;
  call.processor().for_ranges(rows, length * cycles, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      visit(row, call.input(0).data<float>() + row * length,
            y.mutable_data<float>() + row * result_length);
    }
  });
  return {y};
}

simd::Moments moments_from(double mean, double variance, double epsilon) {
  return {static_cast<float>(mean), static_cast<float>(1 / std::sqrt(variance + epsilon))};
}

simd::Moments measure(const Routines& routines, const float* x, int64_t count, double epsilon) {
  const double mean = routines.sum(x, count) / static_cast<double>(count);
  return moments_from(
      mean, routines.squared_deviations(x, count, mean) / static_cast<double>(count), epsilon);
}

Tensors normalize_channels(const Call& call) {
  const Lanes lanes(call.input(0).shape(), 1);
  if (lanes.inner < kMinRowLength) return {};
  const double epsilon = call["epsilon"].real();
  return map_rows(call, lanes.inner, kCheap, [&](int64_t plane, const float* x, float* y) {
    const auto parameter = [&](size_t input) {
      return call.input(input).data<float>() + plane % lanes.length;
    };
    const simd::Moments moments = call.has(3) ? moments_from(*parameter(3), *parameter(4), epsilon)
                                              : measure(call.routines(), x, lanes.inner, epsilon);
    call.routines().normalize(x, moments, parameter(1), parameter(2), 0, y, lanes.inner);
  });
}

Tensors normalize_layer(const Call& call) {
  const int64_t length = call.input(1).size();
  const double epsilon = call["epsilon"].real();
  const Tensor bias = call.has(2) ? call.input(2) : Tensor::zeros(DType::Float32, {length});
  return map_rows(call, length, kExpensive, [&](int64_t, const float* x, float* y) {
    call.routines().normalize(x, measure(call.routines(), x, length, epsilon),
                              call.input(1).data<float>(), bias.data<float>(), 1, y, length);
  });
}

Tensors softmax(const Call& call) {
  const Lanes lanes(call.input(0).shape(), call.axis());
  if (lanes.inner != 1) return {};
  return map_rows(call, lanes.length, kExpensive, [&](int64_t, const float* x, float* y) {
    call.routines().softmax(x, y, lanes.length);
  });
}

/// Reduces rows, if the reduced axes are the last ones.
Tensors reduce_rows(const Call& call) {
  const Tensor& x = call.input(0);
  const Ints axes = reduced_axes(call);
  const int64_t kept = x.rank() - std::ssize(axes);
  const int64_t length = product(sublist(x.shape(), kept));
  if (length < kMinRowLength || std::ranges::min(axes) != kept) return {};
  const Routines& routines = call.routines();
  const double divisor = call.op() == Op::ReduceSum ? 1 : static_cast<double>(length);
  return map_rows(call, length, kCheap, [&](int64_t, const float* row, float* y) {
    *y = call.op() == Op::ReduceMax   ? routines.largest(row, length)
         : call.op() == Op::ReduceMin ? routines.smallest(row, length)
                                      : static_cast<float>(routines.sum(row, length) / divisor);
  });
}

/// Transposes a tensor. If the last axis moves, several result rows are written together, so that
/// every cache line that is read is fully used.
Tensors transpose(const Call& call) {
  constexpr int64_t kBand = 16;
  const Tensor& x = call.input(0);
  if (x.rank() < 2) return {};
  Tensor y = call.output();
  const Ints perm = call["perm"].ints(), own = strides_of(x.shape());
  Ints shape = y.shape(), from = map(perm, [&](int64_t axis) { return own[axis]; });
  Ints to = strides_of(shape);
  const int64_t dense = std::ranges::find(perm, x.rank() - 1) - perm.begin();
  const int64_t axis_size = dense == x.rank() - 1 ? 1 : shape[dense], stride = to[dense];
  if (axis_size > 1) {
    shape[dense] = 1;
    shape.insert(shape.begin(), (axis_size + kBand - 1) / kBand);
    from.insert(from.begin(), kBand);
    to.insert(to.begin(), kBand * stride);
  }
  Ints band_numbers(shape.size());
  band_numbers[0] = axis_size > 1 ? 1 : 0;
  const Walk walk(shape, {from, to, band_numbers});
  const Walk::Offsets row_stride = walk.row_strides();
  const auto copy = [&](int64_t, const Walk::Offsets& at, int64_t length) {
    const float* source = x.data<float>() + at[0];
    float* target = y.mutable_data<float>() + at[1];
    if (axis_size == 1 && row_stride[0] == 1) return void(std::copy_n(source, length, target));
    if (axis_size > 1 && row_stride[1] == 1 && row_stride[2] == 0) {
      const simd::Rectangle band = {x.data<simd::Unaligned>() + at[0], row_stride[0], length,
                                    std::min(kBand, axis_size - at[2] * kBand)};
      return call.routines().transpose(band, target, stride);
    }
    for (int64_t i = 0; i < length; ++i) {
      const int64_t rows = std::min(kBand, axis_size - (at[2] + i * row_stride[2]) * kBand);
      for (int64_t row = 0; row < rows; ++row)
        target[row * stride + i * row_stride[1]] = source[i * row_stride[0] + row];
    }
  };
  call.processor().for_ranges(
      product(shape), std::min(axis_size, kBand),
      [&](int64_t begin, int64_t end) { walk.for_each_run(begin, end, copy); });
  return {y};
}

}  // namespace

Kernels fast_elementwise_kernels() {
  const std::initializer_list<std::pair<Op, Tensors (*)(const Call&)>> kernels = {
      {Op::Add, binary<&Routines::add>},
      {Op::BatchNormalization, normalize_channels},
      {Op::Clip, clip},
      {Op::Cos, unary<&Routines::cos, kExpensive>},
      {Op::Div, binary<&Routines::divide>},
      {Op::Erf, unary<&Routines::erf, kExpensive>},
      {Op::Exp, unary<&Routines::exp, kExpensive>},
      {Op::Gelu, gelu},
      {Op::GlobalAveragePool, reduce_rows},
      {Op::HardSigmoid, hard_sigmoid},
      {Op::HardSwish, unary<&Routines::hard_swish, kCheap>},
      {Op::InstanceNormalization, normalize_channels},
      {Op::LayerNormalization, normalize_layer},
      {Op::LeakyRelu, leaky_relu},
      {Op::Max, binary<&Routines::maximum>},
      {Op::Min, binary<&Routines::minimum>},
      {Op::Mul, binary<&Routines::multiply_elements>},
      {Op::Pow, square},
      {Op::PRelu, binary<&Routines::prelu>},
      {Op::ReduceMax, reduce_rows},
      {Op::ReduceMean, reduce_rows},
      {Op::ReduceMin, reduce_rows},
      {Op::ReduceSum, reduce_rows},
      {Op::Relu, unary<&Routines::relu, kCheap>},
      {Op::Sigmoid, unary<&Routines::sigmoid, kExpensive>},
      {Op::Sin, unary<&Routines::sin, kExpensive>},
      {Op::Softmax, softmax},
      {Op::Sub, binary<&Routines::subtract>},
      {Op::Tanh, unary<&Routines::tanh, kExpensive>},
      {Op::Transpose, transpose},
  };
  return map(kernels, [](const auto& entry) {
    return Kernel{entry.first, Domain::Numbers, entry.second};
  });
}

Kernels fast_integer_elementwise_kernels() {
  return {{Op::Add, Domain::Stored, binary_of_int32<std::plus<>>},
          {Op::Sub, Domain::Stored, binary_of_int32<std::minus<>>}};
}

}  // namespace graphferry::evaluator
