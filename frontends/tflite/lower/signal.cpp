// Fourier transforms. A complex tensor has a last axis for its real and its imaginary part.

#include <cmath>
#include <numbers>

#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

/// The transform is a matmul, whose matrix grows with the square of this.
constexpr int64_t kMaxLength = 4096;

struct Complex {
  Value real, imaginary;
};

/// Returns the [length, bins] matrix of exp(-2 pi i sample bin / length).
Complex fourier_matrix(Builder& builder, int64_t length, int64_t bins) {
  const auto tabulated = [&](double phase) {
    const Floats wave = map(iota(0, length), [&](int64_t turn) {
      return std::cos(
          2 * std::numbers::pi * static_cast<double>(turn) / static_cast<double>(length) + phase);
    });
    std::vector<float> matrix(length * bins);
    for (int64_t i = 0; i < length * bins; ++i)
      matrix[i] = static_cast<float>(wave[i / bins * (i % bins) % length]);
    return builder.constant(Tensor::of(matrix, {length, bins}));
  };
  return {tabulated(0), tabulated(std::numbers::pi / 2)};
}

/// Lowers RFFT2D, which first crops the last two axes to the lengths, or pads them with zeros.
Values lower_fourier(const Context& op) {
  const Ints lengths = op.integers("lengths");
  require(lengths.size() == 2 && std::ranges::min(lengths) > 0,
          "the lengths are {}, but must be two positive numbers", to_string(lengths));
  if (std::ranges::max(lengths) > kMaxLength)
    refuse("a transform can have at most {} points along an axis", kMaxLength);
  Value x = op.as_float32("x");
  for (int64_t axis : {-2, -1}) x = pad_axis(x, axis, 0, lengths[axis + 2] - dim_size(x, axis));

  const Complex across = fourier_matrix(op.builder(), lengths[1], lengths[1] / 2 + 1);
  const Complex rows = {matmul(x, across.real), matmul(x, across.imaginary)};
  if (lengths[0] == 1) return {stack({rows.real, rows.imaginary}, -1)};
  const Complex down = fourier_matrix(op.builder(), lengths[0], lengths[0]);
  return {stack({matmul(down.real, rows.real) - matmul(down.imaginary, rows.imaginary),
                 matmul(down.real, rows.imaginary) + matmul(down.imaginary, rows.real)},
                -1)};
}

Complex complex_operand(const Context& op) {
  require(op.type("x").is_complex, "its operand is {}, but must be complex", op.type("x").name);
  return {gather(op.stored("x"), 0, -1), gather(op.stored("x"), 1, -1)};
}

Values lower_real_part(const Context& op) { return {complex_operand(op).real}; }

Values lower_imaginary_part(const Context& op) { return {complex_operand(op).imaginary}; }

Values lower_magnitude(const Context& op) {
  const auto [real, imaginary] = complex_operand(op);
  return {sqrt(real * real + imaginary * imaginary)};
}

}  // namespace

Lowerings signal_lowerings() {
  return {
      {"fourier", lower_fourier},
      {"imaginary_part", lower_imaginary_part},
      {"magnitude", lower_magnitude},
      {"real_part", lower_real_part},
  };
}

}  // namespace graphferry::frontends::tflite
