#pragma once

#include <optional>
#include <string>
#include <string_view>

// A model may name things with any bytes, but protobuf's strings and JSON hold only UTF-8.
namespace graphferry::support {

bool is_utf8(std::string_view text);
/// Escapes each byte that is not part of a valid UTF-8 character, as in `\xe9`.
std::string escape_non_utf8(std::string_view text);
/// Converts UTF-16 to UTF-8. Returns nothing if a surrogate lacks its partner.
std::optional<std::string> from_utf16(std::u16string_view units);

}  // namespace graphferry::support
