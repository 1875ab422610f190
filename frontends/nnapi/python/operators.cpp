#include <cmath>

#include "frontends/nnapi/python/library.h"
#include "frontends/nnapi/python/numpy.h"

namespace graphferry::frontends::nnapi::python {
namespace {

bool is_array(Value value) { return value.get_if<Array>() != nullptr; }

[[noreturn]] void undefined(std::string_view symbol, Value a, Value b) {
  fail("'{}' is not defined for {} and {}", symbol, a.type_name(), b.type_name());
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent == 0) return 1;
  const int64_t root = integer_power(base, exponent / 2);
  return support::checked_multiply(support::checked_multiply(root, root),
                                   exponent % 2 == 0 ? 1 : base);
}

/// Applies an integer operator. Python's integers are unbounded, but this fails beyond 64 bits.
std::optional<int64_t> on_integers(std::string_view symbol, int64_t a, int64_t b) {
  if (symbol == "+") return support::checked_add(a, b);
  if (symbol == "-") return support::checked_add(a, support::checked_multiply(b, -1));
  if (symbol == "*") return support::checked_multiply(a, b);
  if (symbol == "&") return a & b;
  if (symbol == "|") return a | b;
  if (symbol == "^") return a ^ b;
  if (symbol == "**" && b >= 0) return integer_power(a, b);
  if (symbol == "<<" && b >= 0) return support::checked_multiply(a, integer_power(2, b));
  if (symbol == ">>" && b >= 0) return a >> std::min<int64_t>(b, 63);
  if ((symbol != "//" && symbol != "%") || b == 0) return std::nullopt;
  if (b == -1) return symbol == "%" ? 0 : support::checked_multiply(a, -1);
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return symbol == "%" ? a % b + (rounded_up ? b : 0) : a / b - (rounded_up ? 1 : 0);
}

Value on_numbers(std::string_view symbol, Value left, Value right) {
  if (left.is_int() && right.is_int()) {
    if (const auto result = on_integers(symbol, left.integer(), right.integer())) return *result;
  }
  const double a = left.real();
  const double b = right.real();
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "**") {
    require(std::isfinite(std::pow(a, b)) || !std::isfinite(a), "{} ** {} is not a real number", a,
            b);
    return std::pow(a, b);
  }
  if (symbol != "/" && symbol != "//" && symbol != "%") undefined(symbol, left, right);
  require(b != 0, "division by zero");
  if (symbol == "/") return a / b;
  const double truncated = std::fmod(a, b);
  const double remainder = truncated != 0 && (truncated < 0) != (b < 0) ? truncated + b : truncated;
  return symbol == "%" ? remainder : std::round((a - remainder) / b);
}

template <typename Sequence>
Sequence repeated(Heap& heap, const Sequence& items, int64_t times) {
  const int64_t size = std::ssize(items);
  const int64_t total = std::clamp<int64_t>(times, 0, Heap::kMaxBytes + 1) * size;
  heap.reserve(total, sizeof(items[0]));
  heap.release(total * sizeof(items[0]));  // The receiving object is charged instead.
  Sequence result;
  result.reserve(total);
  while (std::ssize(result) < total) result.insert(result.end(), items.begin(), items.end());
  return result;
}

Value like(Heap& heap, const List& model, Values items) {
  return model.is_tuple ? heap.tuple(std::move(items)) : heap.list(std::move(items));
}

std::partial_ordering order(Heap& heap, std::string_view symbol, Value a, Value b) {
  if (a.is_int() && b.is_int()) return a.integer() <=> b.integer();
  if (a.is_number() && b.is_number()) return a.real() <=> b.real();
  if (a.type_name() != b.type_name() ||
      (a.get_if<Text>() == nullptr && a.get_if<List>() == nullptr))
    undefined(symbol, a, b);
  if (a.get_if<Text>() != nullptr)
    return equal(heap, a, b) ? std::strong_ordering::equal : a.text() <=> b.text();
  const Nested nested;
  const Values& left = a.as<List>().elements;
  const Values& right = b.as<List>().elements;
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    if (!equal(heap, left[i], right[i])) return order(heap, symbol, left[i], right[i]);
  }
  return left.size() <=> right.size();
}

