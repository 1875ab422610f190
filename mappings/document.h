#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "mappings/embedded.h"

namespace graphferry::mappings {

/// A node of a YAML file, with its location for messages. It hides the YAML library from the code
/// that interprets the tables.
class Document {
 public:
  static Document parse(const TableFile& file);
  /// The embedded files whose path starts with `prefix`.
  static std::vector<Document> embedded(std::string_view prefix);

  /// False for a key that is missing, or null.
  explicit operator bool() const { return kind_ != Kind::Null; }
  bool is_map() const { return kind_ == Kind::Map; }
  bool is_list() const { return kind_ == Kind::List; }
  const std::string& key() const { return key_; }
  /// The node's file and line, such as "paddle/ops/layers.yaml:12".
  const std::string& location() const { return location_; }

  const Document& operator[](std::string_view key) const;
  /// The items of a list, or the values of a map.
  const std::vector<Document>& children() const { return children_; }
  /// Like `children`, but `items` requires a list and `entries` a map. Both accept null.
  const std::vector<Document>& items() const;
  const std::vector<Document>& entries() const;
  /// Fails if this map has any other key, because a misspelt key would be silently ignored.
  void allow_keys(const support::Strings& keys) const;

  const std::string& text() const;
  /// Returns a list of strings. A single string without brackets counts as a list of one.
  support::Strings texts() const;
  int64_t integer_or(int64_t fallback) const;
  /// Returns a number, boolean or string, or a list of them. A quoted value is always a string.
  ir::Attribute value() const;
  /// Returns the `value()` of each entry of a map.
  ir::Attributes values() const;

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  enum class Kind { Null, Plain, Quoted, List, Map };
  class Reader;

  Kind kind_ = Kind::Null;
  std::string key_;
  std::string text_;
  std::string location_;
  std::vector<Document> children_;
};

}  // namespace graphferry::mappings
