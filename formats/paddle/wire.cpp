#include "formats/paddle/wire.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace graphferry::paddle_wire {
namespace {

using enum ir::DType;

constexpr std::array<ElementType, 9> kElementTypes = {{
    {Bool, 0, "0.t_bool"},
    {Int16, 1, "0.t_i16"},
    {Int32, 2, "0.t_i32"},
    {Int64, 3, "0.t_i64"},
    {Float16, 4, "0.t_f16"},
    {Float32, 5, "0.t_f32"},
    {Float64, 6, "0.t_f64"},
    {UInt8, 20, "0.t_ui8"},
    {Int8, 21, "0.t_i8"},
}};

template <typename Key>
const ElementType& find(Key key, Key ElementType::*column, std::string_view name) {
  const auto found = std::ranges::find(kElementTypes, key, column);
  if (found == kElementTypes.end()) support::refuse("the element type {} is not supported", name);
  return *found;
}

}  // namespace

ir::DType element_type(int64_t number) {
  const std::string name = number == 22 ? "bfloat16" : std::to_string(number);
  return find(number, &ElementType::number, name).dtype;
}

ir::DType element_type(std::string_view tag) { return find(tag, &ElementType::tag, tag).dtype; }

const ElementType& encoding_of(ir::DType dtype) {
  return find(dtype, &ElementType::dtype, name_of(dtype));
}

}  // namespace graphferry::paddle_wire
