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

// The values of the Python subset, and the heap that limits the work and memory of a spec.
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
  /// Implements Python's `is`.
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
  /// Returns whether methods can change the object, in which case it can't be used as its own copy.
  virtual bool is_mutable() const { return false; }
  virtual std::optional<Value> attribute(Heap& heap, std::string_view name);
  virtual void set_attribute(std::string_view name, Value value);
  virtual Value call(Call& call);
  /// Returns the items that a `for` loop iterates over.
  virtual Values items(Heap& heap) const;
};

/// An object whose type is named by its `kTypeName`.
template <typename Derived>
struct Typed : Object {
  std::string type_name() const override { return Derived::kTypeName; }
};

/// The arguments of one call. It tracks which ones were read, so that none is silently ignored.
class Call {
 public:
  using Keywords = std::vector<std::pair<std::string_view, Value>>;

  Call(Heap& heap, Values positional, Keywords keywords = {})
      : heap(heap), positional_(std::move(positional)), keywords_(std::move(keywords)) {}

  /// The index to pass for a keyword-only argument.
  static constexpr size_t kByName = SIZE_MAX;

  std::optional<Value> find(size_t index, std::string_view name);
  Value required(size_t index, std::string_view name);
  Value optional(size_t index, std::string_view name, Value fallback = {}) {
    return find(index, name).value_or(fallback);
  }
  /// Returns the positional arguments, starting at `first`.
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

/// Owns every object until the spec has been read, so that cycles and deep nesting are cheap to
/// free. All work and memory is counted here against the limits.
class Heap {
 public:
  static constexpr int64_t kMaxWorkUnits = 50'000'000;
  static constexpr int64_t kMaxBytes = int64_t{512} << 20;
  /// The limit on the nesting of brackets, blocks, calls and containers.
  static constexpr int kMaxNesting = 200;

  /// Counts units of work, and refuses the spec if the total exceeds the limit.
  void spend(int64_t units) {
    work_units_ += units;
    if (work_units_ > kMaxWorkUnits)
      support::refuse("the spec exceeds the limit of {} work units", kMaxWorkUnits);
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
  int64_t work_units_ = 0;
  int64_t bytes_ = 0;
};

/// A scope guard that counts one level of spec-controlled recursion against a limit.
class Nested {
 public:
  explicit Nested(int max_depth = Heap::kMaxNesting);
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
  /// The field names, if this is a named tuple.
  const List* field_names = nullptr;
};

struct Dict : Typed<Dict> {
  static constexpr const char* kTypeName = "a dict";

  bool truth() const override { return !entries.empty(); }
  std::optional<Value> attribute(Heap& heap, std::string_view name) override;
  Values items(Heap& heap) const override;
  Value* find(Heap& heap, Value key);
  void set(Heap& heap, Value key, Value value);
  /// Adds the entries of another dict, or of an iterable of pairs.
  void update(Heap& heap, Value source);

  std::vector<std::pair<Value, Value>> entries;

 private:
  std::unordered_multimap<size_t, size_t> indices_;
};

struct Slice : Typed<Slice> {
  static constexpr const char* kTypeName = "a slice";

  Slice(Value start, Value stop, Value step) : start(start), stop(stop), step(step) {}
  /// Returns the indices that the slice selects from a sequence of this length.
  support::Ints positions(Heap& heap, int64_t length) const;

  Value start;
  Value stop;
  Value step;
};

/// A built-in function, a module, or a class, which is callable and also has members.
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

/// Returns the items that a `for` loop iterates over.
Values items_of(Heap& heap, Value iterable);
support::Ints integers_of(Heap& heap, Value iterable);
Value invoke(Value function, Call call);
bool equal(Heap& heap, Value a, Value b);
/// Converts a possibly negative index to a position, and fails if it is out of range.
int64_t checked_position(int64_t index, int64_t length);
/// Truncates to an integer, and fails if the result doesn't fit in 64 bits.
int64_t to_integer(double real);

}  // namespace graphferry::frontends::nnapi::python
