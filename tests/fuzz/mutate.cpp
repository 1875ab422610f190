#include "tests/fuzz/mutate.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <list>
#include <vector>

namespace graphferry::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

template <typename List>
auto& any_of(List& list, Engine& engine) {
  return list[engine() % list.size()];
}

/// Half are small, as axes and ranks are. The others lie where arithmetic overflows.
int64_t some_integer(Engine& engine) {
  if (engine() % 2 == 0) return static_cast<int64_t>(engine() % 10) - 3;
  constexpr std::array kPowers = {5, 8, 16, 24, 31, 32, 40, 62, 63};
  const uint64_t near_power = (uint64_t{1} << any_of(kPowers, engine)) - engine() % 2;
  return static_cast<int64_t>(engine() % 4 == 0 ? -near_power : near_power);
}

double some_real(Engine& engine) {
  constexpr std::array<double, 8> kReals = {0, -1, 0.5, 1e-40, 1e10, 1e30, HUGE_VAL, NAN};
  return any_of(kReals, engine);
}

/// A message parsed without its schema: any field that parses as a message is treated as one.
class Message {
 public:
  struct FieldRef {
    UnknownFieldSet* fields;
    int index;
    UnknownField& field() const { return *fields->mutable_field(index); }
  };

  explicit Message(std::string& bytes) { open(bytes, 0); }

  std::vector<FieldRef> numbers;
  std::vector<FieldRef> texts;
  std::vector<FieldRef> messages;

  /// Writes each message back into the field that holds it, the innermost first.
  void save() {
    for (auto part = parts_.rbegin(); part != parts_.rend(); ++part)
      part->fields.SerializeToString(part->bytes);
  }

 private:
  struct Part {
    std::string* bytes;
    UnknownFieldSet fields;
  };

  bool open(std::string& bytes, int depth) {
    const bool is_word = std::ranges::all_of(bytes, [](char c) { return c >= ' '; });
    Part& part = parts_.emplace_back();
    part.bytes = &bytes;
    if (is_word || depth > 40 || !part.fields.ParseFromString(bytes)) {
      parts_.pop_back();
      return false;
    }
    for (int i = 0; i < part.fields.field_count(); ++i) {
      const FieldRef ref = {&part.fields, i};
      if (ref.field().type() != UnknownField::TYPE_LENGTH_DELIMITED) {
        numbers.push_back(ref);
      } else {
        (open(*ref.field().mutable_length_delimited(), depth + 1) ? messages : texts)
            .push_back(ref);
      }
    }
    return true;
  }

  std::list<Part> parts_;
};

void mutate_number(UnknownField& field, Engine& engine) {
  if (field.type() == UnknownField::TYPE_VARINT) field.set_varint(some_integer(engine));
  if (field.type() == UnknownField::TYPE_FIXED32)
    field.set_fixed32(std::bit_cast<uint32_t>(static_cast<float>(some_real(engine))));
  if (field.type() == UnknownField::TYPE_FIXED64)
    field.set_fixed64(std::bit_cast<uint64_t>(some_real(engine)));
}

/// Replaces a field with an unknown one, so that the other fields keep their indices.
void drop(const Message::FieldRef& ref) {
  UnknownFieldSet filler;
  filler.AddVarint(1000, 0);
  std::swap(ref.field(), *filler.mutable_field(0));
}

}  // namespace

void mutate_message(std::string& bytes, Engine& engine) {
  Message message(bytes);
  if (message.numbers.empty() || message.texts.empty() || message.messages.empty()) return;
  const Message::FieldRef number = any_of(message.numbers, engine);
  const Message::FieldRef text = any_of(message.texts, engine);
  const Message::FieldRef inner = any_of(message.messages, engine);
  const Message::FieldRef leaf = engine() % 2 == 0 ? number : text;
  switch (engine() % 8) {
    case 0:
      drop(leaf);
      break;
    case 1:
      leaf.fields->AddField(UnknownField(leaf.field()));
      break;
    case 2:
      inner.fields->AddField(UnknownField(inner.field()));
      break;
    case 3:
      text.field().set_length_delimited(any_of(message.texts, engine).field().length_delimited());
      break;
    case 4:
      mutate_binary(*text.field().mutable_length_delimited(), engine);
      break;
    default:
      mutate_number(number.field(), engine);
  }
  message.save();
}

void mutate_text(std::string& text, Engine& engine) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  std::vector<std::string_view> words, numbers;
  for (auto next = text.begin(); next != text.end();) {
    const auto first = std::find_if(next, text.end(), in_word);
    next = std::find_if_not(first, text.end(), in_word);
    if (first != next) (*first <= '9' ? numbers : words).emplace_back(first, next);
  }
  const bool changes_word = numbers.empty() || engine() % 4 == 0;
  if (changes_word && words.empty()) return;
  const std::string_view old = any_of(changes_word ? words : numbers, engine);
  const std::string number = std::to_string(some_integer(engine));
  const std::string replacement = changes_word        ? std::string(any_of(words, engine))
                                  : engine() % 8 == 0 ? std::string(old) + "," + number
                                                      : number;
  text.replace(old.data() - text.data(), old.size(), replacement);
}

void mutate_binary(std::string& bytes, Engine& engine) {
  const size_t width = engine() % 2 == 0 ? 4 : 8;
  if (bytes.size() < width) return;
  const int64_t number = some_integer(engine);
  std::memcpy(&bytes[engine() % (bytes.size() - width + 1)], &number, width);
}

}  // namespace graphferry::fuzz
