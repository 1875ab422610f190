#include "support/from_chars.h"

#include <gmock/gmock.h>

#include <cmath>
#include <string_view>

namespace graphferry::support {
namespace {

TEST(FromChars, ReadsADoubleAndStopsAfterIt) {
  for (const auto& [text, expected] : {std::pair<std::string_view, double>{"0.1f", 0.1},
                                       {"-2.5e3,", -2500},
                                       {"0e999 ", 0},
                                       {"5e-324 ", 5e-324},
                                       {"inf ", INFINITY}}) {
    double number = 7;
    const auto [end, error] = from_chars(text.data(), text.data() + text.size(), number);
    EXPECT_EQ(error, std::errc()) << text;
    EXPECT_EQ(end, &text.back()) << text;
    EXPECT_EQ(number, expected) << text;
  }
}

TEST(FromChars, ReportsTheErrorsOfTheStandard) {
  for (const auto& [text, expected] :
       {std::pair<std::string_view, std::errc>{"1e999", std::errc::result_out_of_range},
        {"-1e-999", std::errc::result_out_of_range},
        {"+1", std::errc::invalid_argument},
        {" 1", std::errc::invalid_argument}}) {
    double number = 7;
    EXPECT_EQ(from_chars(text.data(), text.data() + text.size(), number).ec, expected) << text;
    EXPECT_EQ(number, 7) << text;
  }
}

}  // namespace
}  // namespace graphferry::support
