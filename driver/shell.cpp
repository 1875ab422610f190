#include "driver/shell.h"

#include <fmt/core.h>

namespace graphferry::driver {
namespace {

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || support::contains(std::string_view("%+,-./:=@_"), c);
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

}  // namespace

std::string flag_with_value(const char* flag, const std::string& value) {
  return fmt::format("{}{}{}", flag, value.starts_with('-') ? "=" : " ", shell_word(value));
}

std::string outputs_flag(const support::Strings& names) {
  const auto has_comma = [](const std::string& name) { return support::contains(name, ','); };
  if (names.empty() || std::ranges::any_of(names, has_comma)) return "";
  return flag_with_value("--outputs", support::join(names, ","));
}

}  // namespace graphferry::driver
