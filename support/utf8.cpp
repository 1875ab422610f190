#include "support/utf8.h"

#include <fmt/core.h>
#include <utf8.h>

namespace graphferry::support {

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string escape_non_utf8(std::string_view text) {
  std::string escaped;
  for (;;) {
    const size_t valid = utf8::find_invalid(text.begin(), text.end()) - text.begin();
    escaped += text.substr(0, valid);
    if (valid == text.size()) return escaped;
    escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[valid]));
    text.remove_prefix(valid + 1);
  }
}

std::optional<std::string> from_utf16(std::u16string_view units) {
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return std::nullopt;
  }
  return text;
}

}  // namespace graphferry::support
