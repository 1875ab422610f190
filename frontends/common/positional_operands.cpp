#include "frontends/common/positional_operands.h"

#include "support/error.h"

namespace graphferry::frontends::common {
namespace {

using mappings::Parameter;
using mappings::Signature;

/// Returns the parameters that `count` operands would take. The result has another length if the
/// signature can't take that many.
std::vector<const Parameter*> parameters_for(const Signature& signature, int64_t count) {
  const int64_t variadic_count = std::max<int64_t>(count - std::ssize(signature) + 1, 0);
  std::vector<const Parameter*> parameters;
  for (const Parameter& parameter : signature) {
    if (parameter.is_trailing && std::ssize(parameters) == count) break;
    parameters.insert(parameters.end(), parameter.is_variadic ? variadic_count : 1, &parameter);
  }
  return parameters;
}

std::string describe(const Signature& signature) {
  const auto label = [](const Parameter& parameter) {
    return parameter.is_trailing ? "[" + parameter.name + "]" : parameter.name;
  };
  return "(" + support::join(support::map(signature, label)) + ")";
}

}  // namespace

std::vector<const Parameter*> match_signature(const mappings::ImportRow& row,
                                              const std::vector<std::string_view>& types) {
  const auto accepts = [](const Parameter* parameter, std::string_view type) {
    return parameter->type.empty() || parameter->type == type;
  };
  for (const Signature& signature : row.signatures) {
    std::vector<const Parameter*> parameters = parameters_for(signature, std::ssize(types));
    if (std::ranges::equal(parameters, types, accepts)) return parameters;
  }
  support::fail("its {} operands don't fit {}", types.size(),
                support::join(support::map(row.signatures, describe), " or "));
}

}  // namespace graphferry::frontends::common