bool holds_item(Heap& heap, Value container, Value item) {
  if (Dict* dict = container.get_if<Dict>()) return dict->find(heap, item) != nullptr;
  if (const Text* text = container.get_if<Text>()) {
    heap.spend(std::ssize(text->text) * (1 + std::ssize(item.text()) / 16));
    return text->text.find(item.text()) != std::string::npos;
  }
  return std::ranges::any_of(items_of(heap, container),
                             [&](Value other) { return equal(heap, item, other); });
}

}  // namespace

Value unary(Heap& heap, std::string_view symbol, Value operand) {
  if (symbol == "not") return !operand.truth();
  if (symbol == "~") return ~operand.integer();
  require(operand.is_number() || is_array(operand), "'{}' is not defined for {}", symbol,
          operand.type_name());
  return binary(heap, "*", operand, int64_t{symbol == "-" ? -1 : 1});
}

Value binary(Heap& heap, std::string_view symbol, Value a, Value b) {
  if (a.is_number() && b.is_number()) return on_numbers(symbol, a, b);
  if (symbol == "%" && a.get_if<Text>() != nullptr)
    return heap.text(format_percent(heap, a.text(), b));
  if (is_array(a) || is_array(b))
    return combine_arrays(heap, a, b, [&](Value x, Value y) { return on_numbers(symbol, x, y); });
  if (symbol == "*" && a.is_int()) std::swap(a, b);
  const Text* text = a.get_if<Text>();
  const List* list = a.get_if<List>();
  if (symbol == "*" && b.is_int()) {
    if (text != nullptr) return heap.text(repeated(heap, text->text, b.integer()));
    if (list != nullptr) return like(heap, *list, repeated(heap, list->elements, b.integer()));
  }
  if (symbol == "+" && a.type_name() == b.type_name()) {
    if (text != nullptr) return heap.text(text->text + b.text());
    if (list != nullptr)
      return like(heap, *list, support::concatenated(list->elements, b.as<List>().elements));
  }
  undefined(symbol, a, b);
}

bool compare(Heap& heap, std::string_view symbol, Value a, Value b) {
  if (symbol == "is" || symbol == "is not") return a.same_as(b) == (symbol == "is");
  if (symbol == "in" || symbol == "not in") return holds_item(heap, b, a) == (symbol == "in");
  if (is_array(a) || is_array(b)) undefined(symbol, a, b);
  if (symbol == "==" || symbol == "!=") return equal(heap, a, b) == (symbol == "==");
  const std::partial_ordering result = order(heap, symbol, a, b);
  return (symbol[0] == '<' ? std::is_lt(result) : std::is_gt(result)) ||
         (symbol.size() == 2 && std::is_eq(result));
}

Value subscript(Heap& heap, Value container, Value index) {
  const auto pick = [&]<typename Sequence>(const Sequence& items) {
    const Slice* slice = index.get_if<Slice>();
    if (slice == nullptr)
      return Sequence{items[checked_position(index.integer(), std::ssize(items))]};
    Sequence picked;
    for (int64_t position : slice->positions(heap, std::ssize(items)))
      picked.push_back(items[position]);
    return picked;
  };
  if (const List* list = container.get_if<List>()) {
    if (!index.is_number()) return like(heap, *list, pick(list->elements));
    return list->elements[checked_position(index.integer(), std::ssize(list->elements))];
  }
  if (const Text* text = container.get_if<Text>()) return heap.text(pick(text->text));
  if (const Array* array = container.get_if<Array>()) return array->subscript(heap, index);
  Dict* dict = container.get_if<Dict>();
  if (dict == nullptr) fail("{} can't be indexed", container.type_name());
  const Value* found = dict->find(heap, index);
  if (found == nullptr) fail("the dict has no key {}", to_text(heap, index));
  return *found;
}

void assign_subscript(Heap& heap, Value container, Value index, Value value) {
  if (Dict* dict = container.get_if<Dict>()) return dict->set(heap, index, value);
  List* list = container.get_if<List>();
  if (list == nullptr || list->is_tuple)
    fail("the items of {} can't be set", container.type_name());
  const int64_t length = std::ssize(list->elements);
  if (index.is_number()) {
    list->elements[checked_position(index.integer(), length)] = value;
    return;
  }
  const support::Ints positions = index.as<Slice>().positions(heap, length);
  const Values items = items_of(heap, value);
  require(items.size() == positions.size(), "a slice of {} items can't take {}", positions.size(),
          items.size());
  for (size_t i = 0; i < items.size(); ++i) list->elements[positions[i]] = items[i];
}

}  // namespace graphferry::frontends::nnapi::python
