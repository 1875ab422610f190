// Special functions, and functions of the representation of numbers.

#include "ir/build/special_functions.h"

#include <cfloat>
#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/complex.h"

namespace graphferry::frontends::paddle {
namespace {

/// Casts a float64 result to the type of the first operand. Functions of integers are float32.
Values like_operand(Context& op, Value y) {
  const DType dtype = op.input(op.row().inputs[0]).dtype();
  return {cast(y, is_float(dtype) ? dtype : DType::Float32)};
}

Values lower_log_gamma(Context& op) { return like_operand(op, log_gamma(float64_input(op, "X"))); }

Values lower_polygamma(Context& op) {
  const int64_t order = op["n"].integer();
  require(order >= 0, "n is {}, but must not be negative", order);
  const Value x = float64_input(op, op.row().inputs[0]), y = polygamma(x, order);
  return like_operand(
      op, op.has("nan_at_zero") && op["nan_at_zero"].flag() ? where(equal(x, 0), NAN, y) : y);
}

/// Paddle gives 1 outside the function's domain (phi/kernels/impl/gammaincc_kernel_impl.h).
Values lower_upper_incomplete_gamma(Context& op) {
  const Value a = float64_input(op, "X"), x = float64_input(op, "Y");
  const Value is_outside = (a <= 0) | (x <= 0);
  const Value y = upper_incomplete_gamma(where(is_outside, 1, a), where(is_outside, 1, x));
  return like_operand(op, where(is_outside, 1, y));
}

Values lower_bessel(Context& op) {
  const Value x = float64_input(op, op.row().inputs[0]);
  const Value scaled = scaled_bessel_i(x, op["order"].integer());
  return like_operand(op, op.row().is_on("scaled") ? scaled : scaled * exp(abs(x)));
}

Values lower_inverse_erf(Context& op) {
  const Value y = float64_input(op, "X");
  return like_operand(op, where(abs(y) >= 1, y * HUGE_VAL, inverse_erf(y)));
}

Values lower_copy_sign(Context& op) {
  const Value x = op.input("X"), y = op.input("Y");
  return {abs(x) * (1 - cast(has_sign_bit(y), x.dtype()) * 2)};
}

/// Before 3.1, the CPU kernel swaps its operands if X has the lower rank.
Values lower_heaviside(Context& op) {
  Value x = op.input("X"), y = op.input("Y");
  if (op["swaps_lower_rank"].flag() && x.rank() < y.rank()) std::swap(x, y);
  return {where(equal(x, 0), y, cast(x > 0, x.dtype()))};
}

/// Adds a little more than half a unit in the last place, which rounds to the next float.
Values lower_next_after(Context& op) {
  const DType dtype = promoted(op.input("x").dtype(), op.input("y").dtype());
  if (dtype != DType::Float32 && dtype != DType::Float64)
    refuse("it is not supported for {}", name_of(dtype));
  const Value x = cast(op.input("x"), dtype), y = cast(op.input("y"), dtype);
  const bool is_single = dtype == DType::Float32;
  const double epsilon = is_single ? FLT_EPSILON : DBL_EPSILON;
  const double min_normal = is_single ? FLT_MIN : DBL_MIN, largest = is_single ? FLT_MAX : DBL_MAX;
  const Value direction = cast(y > x, dtype) - cast(y < x, dtype);
  // Small numbers are scaled up, because the increment would be subnormal and lose its excess.
  const Value scale = where(abs(x) < 1, scalar_like(x, 4 / epsilon), 1);
  const Value normal =
      (x * scale + abs(x * scale) * direction * (epsilon / 2 * (1 + epsilon))) / scale;
  const Value next = where(abs(x) < 2 * min_normal, x + direction * (min_normal * epsilon),
                           where(abs(x) > largest, direction * -largest, normal));
  return {where((y > x) | (y < x), next, where(equal(x, y), y, NAN))};
}

/// A shift by a negative amount, or by the width of the type or more, shifts out every bit.
struct Shift {
  explicit Shift(Context& op)
      : x(cast(op.input("X"), DType::Int64)), bits(8 * byte_size(op.input("X").dtype(), {})) {
    const Value given = cast(op.input("Y"), DType::Int64);
    is_in_range = (given >= 0) & (given < bits);
    amount = where(is_in_range, given, 0);
  }

  Value x;
  int64_t bits;
  Value is_in_range;
  Value amount;
};

/// Returns int64 powers of 2. The 63rd wraps around.
Value power_of_two(Value exponent) {
  const Ints powers =
      map(iota(0, 64), [](int64_t bit) { return static_cast<int64_t>(uint64_t{1} << bit); });
  return gather(exponent.builder().integers(powers), exponent);
}

Values lower_shift_left(Context& op) {
  const Shift shift(op);
  return {cast(where(shift.is_in_range, shift.x * power_of_two(shift.amount), 0),
               op.input("X").dtype())};
}

Values lower_shift_right(Context& op) {
  const Shift shift(op);
  // The complement of a negative number is shifted in its place, so that the division floors.
  const Value is_negative = shift.x < 0;
  const Value quotient = where(is_negative, -1 - shift.x, shift.x) / power_of_two(shift.amount);
  const Value shifted = where(shift.is_in_range, quotient, 0);
  // For a negative number, these are the bits that the result has if the quotient is 0.
  Value ones = scalar_like(shifted, -1);
  if (!op["is_arithmetic"].flag()) {
    const Value half = power_of_two(shift.bits - 1 - maximum(shift.amount, 1));
    ones = where(shift.is_in_range, where(shift.amount > 0, half - 1 + half, -1), 0);
  }
  return {cast(where(is_negative, ones - shifted, shifted), op.input("X").dtype())};
}

}  // namespace

Lowerings special_function_lowerings() {
  return {
      {"bessel", lower_bessel},           {"copy_sign", lower_copy_sign},
      {"heaviside", lower_heaviside},     {"inverse_erf", lower_inverse_erf},
      {"log_gamma", lower_log_gamma},     {"next_after", lower_next_after},
      {"polygamma", lower_polygamma},     {"shift_left", lower_shift_left},
      {"shift_right", lower_shift_right}, {"upper_incomplete_gamma", lower_upper_incomplete_gamma},
  };
}

}  // namespace graphferry::frontends::paddle
