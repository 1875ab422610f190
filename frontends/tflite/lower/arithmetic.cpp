#include <cmath>
#include <numbers>

#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

Value powers_of_two(Builder& builder, int64_t count) {
  return builder.integers(map(iota(0, count), [](int64_t bit) { return int64_t{1} << bit; }));
}

/// Returns the number of bits of an integer operand, which must fit int64 with room to spare.
int64_t bits_of(Value x) {
  if (!is_integer(x.dtype()) || size_of(x.dtype()) > 4)
    refuse("it is not supported for {}", name_of(x.dtype()));
  return 8 * size_of(x.dtype());
}

Values lower_add_n(const Context& op) {
  const Values terms = op.all_stored("terms");
  require(!terms.empty(), "it has no operands");
  Value total = terms[0];
  for (Value term : sublist(terms, 1)) total = total + term;
  return {total};
}

Values lower_square(const Context& op) {
  const Value x = op.has_operand("b") ? op.real("a") - op.real("b") : op.real("a");
  return {x * x};
}

Values lower_floor_divide(const Context& op) {
  return {floored_quotient(op.real("a"), op.real("b"))};
}

Values lower_floor_modulo(const Context& op) {
  return {floored_remainder(op.real("a"), op.real("b"))};
}

Values lower_atan2(const Context& op) { return {arctangent(op.real("y"), op.real("x"))}; }

Values lower_gelu(const Context& op) {
  return {
      emit(Op::Gelu, {op.real("x")}, {{"approximate", op.flag("approximate") ? "tanh" : "none"}})};
}

Values lower_cumsum(const Context& op) {
  return {emit(Op::CumSum, {op.real("x")},
               {{"axis", op.integer("axis")},
                {"exclusive", op.flag("exclusive")},
                {"reverse", op.flag("reverse")}})};
}

/// Lowers SELECT, which lines a vector of conditions up with the first axis.
Values lower_select_rows(const Context& op) {
  const Value condition = op.stored("condition"), a = op.in_output_type("a");
  return {where(condition.rank() == 1 ? unsqueeze_back(condition, a.rank()) : condition, a,
                op.in_output_type("b"))};
}

/// Lowers CAST, which converts the stored values without their scale. Floats saturate at the limits
/// of an integer type.
Values lower_cast(const Context& op) {
  const Value x = op.stored("x");
  const DType to = op.output_type().dtype;
  if (!is_float(x.dtype()) || !is_integer(to) || size_of(to) > 4) return {cast(x, to)};
  // float32 can't hold the largest int32, and float16 not even the largest int16.
  const Value wide =
      cast(x, size_of(to) == 4 || x.dtype() == DType::Float64 ? DType::Float64 : DType::Float32);
  return {cast(clip(wide, range_of(to).lowest, range_of(to).highest), to)};
}

/// Lowers QUANTIZE, which also changes the scale of a quantized tensor, of up to 32 bits.
Values lower_quantize(const Context& op) {
  const Value x = op.type("x").is_quantized ? op.real("x") : op.as_float32("x");
  return {op.output_type().is_quantized ? x : common::quantize(x, op.output_type())};
}

/// Lowers FAKE_QUANT. The range is shifted so that 0 is one of its levels.
Values lower_fake_quantize(const Context& op) {
  const auto low = static_cast<float>(op.number("low")),
             high = static_cast<float>(op.number("high"));
  require(low < high && op.positive("bits") <= 16, "it needs a range, and at most 16 bits");
  const auto top = static_cast<float>((1 << op.positive("bits")) - 1);
  const float step = (high - low) / top, zero = std::round(std::clamp(-low / step, 0.0F, top));
  const double first = -zero * step, last = (top - zero) * step;
  return {floor((clip(op.real("x"), first, last) - first) * (1 / step) + 0.5) * step + first};
}

