#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "ir/prelude.h"

namespace graphferry::ir {

/// Element types, with the same numbers and meanings as ONNX's `TensorProto.DataType`.
enum class DType : uint8_t {
  Float32 = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  UInt32 = 12,
  UInt64 = 13,
};

/// NumPy's name, such as "float32".
std::string_view name_of(DType type);
std::optional<DType> find_dtype(std::string_view name);
bool is_dtype_number(int64_t number);
/// Returns the type with that ONNX number. Throws an unsupported error if the IR lacks it.
DType dtype_from_number(int64_t number);
int64_t size_of(DType type);
bool is_float(DType type);
bool is_integer(DType type);
/// Whether `wide` can represent every value of `narrow`, and both are floats or neither is.
bool holds(DType wide, DType narrow);

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};

/// Returns the limits of an integer type or of bool. Those of uint64 stop at the largest int64.
IntegerRange range_of(DType type);

template <typename T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::Float32;
  if constexpr (std::is_same_v<T, double>) return DType::Float64;
  if constexpr (std::is_same_v<T, bool>) return DType::Bool;
  if constexpr (std::is_same_v<T, int32_t>) return DType::Int32;
  static_assert(std::is_floating_point_v<T> || std::is_same_v<T, bool> ||
                std::is_same_v<T, int32_t> || std::is_same_v<T, int64_t>);
  return DType::Int64;
}

}  // namespace graphferry::ir
