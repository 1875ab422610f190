#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontends/nnapi/python/value.h"

namespace graphferry::frontends::nnapi::python {

struct Location {
  int32_t line = 1;
  int32_t column = 1;
};

/// Formats a location, such as "line 3, column 14".
std::string to_string(Location location);

struct Token {
  enum class Kind { Name, Symbol, Literal, Newline, Indent, Dedent, End };

  Kind kind = Kind::End;
  /// The token's text in the source.
  std::string_view text = {};
  Location location = {};
  /// The value of a number or string literal.
  Value value = {};
};

/// Splits source text into tokens, one at a time.
class Lexer {
 public:
  Lexer(std::string_view source, Heap& heap);

  Token next();
  /// Returns the start of the last token, or of the token that failed to scan.
  Location location() const { return location_; }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  bool take_line_end();
  void skip_blanks();
  std::optional<Token::Kind> indentation();
  Token::Kind scan(Value& value);
  Value number();
  Value string(bool is_raw);
  void symbol();

  std::string_view source_;
  Heap& heap_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  int32_t line_ = 1;
  Location location_;
  int64_t open_brackets_ = 0;
  bool starts_line_ = true;
  std::vector<size_t> indents_ = {0};
};

}  // namespace graphferry::frontends::nnapi::python
