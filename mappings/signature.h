#pragma once

#include <string>
#include <vector>

#include "mappings/document.h"

// The signatures of operators whose files list operands by position, without names.
namespace graphferry::mappings {

/// One position in an operator's list of operands.
struct Parameter {
  std::string name;
  /// The format's name for the type that the operand must have. If empty, any type matches.
  std::string type;
  /// Whether the operand may be present without a value.
  bool is_optional = false;
  /// Whether the parameter takes all the operands that the others leave.
  bool is_variadic = false;
  /// Whether the list of operands may end before this parameter.
  bool is_trailing = false;
};

using Signature = std::vector<Parameter>;

/// Parses a list of parameters. An item is a name, a nested list, or a map that adds properties to
/// a `name` or to each member of a `group`.
Signature parse_signature(const Document& list);

}  // namespace graphferry::mappings
