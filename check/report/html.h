#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace graphferry::checker {

/// Escapes arbitrary bytes for use in an HTML element or a quoted attribute.
inline std::string html(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    safe += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte)
            : std::string_view("<>&\"'").find(c) != std::string_view::npos
                ? fmt::format("&#{};", byte)
                : std::string(1, c);
  }
  return safe;
}

}  // namespace graphferry::checker
