#include "frontends/nnapi/python/value.h"

#include <cmath>

namespace graphferry::frontends::nnapi::python {
namespace {

thread_local int nesting = 0;

size_t hash_of(Heap& heap, Value key) {
  const Nested nested;
  heap.spend(1);
  if (key.is_number()) return std::hash<double>()(key.real());
  if (const Text* text = key.get_if<Text>()) {
    heap.spend(std::ssize(text->text) / 16);
    return std::hash<std::string>()(text->text);
  }
  const List* list = key.get_if<List>();
  if (key.get_if<Dict>() != nullptr || (list != nullptr && !list->is_tuple))
    fail("{} can't be a key", key.type_name());
  if (list == nullptr) return std::hash<Object*>()(key.get_if<Object>());
  size_t hash = 0;
  for (Value element : list->elements) hash = hash * 31 + hash_of(heap, element);
  return hash;
}

}  // namespace

int64_t Value::integer() const {
  if (const int64_t* integer = std::get_if<int64_t>(&storage_)) return *integer;
  if (!is_bool()) fail("expected an int, but found {}", type_name());
  return std::get<bool>(storage_) ? 1 : 0;
}

double Value::real() const {
  if (!is_number()) fail("expected a number, but found {}", type_name());
  return is_float() ? std::get<double>(storage_) : static_cast<double>(integer());
}

const std::string& Value::text() const { return as<Text>().text; }

bool Value::truth() const {
  return is_number() ? real() != 0 : !is_none() && std::get<Object*>(storage_)->truth();
}

std::string Value::type_name() const {
  if (const Object* object = get_if<Object>()) return object->type_name();
  return is_none() ? "None" : is_bool() ? "a bool" : is_int() ? "an int" : "a float";
}

std::optional<Value> Object::attribute(Heap& /*heap*/, std::string_view /*name*/) { return {}; }

void Object::set_attribute(std::string_view name, Value /*value*/) {
  fail("the attribute '{}' of {} can't be set", name, type_name());
}

Value Object::call(Call& /*call*/) { fail("{} can't be called", type_name()); }
Values Object::items(Heap& /*heap*/) const { fail("{} has no items", type_name()); }

std::optional<Value> Call::find(size_t index, std::string_view name) {
  if (index < positional_.size()) {
    taken_ = std::max(taken_, index + 1);
    return positional_[index];
  }
  heap.spend(std::ssize(keywords_));
  const auto found = std::ranges::find(keywords_, name, &Keywords::value_type::first);
  if (found == keywords_.end()) return std::nullopt;
  const Value value = found->second;
  keywords_.erase(found);
  return value;
}

Value Call::required(size_t index, std::string_view name) {
  const std::optional<Value> value = find(index, name);
  if (!value) fail("the call lacks the argument '{}'", name);
  return *value;
}

Values Call::rest(size_t first) {
  taken_ = positional_.size();
  return support::sublist(positional_, static_cast<int64_t>(first));
}

void Call::require_all_taken() const {
  require(taken_ == positional_.size(), "the call has {} positional arguments, but takes {} here",
          positional_.size(), taken_);
  if (!keywords_.empty()) fail("the call can't take the argument '{}'", keywords_[0].first);
}

void Heap::reserve(int64_t count, int64_t size) {
  if (count > (kMaxBytes - bytes_) / size)
    support::refuse("the spec exceeds the limit of {} MiB of memory", kMaxBytes >> 20);
  bytes_ += std::max<int64_t>(count, 0) * size;
}

Value Heap::text(std::string text) {
  reserve(std::ssize(text), 1);
  return make<Text>(std::move(text));
}

Value Heap::list(Values items) {
  reserve(std::ssize(items));
  return make<List>(std::move(items), false);
}

Value Heap::tuple(Values items) {
  const Value result = list(std::move(items));
  result.as<List>().is_tuple = true;
  return result;
}

Value Heap::function(Native body) {
  return make<Provided>("a function", std::move(body), Members());
}

Value Heap::module(const std::string& name, Members members) {
  return make<Provided>("the module " + name, nullptr, std::move(members));
}

Nested::Nested(int max_depth) {
  if (nesting >= max_depth)
    support::refuse("the spec exceeds the limit of {} levels of nesting", max_depth);
  ++nesting;
}

Nested::~Nested() { --nesting; }

Values Text::items(Heap& heap) const {
  return support::map(text, [&](char letter) { return heap.text({letter}); });
}

void List::extend(Heap& heap, const Values& more) {
  heap.reserve(std::ssize(more), 2 * sizeof(Value));  // The vector doubles as it grows.
  elements.insert(elements.end(), more.begin(), more.end());
}

Values Dict::items(Heap& /*heap*/) const {
  return support::map(entries, [](const auto& entry) { return entry.first; });
}

Value* Dict::find(Heap& heap, Value key) {
  heap.spend(16);  // A large dict misses the cache.
  for (auto [it, end] = indices_.equal_range(hash_of(heap, key)); it != end; ++it) {
    if (equal(heap, entries[it->second].first, key)) return &entries[it->second].second;
  }
  return nullptr;
}

void Dict::set(Heap& heap, Value key, Value value) {
  if (Value* existing = find(heap, key)) {
    *existing = value;
    return;
  }
  heap.reserve(8);
  indices_.emplace(hash_of(heap, key), entries.size());
  entries.emplace_back(key, value);
}

void Dict::update(Heap& heap, Value source) {
  Dict* other = source.get_if<Dict>();
  for (Value item : items_of(heap, source)) {
    const Values pair =
        other == nullptr ? items_of(heap, item) : Values{item, *other->find(heap, item)};
    require(pair.size() == 2, "a dict needs pairs, not {} items", pair.size());
    set(heap, pair[0], pair[1]);
  }
}

support::Ints Slice::positions(Heap& heap, int64_t length) const {
  const int64_t stride = step.is_none() ? 1 : std::clamp(step.integer(), -length - 1, length + 1);
  require(stride != 0, "a slice's step is 0");
  const int64_t low = stride > 0 ? 0 : -1;
  const auto bound = [&](Value given, bool is_low) {
    if (given.is_none()) return is_low ? low : low + length;
    return std::clamp(given.integer() + (given.integer() < 0 ? length : 0), low, low + length);
  };
  support::Ints picked;
  const int64_t end = bound(stop, stride < 0);
  for (int64_t i = bound(start, stride > 0); stride > 0 ? i < end : i > end; i += stride)
    picked.push_back(i);
  heap.spend(std::ssize(picked));
  return picked;
}

std::optional<Value> Provided::attribute(Heap& /*heap*/, std::string_view member) {
  const auto found = members.find(member);
  return found == members.end() ? std::nullopt : std::optional(found->second);
}

Value Provided::call(Call& call) { return body ? body(call) : Object::call(call); }

Values items_of(Heap& heap, Value iterable) {
  const Object* object = iterable.get_if<Object>();
  if (object == nullptr) fail("{} has no items", iterable.type_name());
  Values items = object->items(heap);
  heap.spend(std::ssize(items));
  return items;
}

support::Ints integers_of(Heap& heap, Value iterable) {
  return support::map(items_of(heap, iterable), [](Value item) { return item.integer(); });
}

Value invoke(Value function, Call call) {
  const Nested nested;
  call.heap.spend(1);
  const Value result = function.as<Object>().call(call);
  call.require_all_taken();
  return result;
}

bool equal(Heap& heap, Value a, Value b) {
  heap.spend(1);
  if (a.is_int() && b.is_int()) return a.integer() == b.integer();
  if (a.is_number() && b.is_number()) return a.real() == b.real();
  if (a.same_as(b)) return true;
  if (a.type_name() != b.type_name()) return false;
  const Nested nested;
  if (const Text* text = a.get_if<Text>()) {
    heap.spend(std::ssize(text->text) / 16);
    return text->text == b.text();
  }
  if (const List* list = a.get_if<List>()) {
    return std::ranges::equal(list->elements, b.as<List>().elements,
                              [&](Value x, Value y) { return equal(heap, x, y); });
  }
  const Dict* dict = a.get_if<Dict>();
  return dict != nullptr && dict->entries.size() == b.as<Dict>().entries.size() &&
         std::ranges::all_of(dict->entries, [&](const auto& entry) {
           const Value* other = b.as<Dict>().find(heap, entry.first);
           return other != nullptr && equal(heap, entry.second, *other);
         });
}

int64_t checked_position(int64_t index, int64_t length) {
  require(-length <= index && index < length, "index {} is outside {} items", index, length);
  return index < 0 ? index + length : index;
}

int64_t to_integer(double real) {
  require(std::abs(real) < 0x1p63, "{} doesn't fit in a 64-bit integer", real);
  return static_cast<int64_t>(real);
}

}  // namespace graphferry::frontends::nnapi::python
