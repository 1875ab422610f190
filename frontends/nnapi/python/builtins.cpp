#include <fmt/format.h>

#include <cmath>

#include "frontends/nnapi/python/library.h"
#include "support/from_chars.h"

// The built-in functions, and the methods of lists and dicts.
namespace graphferry::frontends::nnapi::python {
namespace {

Values items_at(Call& call, size_t index = 0) {
  return items_of(call.heap, call.required(index, "iterable"));
}

Values optional_items(Call& call) {
  const std::optional<Value> iterable = call.find(0, "iterable");
  return iterable ? items_of(call.heap, *iterable) : Values();
}

template <typename Number>
Number parse_number(Heap& heap, const std::string& text) {
  heap.spend(std::ssize(text));
  Number number = 0;
  const char* end = text.data() + text.size();
  const std::from_chars_result parsed = support::from_chars(text.data(), end, number);
  require(parsed.ec == std::errc() && parsed.ptr == end, "'{}' is not a number", text);
  return number;
}

Value to_int(Call& call) {
  const Value x = call.required(0, "x");
  if (x.is_float()) return to_integer(x.real());
  return x.is_int() ? x.integer() : parse_number<int64_t>(call.heap, x.text());
}

Value to_float(Call& call) {
  const Value x = call.required(0, "x");
  return x.is_number() ? x.real() : parse_number<double>(call.heap, x.text());
}

Value range(Call& call) {
  support::Ints bounds = support::map(call.rest(), [](Value bound) { return bound.integer(); });
  require(!bounds.empty() && bounds.size() <= 3, "range takes one to three arguments");
  if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
  const int64_t step = bounds.size() == 3 ? bounds[2] : 1;
  require(step != 0, "the range's step is 0");
  const int64_t count =
      -binary(call.heap, "//", binary(call.heap, "-", bounds[0], bounds[1]), step).integer();
  call.heap.reserve(count);
  Values numbers(std::max<int64_t>(count, 0));
  for (int64_t i = 0; i < count; ++i) numbers[i] = bounds[0] + i * step;
  return call.heap.make<List>(std::move(numbers), false);
}

Value length(Call& call) {
  const Value x = call.required(0, "obj");
  if (const List* list = x.get_if<List>()) return int64_t{std::ssize(list->elements)};
  return int64_t{std::ssize(items_of(call.heap, x))};
}

/// Implements `round`, which rounds ties to even.
Value round(Call& call) {
  const Value x = call.required(0, "number");
  const Value digits = call.optional(1, "ndigits");
  if (digits.is_none()) return x.is_int() ? x.integer() : to_integer(std::nearbyint(x.real()));
  require(digits.integer() >= 0, "rounding to tens is not supported");
  if (x.is_int()) return x;
  return parse_number<double>(
      call.heap, fmt::format("{:.{}f}", x.real(), std::min<int64_t>(digits.integer(), 400)));
}

/// Returns a (sort key, item) pair for each item.
std::vector<std::pair<Value, Value>> keyed(Call& call, const Values& items) {
  const Value key = call.optional(Call::kByName, "key");
  return support::map(items, [&](Value item) {
    return std::pair(key.is_none() ? item : invoke(key, Call(call.heap, {item})), item);
  });
}

Value extreme(Call& call, std::string_view beats) {
  const Values arguments = call.rest();
  const auto items = keyed(call, arguments.size() == 1 ? items_at(call) : arguments);
  require(!items.empty(), "min and max need at least one item");
  std::pair<Value, Value> best = items[0];
  for (const auto& item : items)
    best = compare(call.heap, beats, item.first, best.first) ? item : best;
  return best.second;
}

Values sorted(Call& call, const Values& unsorted) {
  auto items = keyed(call, unsorted);
  const std::string_view precedes = call.optional(Call::kByName, "reverse").truth() ? ">" : "<";
  std::ranges::stable_sort(items, [&](const auto& a, const auto& b) {
    call.heap.spend(1);
    return compare(call.heap, precedes, a.first, b.first);
  });
  return support::map(items, [](const auto& item) { return item.second; });
}

Value sum(Call& call) {
  Value total = call.optional(1, "start", int64_t{0});
  for (Value item : items_at(call)) total = binary(call.heap, "+", total, item);
  return total;
}

/// Calls `make` with the first items of all the iterables, then with the second, and so on.
Value zipped(Heap& heap, const Values& iterables, const std::function<Value(Values)>& make) {
  const auto lists =
      support::map(iterables, [&](Value iterable) { return items_of(heap, iterable); });
  size_t count = lists.empty() ? 0 : SIZE_MAX;
  for (const Values& list : lists) count = std::min(count, list.size());
  Values results;
  for (size_t i = 0; i < count; ++i)
    results.push_back(make(support::map(lists, [&](const Values& list) { return list[i]; })));
  return heap.list(std::move(results));
}

Value zip(Call& call) {
  return zipped(call.heap, call.rest(),
                [&](Values items) { return call.heap.tuple(std::move(items)); });
}

Value map(Call& call) {
  const Value function = call.required(0, "function");
  return zipped(call.heap, call.rest(1),
                [&](Values items) { return invoke(function, Call(call.heap, std::move(items))); });
}

Value enumerate(Call& call) {
  const int64_t start = call.optional(1, "start", int64_t{0}).integer();
  int64_t count = 0;
  return call.heap.list(support::map(items_at(call), [&](Value item) {
    return call.heap.tuple({support::checked_add(start, count++), item});
  }));
}

Value reversed(Call& call) {
  const Values items = items_at(call);
  return call.heap.list({items.rbegin(), items.rend()});
}

void update(Dict& dict, Call& call) {
  if (const std::optional<Value> source = call.find(0, "")) dict.update(call.heap, *source);
  for (const auto& [name, value] : call.other_keywords())
    dict.set(call.heap, call.heap.text(std::string(name)), value);
}

Value make_dict(Call& call) {
  Dict* dict = call.heap.make<Dict>();
  update(*dict, call);
  return dict;
}

Value absolute(Call& call) {
  const Value x = call.required(0, "x");
  return unary(call.heap, std::signbit(x.real()) ? "-" : "+", x);
}

/// Implements `isinstance`. A class is represented by the built-in function of the same name.
Value is_instance(Call& call, const Members& functions) {
  const Value x = call.required(0, "obj");
  const Value given = call.required(1, "class_or_tuple");
  bool found = false;
  for (Value wanted :
       given.get_if<List>() != nullptr ? items_of(call.heap, given) : Values{given}) {
    const auto entry = std::ranges::find_if(
        functions, [&](const auto& named) { return named.second.same_as(wanted); });
    require(entry != functions.end(), "isinstance takes only built-in classes");
    found |=
        entry->first == "int" ? x.is_int() : x.type_name() == fmt::format("a {}", entry->first);
  }
  return found;
}

/// Implements `print`, which discards its arguments because a library must not print.
Value print(Call& call) {
  call.rest();
  call.other_keywords();
  return {};
}

}  // namespace

std::optional<Value> List::attribute(Heap& heap, std::string_view name) {
  for (size_t i = 0; field_names != nullptr && i < elements.size(); ++i) {
    heap.spend(1);
    if (field_names->elements[i].text() == name) return elements[i];
  }
  if (is_tuple) return std::nullopt;
  const auto procedure = [&](const std::function<void(Call&)>& body) {
    return heap.function([body](Call& call) { return body(call), Value(); });
  };
  if (name == "append")
    return procedure([this](Call& call) { extend(call.heap, {call.required(0, "object")}); });
  if (name == "extend") return procedure([this](Call& call) { extend(call.heap, items_at(call)); });
  if (name == "sort")
    return procedure([this](Call& call) { elements = sorted(call, items_of(call.heap, this)); });
  if (name == "reverse") {
    return procedure([this](Call& call) {
      call.heap.spend(std::ssize(elements));
      std::ranges::reverse(elements);
    });
  }
  if (name == "insert") {
    return procedure([this](Call& call) {
      const Slice before({}, call.required(0, "index"), {});
      const int64_t position = std::ssize(before.positions(call.heap, std::ssize(elements)));
      call.heap.spend(std::ssize(elements) - position);
      extend(call.heap, {call.required(1, "object")});
      std::rotate(elements.begin() + position, elements.end() - 1, elements.end());
    });
  }
  if (name == "copy") return heap.function([this](Call& call) { return call.heap.list(elements); });
  if (name != "pop") return std::nullopt;
  return heap.function([this](Call& call) {
    const int64_t position =
        checked_position(call.optional(0, "index", int64_t{-1}).integer(), std::ssize(elements));
    call.heap.spend(std::ssize(elements) - position);
    const Value popped = elements[position];
    elements.erase(elements.begin() + position);
    return popped;
  });
}

std::optional<Value> Dict::attribute(Heap& heap, std::string_view name) {
  const auto listing = [&](Value (*pick)(Heap&, Value key, Value value)) {
    return heap.function([this, pick](Call& call) {
      return call.heap.list(support::map(
          entries, [&](const auto& entry) { return pick(call.heap, entry.first, entry.second); }));
    });
  };
  if (name == "keys") return listing([](Heap&, Value key, Value) { return key; });
  if (name == "values") return listing([](Heap&, Value, Value value) { return value; });
  if (name == "items")
    return listing([](Heap& owner, Value key, Value value) { return owner.tuple({key, value}); });
  if (name == "update")
    return heap.function([this](Call& call) { return python::update(*this, call), Value(); });
  if (name == "copy")
    return heap.function([this](Call& call) {
      return invoke(call.heap.function(make_dict), Call(call.heap, {this}));
    });
  if (name != "get") return std::nullopt;
  return heap.function([this](Call& call) {
    const Value* found = find(call.heap, call.required(0, "key"));
    const Value fallback = call.optional(1, "default");
    return found != nullptr ? *found : fallback;
  });
}

Members builtins(Heap& heap) {
  const std::initializer_list<std::pair<std::string_view, Value (*)(Call&)>> functions = {
      {"abs", absolute},
      {"all",
       [](Call& call) -> Value { return std::ranges::all_of(items_at(call), &Value::truth); }},
      {"any",
       [](Call& call) -> Value { return std::ranges::any_of(items_at(call), &Value::truth); }},
      {"bool", [](Call& call) -> Value { return call.required(0, "x").truth(); }},
      {"dict", make_dict},
      {"enumerate", enumerate},
      {"float", to_float},
      {"int", to_int},
      {"len", length},
      {"list", [](Call& call) { return call.heap.list(optional_items(call)); }},
      {"map", map},
      {"max", [](Call& call) { return extreme(call, ">"); }},
      {"min", [](Call& call) { return extreme(call, "<"); }},
      {"pow",
       [](Call& call) {
         return binary(call.heap, "**", call.required(0, "base"), call.required(1, "exp"));
       }},
      {"print", print},
      {"range", range},
      {"reversed", reversed},
      {"round", round},
      {"sorted", [](Call& call) { return call.heap.list(sorted(call, items_at(call))); }},
      {"str",
       [](Call& call) { return call.heap.text(to_text(call.heap, call.required(0, "object"))); }},
      {"sum", sum},
      {"tuple", [](Call& call) { return call.heap.tuple(optional_items(call)); }},
      {"zip", zip},
  };
  Members members;
  for (const auto& [name, function] : functions) members[name] = heap.function(function);
  members["isinstance"] =
      heap.function([members](Call& call) { return is_instance(call, members); });
  return members;
}

}  // namespace graphferry::frontends::nnapi::python
