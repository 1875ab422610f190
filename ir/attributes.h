#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ir/tensor.h"
#include "support/lists.h"

namespace graphferry::ir {

/// An attribute value of an operator. Formats are loose about types (a flag saved as an integer, a
/// one-element list saved as a scalar), so each accessor converts losslessly if it can, and fails
/// otherwise.
class Attribute {
 public:
  using Storage = std::variant<int64_t, double, std::string, Ints, Floats, Strings, Tensor>;

  template <std::integral T>
  Attribute(T value) : storage_(static_cast<int64_t>(value)) {}
  Attribute(double value) : storage_(value) {}
  Attribute(const char* value) : storage_(std::string(value)) {}
  Attribute(std::string value) : storage_(std::move(value)) {}
  Attribute(Ints value) : storage_(std::move(value)) {}
  Attribute(Floats value) : storage_(std::move(value)) {}
  Attribute(Strings value) : storage_(std::move(value)) {}
  Attribute(Tensor value) : storage_(std::move(value)) {}
  Attribute(DType value) : storage_(static_cast<int64_t>(value)) {}
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(Attribute other) noexcept;
  ~Attribute();

  int64_t integer() const;
  bool flag() const { return integer() != 0; }
  double real() const;
  DType dtype() const { return dtype_from_number(integer()); }
  const std::string& text() const;
  Ints ints() const;
  Floats reals() const;
  Strings texts() const;
  /// Returns the value as a tensor. Numbers become an int64 or float64 scalar or vector.
  Tensor tensor() const;

  const Storage& storage() const { return storage_; }
  bool is_text() const { return std::holds_alternative<std::string>(storage_); }
  bool is_empty_list() const;
  /// Converts this value to the storage type of `model`.
  Attribute like(const Attribute& model) const;
  /// Compares two values. Floats are compared as float32, which is how files store most of them.
  bool same_as(const Attribute& other) const;
  std::string to_string() const;

 private:
  Storage storage_;
};

/// Attributes by name, in the order that they were set.
class Attributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  Attributes();
  Attributes(std::initializer_list<Entry> entries);

  const Attribute* find(std::string_view name) const;
  /// Returns the attribute, and fails if it is missing.
  const Attribute& operator[](std::string_view name) const;
  void set(std::string_view name, Attribute value);
  void erase(std::string_view name);

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace graphferry::ir
