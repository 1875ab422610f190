#pragma once

#include "frontends/nnapi/model.h"
#include "mappings/import_table.h"

// Loads mappings/nnapi/operations.yaml. The comment at the top of that file describes its keys.
namespace graphferry::frontends::nnapi {

/// One parameter of a signature.
struct Parameter {
  std::string name;
  /// The operand type that distinguishes this signature from another, or null.
  const OperandKind* kind = nullptr;
  bool may_be_omitted = false;
  bool repeats = false;
  /// Whether the operand list may end before this parameter.
  bool is_trailing = false;
};

using Signature = std::vector<Parameter>;

struct Row : mappings::ImportRow {
  /// Android's number for the operation.
  int64_t code = 0;
  std::vector<Signature> signatures;
  /// The values under the row's `with` key.
  ir::Attributes fixed;
};

const std::vector<Row>& table();
/// Returns the row of an operation, or null if there is none.
const Row* find_row(const std::string& name);
/// Returns Android's name for an operation code.
std::string operation_name(int64_t code);

/// Returns the parameter for each operand, from the first signature that matches.
std::vector<const Parameter*> match(const Row& row, const std::vector<const Operand*>& operands);

}  // namespace graphferry::frontends::nnapi
