#include "frontends/cntk/dictionary.h"

#include <google/protobuf/io/coded_stream.h>

#include <bit>

#include "frontends/cntk/network.h"
#include "support/error.h"

namespace graphferry::frontends::cntk {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr const char* kDamaged = "it starts like a CNTK model, but is cut short or damaged";

/// A protobuf field, which holds either a number of any width or bytes.
struct Field {
  uint32_t number;
  uint64_t bits = 0;
  std::string_view bytes = {};
};

CodedInputStream stream_over(std::string_view bytes) {
  support::require(bytes.size() <= INT32_MAX, kDamaged);
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

std::vector<Field> fields_of(std::string_view message) {
  enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  CodedInputStream stream = stream_over(message);
  std::vector<Field> fields;
  while (stream.CurrentPosition() < std::ssize(message)) {
    const uint32_t tag = stream.ReadTag();
    Field field = {tag >> 3};
    uint32_t bits32 = 0;
    int length = 0;
    bool is_complete = false;
    switch (tag & 7) {
      case kVarint:
        is_complete = stream.ReadVarint64(&field.bits);
        break;
      case kFixed64:
        is_complete = stream.ReadLittleEndian64(&field.bits);
        break;
      case kFixed32:
        is_complete = stream.ReadLittleEndian32(&bits32);
        field.bits = bits32;
        break;
      case kDelimited:
        is_complete = stream.ReadVarintSizeAsInt(&length) && stream.Skip(length);
        if (is_complete) field.bytes = message.substr(stream.CurrentPosition() - length, length);
        break;
      default:
        break;
    }
    support::require(is_complete && field.number != 0, kDamaged);
    fields.push_back(field);
  }
  return fields;
}

/// Returns the last field with this number. A missing field reads as zero or empty.
Field field_of(std::string_view message, uint32_t number) {
  Field last = {number};
  for (const Field& field : fields_of(message)) {
    if (field.number == number) last = field;
  }
  return last;
}

support::Ints decode_shape(std::string_view message) {
  const std::string_view packed = field_of(message, 1).bytes;
  CodedInputStream stream = stream_over(packed);
  support::Ints dims;
  for (uint64_t dim = 0; stream.CurrentPosition() < std::ssize(packed);) {
    support::require(stream.ReadVarint64(&dim), kDamaged);
    dims.push_back(static_cast<int64_t>(dim));
  }
  return dims;
}

}  // namespace

Entry::Entry(std::string_view message) {
  for (const Field& field : fields_of(message)) {
    if (field.number < Bool || field.number > Array) continue;
    kind_ = static_cast<Kind>(field.number);
    bits_ = field.bits;
    bytes_ = field.bytes;
  }
}

std::string_view Entry::bytes_of(Kind kind) const {
  support::require(kind_ == kind, kDamaged);
  return bytes_;
}

int64_t Entry::integer() const {
  if (kind_ == AxisKind) return axis().index;
  support::require(kind_ == Bool || kind_ == Int || kind_ == Size, kDamaged);
  return static_cast<int64_t>(bits_);
}

std::string Entry::text() const { return std::string(bytes_of(Text)); }

support::Ints Entry::shape() const { return decode_shape(bytes_of(Shape)); }

Axis Entry::axis() const {
  const std::string_view message = bytes_of(AxisKind);
  const int64_t index = static_cast<int32_t>(field_of(message, 1).bits);
  const bool is_ordered = field_of(message, 3).bits != 0;
  return {index == kSequenceAxis && !is_ordered ? kBatchAxis : index,
          std::string(field_of(message, 2).bytes)};
}

std::vector<Entry> Entry::list() const {
  return support::map(fields_of(bytes_of(List)),
                      [](const Field& item) { return Entry(item.bytes); });
}

support::Strings Entry::texts() const {
  return support::map(list(), [](const Entry& item) { return item.text(); });
}

Dictionary Entry::dictionary() const { return Dictionary(bytes_of(Map)); }

StoredArray Entry::array() const {
  const std::string_view message = bytes_of(Array);
  if (field_of(message, 2).bits != 0) support::refuse("sparse weights are not supported");
  const ir::DType dtype = element_type(static_cast<int64_t>(field_of(message, 1).bits));
  const Field values = field_of(message, dtype == ir::DType::Float64 ? 5 : 4);
  return {dtype, decode_shape(field_of(message, 3).bytes), field_of(values.bytes, 1).bytes};
}

ir::Attribute Entry::attribute() const {
  const auto real = [](const Entry& entry) -> double {
    if (entry.kind_ == Float) return std::bit_cast<float>(static_cast<uint32_t>(entry.bits_));
    return std::bit_cast<double>(entry.bits_);
  };
  const auto is_real = [](const Entry& entry) {
    return entry.kind_ == Float || entry.kind_ == Double;
  };
  const auto is_integer = [](const Entry& entry) {
    return entry.kind_ == Bool || entry.kind_ == Int || entry.kind_ == Size ||
           entry.kind_ == AxisKind;
  };
  if (is_integer(*this)) return integer();
  if (is_real(*this)) return real(*this);
  if (kind_ == Text) return text();
  if (kind_ == Shape) return shape();
  if (kind_ == List) {
    const std::vector<Entry> items = list();
    if (std::ranges::all_of(items, is_integer))
      return support::map(items, [](const Entry& item) { return item.integer(); });
    if (std::ranges::all_of(items, is_real)) return support::map(items, real);
  }
  return "a structure";  // No operator reads one, so it is either ignored or refused.
}

Dictionary::Dictionary(std::string_view message) {
  for (const Field& pair : fields_of(message)) {
    if (pair.number != 2) continue;
    entries_.insert_or_assign(std::string(field_of(pair.bytes, 1).bytes),
                              Entry(field_of(pair.bytes, 2).bytes));
  }
}

const Entry& Dictionary::operator[](const std::string& key) const {
  const auto found = entries_.find(key);
  support::require(found != entries_.end(), "its entry '{}' is missing", key);
  return found->second;
}

std::string Dictionary::text_or_empty(const std::string& key) const {
  return has(key) ? (*this)[key].text() : "";
}

}  // namespace graphferry::frontends::cntk
