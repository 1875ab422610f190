#pragma once

#include <string>

namespace graphferry::testing {

/// Expects that tests/expected_refusals.tsv says just this of a case in a situation, such as
/// "dynamic shapes". An empty `refusal` means that nothing was refused, and so nothing is listed.
void expect_listed_refusal(const std::string& name, const std::string& situation,
                           const std::string& refusal);

}  // namespace graphferry::testing
