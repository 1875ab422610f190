#include "frontends/nnapi/table.h"

#include <sstream>

#include "support/error.h"

namespace graphferry::frontends::nnapi {
namespace {

using mappings::Document;

void parse_signature(const std::string& text, const std::string& prefix, const Document& groups,
                     bool& is_trailing, Signature& signature) {
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == "|") {
      is_trailing = true;
    } else if (const size_t mark = word.find('$'); mark != std::string::npos) {
      const Document& group = groups[word.substr(mark + 1)];
      if (!group) groups.fail("there is no group " + word);
      parse_signature(group.text(), prefix + word.substr(0, mark), groups, is_trailing, signature);
    } else {
      const size_t colon = word.find(':');
      signature.push_back(
          {prefix + word.substr(0, word.find_first_of("?.:")),
           colon == std::string::npos ? nullptr : &OperandKind::named(word.substr(colon + 1)),
           support::contains(word, '?'), word.ends_with("..."), is_trailing});
    }
  }
}

Row parse_row(const Document& spec, const Document& groups) {
  spec.allow_keys({"op", "code", "inputs", "ir", "constants", "lower", "with"});
  Row row;
  row.location = spec.location();
  row.names = {spec["op"].text()};
  row.code = spec["code"].integer_or(0);
  for (const std::string& text : spec["inputs"].texts()) {
    bool is_trailing = false;
    parse_signature(text, "", groups, is_trailing, row.signatures.emplace_back());
    for (const Parameter& parameter : row.signatures.back()) row.inputs.push_back(parameter.name);
  }
  row.op = ir::find_op(spec["ir"].text());
  row.lowering = spec["lower"].text();
  if (row.op.has_value() == bool(spec["lower"]))
    spec.fail("a row needs either an IR operator or a lowering");
  for (const Document& constant : spec["constants"].children())
    row.operands.push_back({"", constant.value().real()});
  row.fixed = spec["with"].values();
  return row;
}

std::optional<std::vector<const Parameter*>> fit(const Signature& signature,
                                                 const std::vector<const Operand*>& operands) {
  std::vector<const Parameter*> parameters;
  for (const Parameter& parameter : signature) {
    if (parameter.is_trailing && parameters.size() == operands.size()) break;
    const int64_t count = parameter.repeats ? std::ssize(operands) - std::ssize(signature) + 1 : 1;
    parameters.insert(parameters.end(), std::max<int64_t>(count, 0), &parameter);
  }
  const auto suits = [](const Parameter* parameter, const Operand* operand) {
    return parameter->kind == nullptr || parameter->kind == operand->type.kind;
  };
  return std::ranges::equal(parameters, operands, suits) ? std::optional(parameters) : std::nullopt;
}

}  // namespace

const std::vector<Row>& table() {
  static const std::vector<Row> rows = [] {
    const Document file = Document::embedded("nnapi/operations.yaml").at(0);
    file.allow_keys({"groups", "ops"});
    return support::map(file["ops"].children(),
                        [&](const Document& spec) { return parse_row(spec, file["groups"]); });
  }();
  return rows;
}

const Row* find_row(const std::string& name) {
  const auto found =
      std::ranges::find_if(table(), [&](const Row& row) { return row.names[0] == name; });
  return found == table().end() ? nullptr : &*found;
}

std::string operation_name(int64_t code) {
  const auto found = std::ranges::find(table(), code, &Row::code);
  return found == table().end() ? fmt::format("operation code {}", code) : found->names[0];
}

std::vector<const Parameter*> match(const Row& row, const std::vector<const Operand*>& operands) {
  for (const Signature& signature : row.signatures) {
    if (const auto parameters = fit(signature, operands)) return *parameters;
  }
  const auto describe = [](const Signature& signature) {
    return "(" +
           support::join(support::map(signature,
                                      [](const Parameter& parameter) {
                                        return parameter.is_trailing ? "[" + parameter.name + "]"
                                                                     : parameter.name;
                                      })) +
           ")";
  };
  support::fail("its {} operands don't fit {}", operands.size(),
                support::join(support::map(row.signatures, describe), " or "));
}

}  // namespace graphferry::frontends::nnapi
