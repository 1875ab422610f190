#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <utility>

namespace graphferry::support {

/// The internal exception type. Code throws only what went wrong, and each caller that knows more
/// about the location prepends that.
class Error : public std::exception {
 public:
  enum class Kind {
    BadInput,     ///< The file or the data is wrong.
    Unsupported,  ///< It may be valid, but we can't handle it.
    Internal,     ///< A bug in graphferry, regardless of the input.
  };

  Error(Kind kind, const std::string& message);

  Kind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }
  /// Prepends a location to the message.
  void locate(const std::string& location);

 private:
  Kind kind_;
  std::string message_;
};

[[noreturn]] void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args);

/// Reports bad input.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::BadInput, format, fmt::make_format_args(args...));
}

/// Reports something valid that we can't handle.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::Unsupported, format, fmt::make_format_args(args...));
}

/// Reports a bug in graphferry: something that no input should be able to cause.
template <typename... Args>
[[noreturn]] void internal_error(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::Internal, format, fmt::make_format_args(args...));
}

/// Reports bad input unless `condition` holds.
template <typename... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) throw_error(Error::Kind::BadInput, format, fmt::make_format_args(args...));
}

/// Runs `work`, and prepends `location` to any error that it throws.
template <typename Work>
decltype(auto) with_location(const std::string& location, Work&& work) {
  try {
    return work();
  } catch (Error& error) {
    error.locate(location);
    throw;
  }
}

}  // namespace graphferry::support
