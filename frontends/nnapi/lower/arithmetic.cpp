#include "frontends/nnapi/lowerings.h"

namespace graphferry::frontends::nnapi {
namespace {

/// Lowers CAST, which converts the stored values without applying their scale, and saturates to
/// uint8.
Values lower_cast(const Context& op) {
  const Value x = op.stored("x");
  const DType to = op.output_type().dtype;
  return {cast(to == DType::UInt8 && x.dtype() != to ? clip(x, 0, 255) : x, to)};
}

/// Lowers DIV. Integer division rounds down, and gives 0 for a divisor of 0.
Values lower_divide(const Context& op) {
  const Value a = op.real("a");
  const Value b = op.real("b");
  if (is_float(a.dtype())) return {op.activated(a / b)};
  // In 64 bits, neither subtracting the remainder nor dividing by -1 can overflow.
  const Value divisor = cast(b, DType::Int64);
  const Value is_zero = equal(divisor, 0);
  const Value quotient = floored_quotient(cast(a, DType::Int64), where(is_zero, 1, divisor));
  return {op.activated(cast(where(is_zero, 0, quotient), a.dtype()))};
}

Values lower_elu(const Context& op) {
  return {emit(Op::Elu, {op.real("x")}, {{"alpha", op.number("alpha")}})};
}

}  // namespace

Lowerings arithmetic_lowerings() {
  return {
      {"cast", lower_cast},
      {"divide", lower_divide},
      {"elu", lower_elu},
  };
}

}  // namespace graphferry::frontends::nnapi
