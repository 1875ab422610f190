#pragma once

#include <string_view>
#include <vector>

#include "mappings/import_table.h"

namespace graphferry::frontends::common {

/// Assigns an operator's operands to the parameters of the row's first signature that fits them.
/// `types` has the format's name for the type of each operand. Returns the parameter of each
/// operand, and fails if no signature fits.
std::vector<const mappings::Parameter*> match_signature(const mappings::ImportRow& row,
                                                        const std::vector<std::string_view>& types);

}  // namespace graphferry::frontends::common
