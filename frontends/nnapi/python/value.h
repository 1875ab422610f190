#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "support/error.h"
#include "support/lists.h"

// The values of the Python subset, and the heap whose budgets bound every spec.
namespace graphferry::frontends::nnapi::python {

using support::fail;
using support::require;

class Call;
class Heap;
struct Object;

/// None, a bool, an int, a float or an object.
class Value {
 public:
  Value() = default;
  Value(bool flag) : storage_(flag) {}
  Value(int64_t integer) : storage_(integer) {}
  Value(double real) : storage_(real) {}
  Value(Object* object) : storage_(object) {}
  Value(const char*) = delete;

  bool is_none() const { return storage_.index() == 0; }
  bool is_bool() const { return std::holds_alternative<bool>(storage_); }
  /// A bool is an int too.
  bool is_int() const { return is_bool() || std::holds_alternative<int64_t>(storage_); }
  bool is_float() const { return std::holds_alternative<double>(storage_); }
  bool is_number() const { return is_int() || is_float(); }
  /// Python's `is`.
  bool same_as(const Value& other) const { return storage_ == other.storage_; }

  // Each of these fails if the value is of another type.
  int64_t integer() const;
  double real() const;
  const std::string& text() const;
  template <typename T>
  T& as() const {
    if (get_if<T>() == nullptr) fail("expected {}, but found {}", T::kTypeName, type_name());
    return *get_if<T>();
  }

  template <typename T>
  T* get_if() const {
    Object* const* object = std::get_if<Object*>(&storage_);
    return object == nullptr ? nullptr : dynamic_cast<T*>(*object);
  }
  bool truth() const;
  std::string type_name() const;

 private:
  std::variant<std::monostate, bool, int64_t, double, Object*> storage_;
};

using Values = std::vector<Value>;

struct Object {
  static constexpr const char* kTypeName = "a function";

  virtual ~Object() = default;
  virtual std::string type_name() const = 0;
  virtual bool truth() const { return true; }
  /// Whether it has state that its methods change, so that it can't stand for a copy of itself.
  virtual bool changes() const { return false; }
  virtual std::optional<Value> attribute(Heap& heap, std::string_view name);
  virtual void set_attribute(std::string_view name, Value value);
  virtual Value call(Call& call);
  /// What a `for` visits.
  virtual Values items(Heap& heap) const;
};

/// An object whose type is named by its `kTypeName`.
template <typename Derived>
struct Typed : Object {
  std::string type_name() const override { return Derived::kTypeName; }
};

/// The arguments of one call. It notes which were taken, so that none is ignored in silence.
class Call {
 public:
  using Keywords = std::vector<std::pair<std::string_view, Value>>;

  Call(Heap& heap, Values positional, Keywords keywords = {})
      : heap(heap), positional_(std::move(positional)), keywords_(std::move(keywords)) {}

  /// As an index: the argument can only be given by name.
  static constexpr size_t kByName = SIZE_MAX;

  std::optional<Value> find(size_t index, std::string_view name);
  Value required(size_t index, std::string_view name);
  Value optional(size_t index, std::string_view name, Value fallback = {}) {
    return find(index, name).value_or(fallback);
  }
  /// The positional arguments from `first` on.
  Values rest(size_t first = 0);
  Keywords other_keywords() { return std::exchange(keywords_, {}); }
  void require_all_taken() const;

  Heap& heap;

 private:
  Values positional_;
  Keywords keywords_;
  size_t taken_ = 0;
};

using Native = std::function<Value(Call&)>;
using Members = std::unordered_map<std::string_view, Value>;

/// Owns every object until the spec has been read, so that cycles and deep nests cost nothing to
/// free. All work and all allocation is charged here.
class Heap {
 public:
  static constexpr int64_t kMaxSteps = 50'000'000;
  static constexpr int64_t kMaxBytes = int64_t{512} << 20;
  /// Brackets, blocks, calls or containers inside one another.
  static constexpr int kMaxNesting = 200;

