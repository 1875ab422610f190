#include "ir/build/fourier.h"

#include <cmath>
#include <numbers>

#include "ir/build/matrices.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

/// Up to this length, one matmul is faster than two smaller ones with transposes between them.
constexpr int64_t kMaxUnfactored = 512;
/// Larger matrices are computed by the model, rather than stored in it.
constexpr int64_t kMaxStoredElements = 1 << 20;
constexpr int64_t kMaxPrime = 1 << 14;

/// Returns exp(-2 pi i row column / length) for each row and column, or its conjugate.
Complex roots_of_unity(Value rows, Value columns, Value length, bool is_inverse, DType dtype) {
  Builder& builder = length.builder();
  const double full_turn = is_inverse ? 2 * std::numbers::pi : -2 * std::numbers::pi;
  const auto height = static_cast<int64_t>(number_in(rows).value_or(0));
  const auto width = static_cast<int64_t>(number_in(columns).value_or(0));
  const auto period = static_cast<int64_t>(number_in(length).value_or(0));
  if (height <= 0 || width <= 0 || period <= 0 || height > kMaxStoredElements / width) {
    const Value steps = positions(length);
    const Value angles = cast(steps, DType::Float64) * full_turn / cast(length, DType::Float64);
    const Value powers =
        floored_remainder(unsqueeze(positions(rows), {1}) * positions(columns), length);
    const Complex roots = {emit(Op::Cos, {angles}),
                           where(equal(steps * 2, length), 0, emit(Op::Sin, {angles}))};
    return roots.each_part([&](Value part) { return gather(cast(part, dtype), powers); });
  }
  Floats cosines, sines;
  for (int64_t i = 0; i < height * width; ++i) {
    const int64_t step = i / width * (i % width) % period;
    const double angle = full_turn * static_cast<double>(step) / static_cast<double>(period);
    cosines.push_back(std::cos(angle));
    // An exact zero keeps the middle bin of a real signal real, so its angle has a definite sign.
    sines.push_back(step == 0 || step * 2 == period ? 0 : std::sin(angle));
  }
  const auto matrix = [&](const Floats& values) {
    return builder.constant(Tensor::of(values, {height, width}).cast(dtype));
  };
  return {matrix(cosines), matrix(sines)};
}

/// Returns the largest divisor of `number` that is at most its square root.
int64_t middle_divisor(int64_t number) {
  auto divisor = static_cast<int64_t>(std::sqrt(number));
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// Computes a transform of `rows` * `columns` points by one step of Cooley and Tukey's algorithm.
Complex factored_transform(const Complex& x, int64_t rows, int64_t columns, bool is_inverse) {
  const auto size = [&](int64_t number) { return Term(number).as(x.real.builder(), DType::Int64); };
  const int64_t last = x.real.rank() - 1;
  Complex y = x.each_part([&](Value part) {
    const Value padded = pad_axis(part, last, 0, rows * columns - dim_size(part, last));
    return transposed(reshape(padded, {shape_of(part, 0, last), rows, columns}));
  });
  y = fourier_transform(y, size(rows), size(rows), is_inverse) *
      roots_of_unity(size(columns), size(rows), size(rows * columns), is_inverse, x.real.dtype());
  y = fourier_transform(y.each_part(transposed), size(columns), size(columns), is_inverse);
  return y.each_part([&](Value part) { return flatten(transposed(part), last); });
}

}  // namespace

Complex fourier_transform(const Complex& x, Value length, Value bins, bool is_inverse) {
  const auto points = static_cast<int64_t>(number_in(length).value_or(0));
  if (points > kMaxUnfactored) {
    if (const int64_t rows = middle_divisor(points); rows > 1) {
      const Complex y = factored_transform(x, rows, points / rows, is_inverse);
      if (number_in(bins) == number_in(length)) return y;
      return y.each_part([&](Value part) { return slice(part, -1, 0, bins); });
    }
    if (points > kMaxPrime)
      refuse("the length of its transform has the prime factor {}, and the limit is {}", points,
             kMaxPrime);
  }
  return complex_product(
      x, roots_of_unity(dim_size(x.real, -1), bins, length, is_inverse, x.real.dtype()), matmul);
}

Value hermitian_transform(const Complex& half, Value length, bool is_inverse) {
  // Each point that has a mirror image counts twice, and the imaginary parts of the two cancel.
  const Complex weighted = half.each_part([&](Value part) {
    part = slice(part, -1, 0, length / 2 + 1);
    const Value index = positions(dim_size(part, -1));
    return part * (cast((index > 0) & (index * 2 < length), part.dtype()) + 1);
  });
  return fourier_transform(weighted, length, length, is_inverse).real;
}

Value frames_of(Value x, int64_t length, int64_t hop) {
  const Value count = (dim_size(x, -1) - length) / hop + 1;
  return gather(x, unsqueeze(positions(count) * hop, {1}) + positions(scalar_like(count, length)),
                x.rank() - 1);
}

Value overlap_add(Value frames, int64_t hop) {
  const int64_t axis = frames.rank() - 2;
  const Value count = dim_size(frames, -2), length = dim_size(frames, -1);
  // The frames are cut into blocks of `hop` elements. A frame of zeros is added at the end.
  const Value blocks_per_frame = (length + (hop - 1)) / hop;
  const Value padded = pad_axis(pad_axis(frames, -1, 0, blocks_per_frame * hop - length), -2, 0, 1);
  const Value blocks =
      reshape(padded, {shape_of(frames, 0, axis), (count + 1) * blocks_per_frame, hop});
  // Block b of the result is the sum, over each k, of block k of frame b - k.
  const Value k = positions(blocks_per_frame);
  const Value frame = unsqueeze(positions(count + blocks_per_frame - 1), {1}) - k;
  const Value sources = where((frame >= 0) & (frame < count), frame, count) * blocks_per_frame + k;
  const Value signal = flatten(sum(gather(blocks, sources, axis), {axis + 1}), axis);
  const Value total = (count - 1) * hop + length;
  return reshape(slice(signal, axis, 0, total), {shape_of(frames, 0, axis), total});
}

}  // namespace graphferry::ir
