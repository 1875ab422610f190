#pragma once

#include <map>

#include "ir/attributes.h"

// Reads the protobuf messages of a v2 file, which are nested dictionaries. Messages are decoded on
// demand and without copying, because generated code would copy every weight.
namespace graphferry::frontends::cntk {

class Dictionary;

struct Axis {
  /// The index of a static axis, or one of the special axis constants in network.h.
  int64_t index;
  std::string name;
};

/// A tensor as stored in a file. In the container format for large models, `data` is empty.
struct StoredArray {
  ir::DType dtype;
  /// The shape in CNTK's order, with the fastest-varying axis first.
  support::Ints shape;
  std::string_view data;
};

/// One value in a dictionary or a list. An accessor fails if the value is of another kind.
class Entry {
 public:
  explicit Entry(std::string_view message);

  int64_t integer() const;
  std::string text() const;
  support::Ints shape() const;
  Axis axis() const;
  std::vector<Entry> list() const;
  support::Strings texts() const;
  Dictionary dictionary() const;
  StoredArray array() const;
  /// Converts the value to an IR attribute. A shape becomes a list, and an axis becomes its index.
  ir::Attribute attribute() const;

 private:
  /// Each enumerator's value is its protobuf field number.
  enum Kind {
    Nothing,
    Bool = 3,
    Int,
    Size,
    Float,
    Double,
    Text,
    Shape,
    AxisKind,
    List,
    Map,
    Array
  };
  std::string_view bytes_of(Kind kind) const;

  Kind kind_ = Nothing;
  uint64_t bits_ = 0;
  std::string_view bytes_;
};

class Dictionary {
 public:
  explicit Dictionary(std::string_view message);

  bool has(const std::string& key) const { return entries_.contains(key); }
  /// Returns the entry for `key`, and fails if there is none.
  const Entry& operator[](const std::string& key) const;
  std::string text_or_empty(const std::string& key) const;
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace graphferry::frontends::cntk
