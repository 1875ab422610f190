#include <cmath>

#include "frontends/nnapi/python/library.h"

// String methods, and Python's three ways to format a value as a string.
namespace graphferry::frontends::nnapi::python {
namespace {

/// The max length of a format specification (flags, width and precision), which bounds each field's
/// length.
constexpr size_t kMaxSpecificationLength = 5;

void append(Heap& heap, std::string& text, std::string_view more) {
  heap.spend(std::ssize(more));
  heap.reserve(std::ssize(more) + 1, 1);
  text += more;
}

std::string represent(Heap& heap, Value value) {
  return value.get_if<Text>() != nullptr ? "'" + value.text() + "'" : to_text(heap, value);
}

/// Formats one value with a `str.format` specification, whose syntax fmt shares.
std::string format_field(Heap& heap, Value value, std::string_view specification) {
  if (specification.empty()) return to_text(heap, value);
  const std::string pattern = fmt::format("{{:{}}}", specification);
  const char type = specification.back();
  heap.spend(64);
  try {
    if (specification.size() <= kMaxSpecificationLength && (type == 'd' || type == 'x'))
      return fmt::format(fmt::runtime(pattern), value.integer());
    if (specification.size() <= kMaxSpecificationLength &&
        support::contains(std::string_view("efg"), type))
      return fmt::format(fmt::runtime(pattern), value.real());
  } catch (const std::runtime_error& error) {
    fail("the format '{}' is wrong: {}", specification, error.what());
  }
  fail("the format '{}' is not supported", specification);
}

std::string format_braces(std::string_view pattern, Call& call) {
  const Values positional = call.rest();
  const Call::Keywords keywords = call.other_keywords();
  std::string text;
  int64_t next = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const bool is_doubled = pattern.substr(at, 2) == "{{" || pattern.substr(at, 2) == "}}";
    if (pattern[at] != '{' || is_doubled) {
      require(is_doubled || pattern[at] != '}', "the format has a single '}}'");
      append(call.heap, text, pattern.substr(is_doubled ? at++ : at, 1));
      continue;
    }
    const size_t end = pattern.find('}', at);
    require(end != std::string::npos, "the format has a single '{{'");
    const std::string_view field = pattern.substr(at + 1, end - at - 1);
    const std::string_view name = field.substr(0, field.find(':'));
    call.heap.spend(std::ssize(field) + std::ssize(keywords));
    const auto keyword = std::ranges::find(keywords, name, &Call::Keywords::value_type::first);
    const bool is_digit = name.size() == 1 && name[0] >= '0' && name[0] <= '9';
    require(name.empty() || is_digit || keyword != keywords.end(), "no argument is named '{}'",
            name);
    const Value value = keyword != keywords.end()
                            ? keyword->second
                            : positional[checked_position(is_digit ? name[0] - '0' : next++,
                                                          std::ssize(positional))];
    append(call.heap, text,
           format_field(call.heap, value, field.substr(std::min(name.size() + 1, field.size()))));
    at = end;
  }
  return text;
}

std::string joined(Heap& heap, const Values& items, std::string_view separator,
                   const std::function<std::string(Value)>& show) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    append(heap, text, i == 0 ? "" : separator);
    append(heap, text, show(items[i]));
  }
  return text;
}

}  // namespace

std::string to_text(Heap& heap, Value value) {
  const Nested nested;
  heap.spend(4);
  if (value.is_none()) return "None";
  if (value.is_bool()) return value.truth() ? "True" : "False";
  if (value.is_int()) return std::to_string(value.integer());
  if (value.is_float()) {
    const std::string shortest = fmt::format("{}", value.real());
    return shortest.find_first_of(".en") == std::string::npos ? shortest + ".0" : shortest;
  }
  if (const List* list = value.get_if<List>()) {
    const std::string inner =
        joined(heap, list->elements, ", ", [&](Value item) { return represent(heap, item); });
    return !list->is_tuple ? "[" + inner + "]"
                           : "(" + inner + (list->elements.size() == 1 ? ",)" : ")");
  }
  // An operand is formatted as its name.
  const std::optional<Value> name = value.as<Object>().attribute(heap, "name");
  return (name ? *name : value).text();
}

std::string format_percent(Heap& heap, std::string_view pattern, Value arguments) {
  const List* tuple = arguments.get_if<List>();
  const Values values =
      tuple != nullptr && tuple->is_tuple ? items_of(heap, arguments) : Values{arguments};
  std::string text;
  size_t next = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%' || pattern.substr(at, 2) == "%%") {
      append(heap, text, pattern.substr(pattern[at] == '%' ? at++ : at, 1));
      continue;
    }
    const size_t end = pattern.find_first_not_of("0123456789.+", at + 1);
    require(end != std::string::npos, "the format ends within a field");
    require(next < values.size(), "the format has more fields than there are values");
    std::string specification(pattern.substr(at + 1, end - at));
    Value value = values[next++];
    if (pattern[end] == 'i' || pattern[end] == 'u') specification.back() = 'd';
    if (specification.back() == 'd' && value.is_float()) value = to_integer(value.real());
    append(heap, text,
           specification == "r"
               ? represent(heap, value)
               : format_field(heap, value, specification == "s" ? "" : specification));
    at = end;
  }
  require(next == values.size(), "the format has fewer fields than there are values");
  return text;
}

std::optional<Value> Text::attribute(Heap& heap, std::string_view name) {
  if (name == "format")
    return heap.function([this](Call& call) { return call.heap.text(format_braces(text, call)); });
  if (name == "join") {
    return heap.function([this](Call& call) {
      const Values parts = items_of(call.heap, call.required(0, "iterable"));
      return call.heap.text(joined(call.heap, parts, text, [](Value part) { return part.text(); }));
    });
  }
  if (name != "lower" && name != "upper") return std::nullopt;
  return heap.function([this, is_upper = name == "upper"](Call& call) {
    std::string changed = text;
    for (char& letter : changed) {
      const auto byte = static_cast<unsigned char>(letter);
      letter = static_cast<char>(is_upper ? std::toupper(byte) : std::tolower(byte));
    }
    return call.heap.text(changed);
  });
}

}  // namespace graphferry::frontends::nnapi::python