Values lower_bucketize(const Context& op) {
  const Value x = op.stored("x");
  const DType common = x.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  const Floats boundaries = op.numbers("boundaries");
  if (boundaries.empty()) return {cast(filled_like(x, 0), DType::Int32)};
  const Value limits = op.builder().constant(Tensor::of(boundaries).cast(common));
  return {cast(count(unsqueeze(cast(x, common), {-1}) >= limits, {-1}), DType::Int32)};
}

Values lower_bitwise_and(const Context& op) {
  const Value a = op.stored("a");
  return {emit(a.dtype() == DType::Bool ? Op::And : Op::BitwiseAnd, {a, op.stored("b")})};
}

/// Lowers RIGHT_SHIFT, which keeps the sign, and clamps the amount to the width of the type.
Values lower_shift_right(const Context& op) {
  const Value x = op.stored("x");
  const Value factor = gather(powers_of_two(op.builder(), bits_of(x)),
                              clip(indices_in(op, "amount"), 0, bits_of(x) - 1));
  return {cast(floored_quotient(cast(x, DType::Int64), factor), x.dtype())};
}

Values lower_shift_left(const Context& op) {
  const Value x = op.stored("x"), amount = indices_in(op, "amount");
  const Value bounded = clip(amount, 0, bits_of(x) - 1);
  const Value shifted =
      cast(x, DType::Int64) * gather(powers_of_two(op.builder(), bits_of(x)), bounded);
  return {cast(where(equal(amount, bounded), shifted, 0), x.dtype())};
}

/// Lowers BITCAST between integers. The parts of a wider one lie along a last axis, lowest first.
Values lower_bitcast(const Context& op) {
  const Value x = op.stored("x");
  const DType to = op.output_type().dtype;
  if (x.dtype() == to) return {x};
  if (!is_integer(x.dtype()) || !is_integer(to))
    refuse("only the bits of integers can be read as another type");
  const int64_t from_bits = 8 * size_of(x.dtype()), to_bits = 8 * size_of(to);
  if (from_bits == to_bits) return {cast(x, to)};
  const int64_t part_bits = std::min(from_bits, to_bits),
                parts = std::max(from_bits, to_bits) / part_bits;
  const Value units = op.builder().integers(
      map(iota(0, parts), [&](int64_t i) { return int64_t{1} << (i * part_bits); }));
  const Value wide = cast(x, DType::Int64);
  if (from_bits > to_bits) return {cast(floored_quotient(unsqueeze(wide, {-1}), units), to)};
  return {cast(sum(floored_remainder(wide, int64_t{1} << part_bits) * units, {-1}), to)};
}

Values lower_random(const Context& op) {
  op.translator().warn(op.source().type +
                       " draws from the runtime's generator, and ignores its seeds");
  const Value zeros = expand(op.builder().scalar(DType::Float32, 0), {op.stored("shape")});
  return {emit(op.op_named_by("function"), {zeros})};
}

}  // namespace

Value arctangent(Value y, Value x) {
  const Value slope = where(equal(y, 0), y, y / x);
  // The reciprocal also shows the sign of a zero.
  const Value half_turn = where(y + 1 / y < 0, scalar_like(y, -std::numbers::pi), std::numbers::pi);
  return emit(Op::Atan, {slope}) + where(x + 1 / x < 0, half_turn, 0);
}

Lowerings arithmetic_lowerings() {
  return {
      {"add_n", lower_add_n},
      {"atan2", lower_atan2},
      {"bitcast", lower_bitcast},
      {"bitwise_and", lower_bitwise_and},
      {"bucketize", lower_bucketize},
      {"cast", lower_cast},
      {"cumsum", lower_cumsum},
      {"fake_quantize", lower_fake_quantize},
      {"floor_divide", lower_floor_divide},
      {"floor_modulo", lower_floor_modulo},
      {"gelu", lower_gelu},
      {"quantize", lower_quantize},
      {"random", lower_random},
      {"select_rows", lower_select_rows},
      {"shift_left", lower_shift_left},
      {"shift_right", lower_shift_right},
      {"square", lower_square},
  };
}

}  // namespace graphferry::frontends::tflite
