#include "frontends/nnapi/python/lexer.h"

#include <array>
#include <charconv>

#include "support/from_chars.h"

namespace graphferry::frontends::nnapi::python {
namespace {

using Kind = Token::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

}  // namespace

std::string to_string(Location location) {
  return fmt::format("line {}, column {}", location.line, location.column);
}

Lexer::Lexer(std::string_view source, Heap& heap) : source_(source), heap_(heap) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source_.starts_with(kByteOrderMark)) source_.remove_prefix(kByteOrderMark.size());
}

bool Lexer::take_line_end() {
  if (peek() != '\n' && peek() != '\r') return false;
  at_ += peek() == '\r' && peek(1) == '\n' ? 2 : 1;
  line_start_ = at_;
  ++line_;
  return true;
}

/// Skips to the next token, or to the end of a line that has a statement on it.
void Lexer::skip_blanks() {
  for (;;) {
    if (peek() == ' ' || peek() == '\t' || peek() == '\f') {
      ++at_;
    } else if (peek() == '#') {
      at_ = std::min(source_.find_first_of("\r\n", at_), source_.size());
    } else if (peek() == '\\' && (peek(1) == '\n' || peek(1) == '\r')) {
      ++at_;
      take_line_end();
    } else if ((open_brackets_ == 0 && !starts_line_) || !take_line_end()) {
      return;
    }
  }
}

std::optional<Kind> Lexer::indentation() {
  size_t width = 0;
  for (size_t i = line_start_; i < at_ && at_ < source_.size(); ++i)
    width = source_[i] == '\t' ? width / 8 * 8 + 8 : width + 1;
  if (width < indents_.back()) {
    indents_.pop_back();
    require(width <= indents_.back(), "the indentation matches no enclosing block");
    return Kind::Dedent;
  }
  starts_line_ = at_ == source_.size();
  if (width == indents_.back()) return std::nullopt;
  indents_.push_back(width);
  return Kind::Indent;
}

Token Lexer::next() {
  skip_blanks();
  location_ = {line_, static_cast<int32_t>(at_ - line_start_ + 1)};
  const size_t start = at_;
  Token token = {.location = location_};
  token.kind = scan(token.value);
  token.text = source_.substr(start, at_ - start);
  return token;
}

Kind Lexer::scan(Value& value) {
  if (const std::optional<Kind> change = starts_line_ ? indentation() : std::nullopt)
    return *change;
  if (at_ == source_.size() || take_line_end())
    return std::exchange(starts_line_, true) ? Kind::End : Kind::Newline;
  if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
    value = number();
    return Kind::Literal;
  }
  const size_t start = at_;
  while (is_letter(peek()) || is_digit(peek())) ++at_;
  const std::string_view word = source_.substr(start, at_ - start);
  if ((peek() == '"' || peek() == '\'') && word.size() <= 1) {
    require(word.empty() || word == "r" || word == "u", "{}-strings are not supported", word);
    value = string(word == "r");
    return Kind::Literal;
  }
  if (!word.empty()) return Kind::Name;
  symbol();
  return Kind::Symbol;
}

Value Lexer::number() {
  const size_t radix = peek() == '0' ? std::string_view("bBoOxX").find(peek(1)) / 2 : SIZE_MAX;
  const int base = radix < 3 ? std::array{2, 8, 16}[radix] : 10;
  if (base != 10) at_ += 2;
  std::string digits;
  bool is_real = false;
  for (bool in_exponent = false; is_digit(peek()) || is_letter(peek()) || peek() == '.' ||
                                 (in_exponent && (peek() == '+' || peek() == '-'));
       ++at_) {
    in_exponent = base == 10 && (peek() == 'e' || peek() == 'E');
    is_real |= in_exponent || peek() == '.';
    if (peek() != '_') digits += peek();
  }
  const char* end = digits.data() + digits.size();
  double real = 0;
  int64_t integer = 0;
  const std::from_chars_result parsed = is_real
                                            ? support::from_chars(digits.data(), end, real)
                                            : std::from_chars(digits.data(), end, integer, base);
  require(parsed.ptr == end && !digits.empty(), "this is not a number");
  require(parsed.ec == std::errc(), "the number doesn't fit in 64 bits");
  return is_real ? Value(real) : Value(integer);
}

Value Lexer::string(bool is_raw) {
  const std::string_view quote =
      source_.substr(at_, peek(1) == peek() && peek(2) == peek() ? 3 : 1);
  at_ += quote.size();
  std::string text;
  while (source_.substr(at_, quote.size()) != quote) {
    const bool ends_line = take_line_end();
    require(at_ < source_.size() && (!ends_line || quote.size() == 3), "the string never ends");
    const char letter = ends_line ? '\n' : source_[at_++];
    if (letter != '\\' || at_ == source_.size()) {
      text += letter;
    } else if (!take_line_end()) {
      const char escaped = source_[at_++];
      const size_t known = std::string_view("ntr\\'\"").find(escaped);
      require(is_raw || std::string_view("abfvxuUN01234567").find(escaped) == std::string::npos,
              "the escape \\{} is not supported", escaped);
      text += is_raw || known == std::string::npos ? std::string{'\\', escaped}
                                                   : std::string{"\n\t\r\\'\""[known]};
    }
  }
  at_ += quote.size();
  return heap_.text(std::move(text));
}

void Lexer::symbol() {
  const char first = peek();
  const auto is_among = [&](std::string_view letters) { return support::contains(letters, first); };
  require(is_among(",()[]{}:.;+-*/%<>=!&|^~@"), "the character 0x{:02x} is not allowed here",
          first);
  ++at_;
  if (is_among("([{")) ++open_brackets_;
  if (is_among(")]}") && open_brackets_ > 0) --open_brackets_;
  if (peek() == first && is_among("*/<>")) ++at_;
  if ((peek() == '=' && is_among("+-*/%<>=!&|^")) || (first == '-' && peek() == '>')) ++at_;
}

}  // namespace graphferry::frontends::nnapi::python
