#include "tests/support/refusals.h"

#include <fstream>
#include <set>
#include <sstream>

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

const std::set<std::string>& listed_lines() {
  static const std::set<std::string> lines = [] {
    std::set<std::string> read;
    std::ifstream file(repository("tests/expected_refusals.tsv"));
    for (std::string line; std::getline(file, line);) read.insert(line);
    return read;
  }();
  return lines;
}

void log_outcome(const std::string& line) {
  const char* path = std::getenv("GRAPHFERRY_REFUSALS");
  if (path == nullptr) return;
  static std::ofstream file(path);
  file << line << std::endl;
}

void expect_listed(const std::string& line) {
  log_outcome(line);
  EXPECT_TRUE(listed_lines().contains(line))
      << "unexpected refusal: " << line << "\nIf it is intended, run tools/list-refusals.";
}

}  // namespace

void expect_listed_opset_refusal(int64_t opset, const std::string& error) {
  if (error == "no error") {
    log_outcome(fmt::format("converted\topset {}", opset));
    return;
  }
  ASSERT_THAT(error, AllOf(::testing::StartsWith("unsupported"),
                           HasSubstr("the lowest that can is"), HasSubstr("\n")));
  // Each line after the first has a source operator, a colon and the cause.
  std::istringstream causes(error.substr(error.find('\n') + 1));
  for (std::string line; std::getline(causes, line);)
    expect_listed(fmt::format("opset {}\t{}", opset, line.substr(line.find(": ") + 2)));
}

void expect_listed_shape_refusal(const std::string& name, const std::string& refusal) {
  const std::string key = fmt::format("dynamic shapes\t{}: ", name);
  if (!refusal.empty()) {
    expect_listed(key + refusal);
    return;
  }
  const auto next = listed_lines().lower_bound(key);
  EXPECT_FALSE(next != listed_lines().end() && next->starts_with(key))
      << name << " is no longer refused with dynamic shapes. Run tools/list-refusals.";
}

}  // namespace graphferry::testing
