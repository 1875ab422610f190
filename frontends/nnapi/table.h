#pragma once

#include "frontends/nnapi/model.h"
#include "mappings/import_table.h"

// mappings/nnapi/operations.yaml, whose head describes its keys.
namespace graphferry::frontends::nnapi {

/// One place in a signature.
struct Parameter {
  std::string name;
  /// The operand type that tells this signature from another, if any.
  const OperandKind* kind = nullptr;
  bool may_be_omitted = false;
  bool repeats = false;
  /// The operands may end before it.
  bool is_trailing = false;
};

using Signature = std::vector<Parameter>;

struct Row : mappings::ImportRow {
  /// Android's number for the operation.
  int64_t code = 0;
  std::vector<Signature> signatures;
  ir::Attributes fixed;
};

const std::vector<Row>& table();
/// Null if the table has none.
const Row* find_row(const std::string& name);
/// Android's name for an operation code.
std::string operation_name(int64_t code);

/// The parameter that each of these operands is, in the first signature that they fit.
std::vector<const Parameter*> match(const Row& row, const std::vector<const Operand*>& operands);

}  // namespace graphferry::frontends::nnapi
