#pragma once

#include "mappings/import_table.h"

namespace graphferry::frontends::user {

/// Parses the `steps` of a user's row, which are ONNX operators of `opset`, and returns the
/// function that builds them. Each name that they use must be defined by the row or by an earlier
/// step.
std::function<ir::Values(common::OpView&)> parse_steps(const mappings::Document& steps,
                                                       const mappings::ImportRow& row,
                                                       int64_t opset);

/// Parses a list of names, or a single name without brackets. Fails on a repeated or empty name.
support::Strings parse_names(const mappings::Document& names);

}  // namespace graphferry::frontends::user
