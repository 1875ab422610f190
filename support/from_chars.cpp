#include "support/from_chars.h"

#include <fast_float/fast_float.h>

#include <cmath>
#include <string_view>

namespace graphferry::support {

std::from_chars_result from_chars(const char* first, const char* last, double& number) {
  double parsed = 0;
  const auto [end, error] = fast_float::from_chars(first, last, parsed);
  if (error != std::errc()) return {end, error};
  // fast_float 3 rounds a number that is out of range to infinity or zero, and reports no error.
  const std::string_view text(first, end);
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  if ((std::isinf(parsed) || parsed == 0) &&
      mantissa.find_first_of("123456789") != std::string_view::npos)
    return {end, std::errc::result_out_of_range};
  number = parsed;
  return {end, std::errc()};
}

}  // namespace graphferry::support
