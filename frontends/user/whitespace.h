#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Finds characters that look like spaces in an editor, but are not spaces to YAML.
namespace graphferry::frontends::user {

/// Fails on a non-breaking space or the like, unless it may be in a comment or between quotes.
void reject_false_spaces(const std::string& path, std::string_view text);
std::optional<int64_t> first_line_indented_by_tab(std::string_view text);

}  // namespace graphferry::frontends::user
