#pragma once

#include <map>

#include "ir/attributes.h"

// The protobuf messages of a v2 file, which are nested dictionaries. They are decoded on demand
// and in place, since generated code would copy every weight.
namespace graphferry::frontends::cntk {

class Dictionary;

struct Axis {
  /// A static axis, or one of the constants in network.h.
  int64_t index;
  std::string name;
};

/// A tensor as a file describes it. In the container for large models, `data` is empty.
struct StoredArray {
  ir::DType dtype;
  /// CNTK's order.
  support::Ints shape;
  std::string_view data;
};

/// One value of a dictionary or a list. Each accessor fails if it is of another kind.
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
  /// Shapes become lists, and axes numbers.
  ir::Attribute attribute() const;

 private:
  /// Each has the number of its field.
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
  /// Fails if there is none.
  const Entry& operator[](const std::string& key) const;
  std::string text_or_empty(const std::string& key) const;
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace graphferry::frontends::cntk
