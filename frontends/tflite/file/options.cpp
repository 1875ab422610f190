// Decodes options into attributes. Built-in ones go through the type tables that flatc generates
// from the schema, so a new table needs no code.

#include <flatbuffers/flexbuffers.h>
#include <flatbuffers/minireflect.h>

#include "frontends/tflite/file/reader.h"
#include "support/error.h"
#include "support/utf8.h"

namespace graphferry::frontends::tflite {
namespace {

namespace fb = flatbuffers;
using ir::Attribute;
using ir::Attributes;

constexpr size_t kMaxCustomOptions = 1000;
constexpr size_t kMaxCustomBytes = size_t{1} << 16;

template <typename Wide, typename Stored>
Attribute numbers_in(Reader& reader, const fb::Table& table, fb::voffset_t field, bool is_list) {
  if (is_list) return reader.list<Wide>(table.GetPointer<const fb::Vector<Stored>*>(field));
  return static_cast<Wide>(table.GetField<Stored>(field, 0));
}

Attribute decode_field(Reader& reader, const fb::Table& table, const fb::TypeTable& type,
                       size_t index) {
  const fb::voffset_t field = fb::FieldIndexToOffset(index);
  const fb::TypeCode code = type.type_codes[index];
  switch (code.base_type) {
    case fb::ET_STRING:
      return reader.text(table.GetPointer<const fb::String*>(field));
    case fb::ET_FLOAT:
      return numbers_in<double, float>(reader, table, field, code.is_repeating);
    case fb::ET_LONG:
      return numbers_in<int64_t, int64_t>(reader, table, field, code.is_repeating);
    case fb::ET_INT:
      return numbers_in<int64_t, int32_t>(reader, table, field, code.is_repeating);
    default:
      break;
  }
  Attribute byte = numbers_in<int64_t, uint8_t>(reader, table, field, code.is_repeating);
  if (code.sequence_ref < 0) return byte;
  const char* word = fb::EnumName(byte.integer(), type.type_refs[code.sequence_ref]());
  support::require(word != nullptr, "there is no {} {}", type.names[index], byte.integer());
  return word;
}

/// Returns the description of a union's member, or null if the schema lacks it.
const fb::TypeTable* member_of(const fb::TypeTable& members, int64_t number) {
  const int64_t index = fb::LookupEnum(number, members.values, members.num_elems);
  return index < 0 ? nullptr : members.type_refs[members.type_codes[index].sequence_ref]();
}

void add_member(Reader& reader, const fb::TypeTable& members, int64_t number, const void* stored,
                Attributes& options) {
  if (number == 0 || stored == nullptr) return;
  const auto& table = *static_cast<const fb::Table*>(stored);
  reader.verify(table);
  const fb::TypeTable* type = member_of(members, number);
  const auto end = fb::ReadScalar<fb::voffset_t>(table.GetVTable());
  reader.charge(end);
  for (size_t i = 0; fb::FieldIndexToOffset(i) < end; ++i) {
    if (!table.CheckField(fb::FieldIndexToOffset(i))) continue;
    // No row knows this name, so the operator is refused.
    if (type == nullptr || i >= type->num_elems)
      return options.set(fmt::format("field {}", i), "unknown");
    options.set(type->names[i], decode_field(reader, table, *type, i));
  }
}

std::optional<Attribute> decode_scalar(const flexbuffers::Reference& value) {
  if (value.IsString()) return support::escape_non_utf8(value.AsString().str());
  if (value.IsFloat()) return value.AsDouble();
  if (value.IsIntOrUint() || value.IsBool()) return value.AsInt64();
  return std::nullopt;
}

template <typename Vector>
std::optional<Attribute> decode_list(const Vector& items) {
  support::Ints integers;
  support::Floats reals;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!items[i].IsNumeric() && !items[i].IsBool()) return std::nullopt;
    if (!items[i].IsFloat()) integers.push_back(items[i].AsInt64());
    reals.push_back(items[i].AsDouble());
  }
  return integers.size() == reals.size() ? Attribute(integers) : Attribute(reals);
}

std::optional<Attribute> decode_value(const flexbuffers::Reference& value) {
  if (value.IsTypedVector()) return decode_list(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return decode_list(value.AsFixedTypedVector());
  if (value.IsUntypedVector()) return decode_list(value.AsVector());
  return decode_scalar(value);
}

}  // namespace

Attributes decode_options(Reader& reader, const wire::Operator& op) {
  Attributes options;
  add_member(reader, *wire::OptionsTypeTable(), static_cast<int64_t>(op.options_type()),
             op.options(), options);
  add_member(reader, *wire::MoreOptionsTypeTable(), static_cast<int64_t>(op.more_options_type()),
             op.more_options(), options);
  return options;
}

std::optional<Attributes> decode_option_map(std::string_view bytes) {
  if (bytes.empty()) return Attributes();
  if (bytes.size() > kMaxCustomBytes) return std::nullopt;
  // The copy is aligned. Its final 0 ends a key that the verifier lets run to the end.
  std::vector<uint8_t> copy(bytes.begin(), bytes.end()), visited;
  copy.push_back(0);
  if (!flexbuffers::VerifyBuffer(copy.data(), bytes.size(), &visited)) return std::nullopt;
  const flexbuffers::Reference root = flexbuffers::GetRoot(copy.data(), bytes.size());
  const flexbuffers::Map map = root.AsMap();
  if (!root.IsMap() || map.size() > kMaxCustomOptions || map.Keys().size() != map.size())
    return std::nullopt;
  Attributes options;
  for (size_t i = 0; i < map.size(); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    if (value.IsNull()) continue;
    options.set(support::escape_non_utf8(map.Keys()[i].AsKey()),
                decode_value(value).value_or("neither text nor numbers"));
  }
  return options;
}

}  // namespace graphferry::frontends::tflite
