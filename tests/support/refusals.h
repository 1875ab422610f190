#pragma once

#include <string>

namespace graphferry::testing {

/// Expects tests/expected_refusals.tsv to list exactly this refusal for a case in a situation, such
/// as "dynamic shapes". An empty `refusal` means that nothing was refused, so nothing may be
/// listed.
void expect_listed_refusal(const std::string& name, const std::string& situation,
                           const std::string& refusal);

}  // namespace graphferry::testing
