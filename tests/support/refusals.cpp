#include "tests/support/refusals.h"

#include <fstream>
#include <map>

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

/// Maps the first two columns of each line, with the tab between them, to the third.
std::map<std::string, std::string> read_list() {
  std::map<std::string, std::string> refusals;
  std::ifstream file(repository("tests/expected_refusals.tsv"));
  for (std::string line; std::getline(file, line);) {
    const size_t tab = line.rfind('\t');
    if (!line.starts_with('#')) refusals[line.substr(0, tab)] = line.substr(tab + 1);
  }
  return refusals;
}

}  // namespace

void expect_listed_refusal(const std::string& name, const std::string& situation,
                           const std::string& refusal) {
  static const std::map<std::string, std::string> listed = read_list();
  const std::string key = name + '\t' + situation;
  if (const char* log = std::getenv("GRAPHFERRY_REFUSALS"); log != nullptr && !refusal.empty())
    std::ofstream(log, std::ios::app) << key + '\t' + refusal + '\n';
  EXPECT_EQ(refusal, listed.contains(key) ? listed.at(key) : "")
      << name << ", " << situation << ": if that is intended, run tools/list-refusals";
}

}  // namespace graphferry::testing
