#pragma once

#include <charconv>
#include <concepts>

// std::from_chars for integers and doubles alike. libc++ has it only for integers.
namespace graphferry::support {

std::from_chars_result from_chars(const char* first, const char* last, double& number);

template <std::integral Integer>
std::from_chars_result from_chars(const char* first, const char* last, Integer& number) {
  return std::from_chars(first, last, number);
}

}  // namespace graphferry::support
