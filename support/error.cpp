#include "support/error.h"

namespace graphferry::support {
namespace {

/// Escapes NUL bytes. A name from a model may contain one, which would cut what() short.
std::string without_nuls(const std::string& text) {
  std::string whole;
  for (const char letter : text) {
    if (letter == '\0') {
      whole += "\\x00";
    } else {
      whole += letter;
    }
  }
  return whole;
}

}  // namespace

Error::Error(Kind kind, const std::string& message)
    : kind_(kind), message_(without_nuls(message)) {}

void Error::locate(const std::string& location) {
  message_ = without_nuls(location) + ": " + message_;
}

void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

}  // namespace graphferry::support
