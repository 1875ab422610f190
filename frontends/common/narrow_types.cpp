#include "frontends/common/narrow_types.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ir/build/math.h"
#include "ir/lazy_tensor.h"
#include "support/error.h"

namespace graphferry::frontends::common {
namespace {

using ir::DType;
using ir::Tensor;
using support::Ints;

constexpr auto kTypes = std::to_array<NarrowType>({
    {16, "bfloat16", 16, true, 7, 127, 0x1.fep127},
    {17, "float8e4m3fn", 8, true, 3, 7, 448},
    {18, "float8e4m3fnuz", 8, true, 3, 8, 240, true},
    {19, "float8e5m2", 8, true, 2, 15, 57344},
    {20, "float8e5m2fnuz", 8, true, 2, 16, 57344, true},
    {21, "uint4", 4, false},
    {22, "int4", 4, true},
    {23, "float4e2m1", 4, true, 1, 1, 6},
    {25, "uint2", 2, false},
    {26, "int2", 2, true},
});

float decode(const NarrowType& type, uint32_t code) {
  const uint32_t sign_bit = 1U << (type.bits - 1), magnitude = code & (sign_bit - 1);
  const bool is_negative = type.is_signed && (code & sign_bit) != 0;
  if (!type.is_float())
    return static_cast<float>(code) - (is_negative ? 2 * static_cast<float>(sign_bit) : 0);
  if (type.has_nan_for_negative_zero && code == sign_bit) return NAN;
  const uint32_t unit = 1U << type.mantissa_bits, exponent = magnitude / unit,
                 mantissa = magnitude % unit;
  double value =
      std::ldexp(exponent == 0 ? mantissa : unit + mantissa,
                 std::max(static_cast<int>(exponent), 1) - type.bias - type.mantissa_bits);
  if (value > type.largest) value = mantissa == 0 ? HUGE_VAL : NAN;
  return static_cast<float>(is_negative ? -value : value);
}

/// Decodes `count` consecutive elements of packed bytes, from number `first` on.
using RowDecoder = std::function<void(const uint8_t* data, int64_t first, int64_t count, void* to)>;

void decode_bfloat16(const uint8_t* data, int64_t first, int64_t count, void* to) {
  const uint8_t* __restrict from = data + 2 * first;
  auto* __restrict values = static_cast<float*>(to);
  for (int64_t i = 0; i < count; ++i)
    values[i] = std::bit_cast<float>(uint32_t{from[2 * i]} << 16 | uint32_t{from[2 * i + 1]} << 24);
}

/// `Sign` is the sign bit, or 0 if the integers are unsigned.
template <int Sign>
void decode_nibbles(const uint8_t* data, int64_t first, int64_t count, void* to) {
  const auto widen = [](int nibble) { return static_cast<uint8_t>((nibble ^ Sign) - Sign); };
  const uint8_t* __restrict from = data + first / 2;
  auto* __restrict values = static_cast<uint8_t*>(to);
  if (first % 2 == 1) {
    *values++ = widen(*from++ >> 4);
    --count;
  }
  for (int64_t i = 0; i < count / 2; ++i) {
    values[2 * i] = widen(from[i] & 15);
    values[2 * i + 1] = widen(from[i] >> 4);
  }
  if (count % 2 == 1) values[count - 1] = widen(from[count / 2] & 15);
}

template <typename T>
RowDecoder decoder_by_table(const NarrowType& type) {
  std::vector<T> table(1U << type.bits);
  for (uint32_t code = 0; code < table.size(); ++code)
    table[code] = static_cast<T>(decode(type, code));
  return [table, bits = type.bits](const uint8_t* data, int64_t first, int64_t count, void* to) {
    for (int64_t i = 0, bit = first * bits; i < count; ++i, bit += bits)
      static_cast<T*>(to)[i] = table[data[bit / 8] >> bit % 8 & (table.size() - 1)];
  };
}

RowDecoder decoder_for(const NarrowType& type) {
  if (type.bits == 16) return decode_bfloat16;
  if (type.is_float()) return decoder_by_table<float>(type);
  if (type.bits == 4) return type.is_signed ? decode_nibbles<8> : decode_nibbles<0>;
  return type.is_signed ? decoder_by_table<int8_t>(type) : decoder_by_table<uint8_t>(type);
}

}  // namespace

const NarrowType* NarrowType::find(int64_t number) {
  const auto found = std::ranges::find(kTypes, number, &NarrowType::number);
  return found == kTypes.end() ? nullptr : &*found;
}

NarrowType unsigned_type_of(int64_t bits) {
  if (bits != 2 && bits != 4 && bits != 8)
    support::refuse("weights of {} bits are not supported", bits);
  return {0, "unsigned", static_cast<int>(bits), false};
}

DType NarrowType::wide() const {
  return is_float() ? DType::Float32 : is_signed ? DType::Int8 : DType::UInt8;
}

int64_t NarrowType::byte_size(const Ints& shape) const {
  return support::checked_add(support::checked_multiply(ir::byte_size(DType::UInt8, shape), bits),
                              7) /
         8;
}

Tensor NarrowType::unpack(const Tensor& bytes, const Ints& shape) const {
  support::require(bytes.size() == byte_size(shape), "{} bytes don't make a {} tensor of shape {}",
                   bytes.size(), name, support::to_string(shape));
  const auto compute = [dtype = wide(), decode_row = decoder_for(*this), bytes, shape,
                        strides = ir::strides_of(shape)](const ir::TensorSlice& slice) {
    // The axes from `outer` on are one run of consecutive elements.
    int64_t outer = std::ssize(shape), run = 1;
    while (outer > 0) {
      run *= slice.sizes[--outer];
      if (slice.sizes[outer] != shape[outer]) break;
    }
    Tensor values = Tensor::uninitialized(dtype, slice.sizes);
    const int64_t corner =
        std::inner_product(strides.begin(), strides.end(), slice.starts.begin(), int64_t{0});
    for (int64_t row = 0; row * run < values.size(); ++row) {
      int64_t first = corner;
      for (int64_t axis = outer - 1, rest = row; axis >= 0; rest /= slice.sizes[axis--])
        first += rest % slice.sizes[axis] * strides[axis];
      decode_row(bytes.data<uint8_t>(), first, run,
                 values.mutable_data<char>() + row * run * size_of(dtype));
    }
    return values;
  };
  if (support::product(shape) == 0) return Tensor::zeros(wide(), shape);
  if (support::product(shape) <= ir::Folding::kSmall) return compute(ir::TensorSlice::whole(shape));
  return ir::lazy_tensor(wide(), shape, 1, compute);
}

ir::Value NarrowType::round(ir::Value x) const {
  if (!is_float()) {
    const int64_t lowest = is_signed ? -(1 << (bits - 1)) : 0;
    return cast(clip(emit(ir::Op::Round, {x}), lowest, lowest + (1 << bits) - 1), wide());
  }
  // The logarithm may be off at a power of two, where both steps give the same result.
  x = clip(x, -largest, largest);
  const ir::Value exponent =
      floor(log(maximum(abs(x), std::ldexp(1, 1 - bias))) / std::numbers::ln2);
  const ir::Value step = power(2, maximum(exponent, 1 - bias) - mantissa_bits);
  return emit(ir::Op::Round, {x / step}) * step;
}

}  // namespace graphferry::frontends::common
