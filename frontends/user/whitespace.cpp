#include "frontends/user/whitespace.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace graphferry::frontends::user {
namespace {

struct FalseSpace {
  std::string_view bytes;
  std::string_view name;
};

/// Web pages and input methods for Chinese and Japanese produce these.
constexpr auto kFalseSpaces = std::to_array<FalseSpace>({
    {"\xC2\xA0", "a non-breaking space (U+00A0)"},
    {"\xE2\x80\x8B", "a zero-width space (U+200B)"},
    {"\xE2\x80\xAF", "a narrow non-breaking space (U+202F)"},
    {"\xE3\x80\x80", "a full-width space (U+3000)"},
});

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void reject_false_spaces(const std::string& path, std::string_view text) {
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::string_view plain = line.substr(0, line.find_first_of("#\"'"));
    for (const FalseSpace& space : kFalseSpaces) {
      support::require(plain.find(space.bytes) == std::string_view::npos,
                       "{}:{}: this line has {}; replace it with an ordinary space", path, number,
                       space.name);
    }
  }
}

std::optional<int64_t> first_line_indented_by_tab(std::string_view text) {
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const size_t start = line.find_first_not_of(" \t\r");
    if (start != std::string_view::npos && line[start] != '#' && line.find('\t') < start)
      return number;
  }
  return std::nullopt;
}

}  // namespace graphferry::frontends::user
