#include "ir/dtype.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace graphferry::ir {
namespace {

enum class Family { Boolean, Unsigned, Signed, Float };

struct DTypeRow {
  DType type;
  std::string_view name;
  int64_t size;
  Family family;
};

constexpr auto kDTypes = std::to_array<DTypeRow>({
    {DType::Float32, "float32", 4, Family::Float},
    {DType::Int64, "int64", 8, Family::Signed},
    {DType::Int32, "int32", 4, Family::Signed},
    {DType::Bool, "bool", 1, Family::Boolean},
    {DType::Float16, "float16", 2, Family::Float},
    {DType::Float64, "float64", 8, Family::Float},
    {DType::Int8, "int8", 1, Family::Signed},
    {DType::Int16, "int16", 2, Family::Signed},
    {DType::UInt8, "uint8", 1, Family::Unsigned},
    {DType::UInt16, "uint16", 2, Family::Unsigned},
    {DType::UInt32, "uint32", 4, Family::Unsigned},
    {DType::UInt64, "uint64", 8, Family::Unsigned},
});

const DTypeRow& row_of(DType type) { return *std::ranges::find(kDTypes, type, &DTypeRow::type); }

}  // namespace

std::string_view name_of(DType type) { return row_of(type).name; }

std::optional<DType> find_dtype(std::string_view name) {
  const auto row = std::ranges::find(kDTypes, name, &DTypeRow::name);
  return row == kDTypes.end() ? std::nullopt : std::optional(row->type);
}

bool is_dtype_number(int64_t number) {
  return std::ranges::any_of(
      kDTypes, [&](const DTypeRow& row) { return static_cast<int64_t>(row.type) == number; });
}

DType dtype_from_number(int64_t number) {
  if (!is_dtype_number(number)) refuse("ONNX element type {} is not supported", number);
  return static_cast<DType>(number);
}

int64_t size_of(DType type) { return row_of(type).size; }
bool is_float(DType type) { return row_of(type).family == Family::Float; }
bool is_integer(DType type) { return !is_float(type) && type != DType::Bool; }

bool holds(DType wide, DType narrow) {
  if (is_float(wide) != is_float(narrow)) return false;
  if (wide == narrow || narrow == DType::Bool) return true;
  const bool loses_sign =
      row_of(narrow).family == Family::Signed && row_of(wide).family != Family::Signed;
  return size_of(wide) > size_of(narrow) && !loses_sign;
}

IntegerRange range_of(DType type) {
  if (type == DType::Bool) return {0, 1};
  const int64_t largest_signed = INT64_MAX >> (64 - 8 * size_of(type));
  if (row_of(type).family == Family::Signed) return {-largest_signed - 1, largest_signed};
  return {0, type == DType::UInt64 ? INT64_MAX : 2 * largest_signed + 1};
}

}  // namespace graphferry::ir