  void spend(int64_t steps) {
    steps_ += steps;
    if (steps_ > kMaxSteps) support::refuse("the spec passes its budget of {} steps", kMaxSteps);
  }
  /// Accounts for `count` items of `size` bytes, before they are allocated.
  void reserve(int64_t count, int64_t size = sizeof(Value));
  void release(int64_t bytes) { bytes_ -= bytes; }

  template <typename T, typename... Args>
  T* make(Args&&... args) {
    reserve(1, sizeof(T) + kOverheadBytes);
    objects_.push_back(std::make_unique<T>(std::forward<Args>(args)...));
    return static_cast<T*>(objects_.back().get());
  }
  Value text(std::string text);
  Value list(Values items);
  Value tuple(Values items);
  Value function(Native body);
  Value module(const std::string& name, Members members);

 private:
  static constexpr int64_t kOverheadBytes = 32;

  std::vector<std::unique_ptr<Object>> objects_;
  int64_t steps_ = 0;
  int64_t bytes_ = 0;
};

/// One level of a recursion that the spec controls.
class Nested {
 public:
  explicit Nested(int most = Heap::kMaxNesting);
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested();
};

struct Text : Typed<Text> {
  static constexpr const char* kTypeName = "a str";

  explicit Text(std::string text) : text(std::move(text)) {}
  bool truth() const override { return !text.empty(); }
  std::optional<Value> attribute(Heap& heap, std::string_view name) override;
  Values items(Heap& heap) const override;

  std::string text;
};

/// A list or a tuple. Ranges and generators are lists too.
struct List : Object {
  static constexpr const char* kTypeName = "a list";

  List(Values elements, bool is_tuple) : elements(std::move(elements)), is_tuple(is_tuple) {}
  std::string type_name() const override { return is_tuple ? "a tuple" : kTypeName; }
  bool truth() const override { return !elements.empty(); }
  std::optional<Value> attribute(Heap& heap, std::string_view name) override;
  Values items(Heap& /*heap*/) const override { return elements; }
  void extend(Heap& heap, const Values& more);

  Values elements;
  bool is_tuple;
  /// Those of a named tuple.
  const List* field_names = nullptr;
};

struct Dict : Typed<Dict> {
  static constexpr const char* kTypeName = "a dict";

  bool truth() const override { return !entries.empty(); }
  std::optional<Value> attribute(Heap& heap, std::string_view name) override;
  Values items(Heap& heap) const override;
  Value* find(Heap& heap, Value key);
  void set(Heap& heap, Value key, Value value);
  /// From another dict, or from pairs.
  void update(Heap& heap, Value source);

  std::vector<std::pair<Value, Value>> entries;

 private:
  std::unordered_multimap<size_t, size_t> places_;
};

struct Slice : Typed<Slice> {
  static constexpr const char* kTypeName = "a slice";

  Slice(Value start, Value stop, Value step) : start(start), stop(stop), step(step) {}
  /// What it picks from a sequence of that length.
  support::Ints positions(Heap& heap, int64_t length) const;

  Value start;
  Value stop;
  Value step;
};

/// A function that we provide, a module, or a class that is both.
struct Provided : Object {
  Provided(std::string name, Native body, Members members)
      : name(std::move(name)), body(std::move(body)), members(std::move(members)) {}
  std::string type_name() const override { return name; }
  std::optional<Value> attribute(Heap& heap, std::string_view member) override;
  Value call(Call& call) override;

  std::string name;
  Native body;
  Members members;
};

/// What a `for` visits.
Values items_of(Heap& heap, Value iterable);
support::Ints integers_of(Heap& heap, Value iterable);
Value invoke(Value function, Call call);
bool equal(Heap& heap, Value a, Value b);
/// `index` counted from the front. Fails if it is outside a sequence of that length.
int64_t checked_position(int64_t index, int64_t length);
/// Truncates, and fails beyond 64 bits.
int64_t to_integer(double real);

}  // namespace graphferry::frontends::nnapi::python
