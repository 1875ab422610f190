#pragma once

#include <cstdint>
#include <string>

// Compares refusals with tests/expected_refusals.tsv. Each outcome is also logged to the file that
// GRAPHFERRY_REFUSALS names, so that tools/list-refusals can check the outcomes of all cases
// together.
namespace graphferry::testing {

/// Expects `error`, as `error_of` gives it, to be no error, or a refusal to write this opset for
/// listed causes only. A cause names an IR operator, so a new case that meets it needs no new line.
void expect_listed_opset_refusal(int64_t opset, const std::string& error);

/// Expects the list to have exactly this refusal for a case with dynamic shapes. An empty `refusal`
/// means that nothing was refused, so nothing may be listed.
void expect_listed_shape_refusal(const std::string& name, const std::string& refusal);

}  // namespace graphferry::testing
