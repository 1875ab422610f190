#pragma once

#include "mappings/import_table.h"

namespace graphferry::frontends::user {

/// Reads the `steps` of a user's row, which are ONNX operators of `opset`, and gives the function
/// that builds them. Each name that they use must be one of the row's, or of an earlier step's.
std::function<ir::Values(common::OpView&)> parse_steps(const mappings::Document& steps,
                                                       const mappings::ImportRow& row,
                                                       int64_t opset);

/// A list of names, where a single one may stand bare. Fails if one repeats or is empty.
support::Strings parse_names(const mappings::Document& names);

}  // namespace graphferry::frontends::user
