#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "mappings/embedded.h"

namespace graphferry::mappings {

/// A node of a YAML file that knows its place, for messages. It keeps the YAML library out of the
/// code that gives tables their meaning.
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
  /// Such as "paddle/math.yaml:12".
  const std::string& location() const { return location_; }

  const Document& operator[](std::string_view key) const;
  /// The items of a list, or the values of a map.
  const std::vector<Document>& children() const { return children_; }
  /// The same, but these fail unless it is a list, or a map, or else null.
  const std::vector<Document>& items() const;
  const std::vector<Document>& entries() const;
  /// Fails if this map has any other key, since a misspelt one would be ignored in silence.
  void allow_keys(const support::Strings& keys) const;

  const std::string& text() const;
  /// A list of texts, where a single one may stand bare.
  support::Strings texts() const;
  int64_t integer_or(int64_t fallback) const;
  /// A number, flag or text, or a list of them. Quotes make anything text.
  ir::Attribute value() const;
  /// A map of such values.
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
