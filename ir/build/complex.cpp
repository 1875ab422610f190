#include "ir/build/complex.h"

#include <numbers>

namespace graphferry::ir {

Complex Complex::polar(Value magnitude, Value angle) {
  return {magnitude * emit(Op::Cos, {angle}), magnitude * emit(Op::Sin, {angle})};
}

Complex Complex::each_part(const std::function<Value(Value)>& linear) const {
  return {linear(real), imaginary ? linear(imaginary) : Value()};
}

Complex complex_product(const Complex& a, const Complex& b,
                        const std::function<Value(Value, Value)>& product) {
  if (!a.imaginary) return b.each_part([&](Value part) { return product(a.real, part); });
  const Complex first = a.each_part([&](Value part) { return product(part, b.real); });
  if (!b.imaginary) return first;
  const Complex second = a.each_part([&](Value part) { return product(part, b.imaginary); });
  return {first.real - second.imaginary, first.imaginary + second.real};
}

Complex operator*(const Complex& a, const Complex& b) {
  return complex_product(a, b, [](Value x, Value y) { return x * y; });
}

Complex operator/(const Complex& a, const Complex& b) {
  if (!b.imaginary) return a.each_part([&](Value part) { return part / b.real; });
  // The divisor is scaled first, so that its square neither overflows nor vanishes.
  const Value scale = maximum(abs(b.real), abs(b.imaginary));
  const Complex conjugate = {b.real / scale, -b.imaginary / scale};
  const Value norm = b.real * conjugate.real - b.imaginary * conjugate.imaginary;
  return (a * conjugate).each_part([&](Value part) { return part / norm; });
}

Value magnitude(const Complex& z) {
  if (!z.imaginary) return abs(z.real);
  return sqrt(z.real * z.real + z.imaginary * z.imaginary);
}

Value has_sign_bit(Value x) { return is_float(x.dtype()) ? (x < 0) | (1 / x < 0) : x < 0; }

Value atan2(Value y, Value x) {
  // The quotient of two zeros or two infinities is NaN, so their slope comes from their signs.
  const Value slope =
      where(equal(abs(y), abs(x)), emit(Op::Sign, {y}) * emit(Op::Sign, {x}), y / x);
  const Value angle = emit(Op::Atan, {slope});
  const Value half_turn =
      where(has_sign_bit(y), scalar_like(y, -std::numbers::pi), std::numbers::pi);
  return where(has_sign_bit(x), angle + half_turn, angle);
}

}  // namespace graphferry::ir
