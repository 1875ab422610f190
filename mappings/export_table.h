#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/op.h"
#include "mappings/document.h"

// The table that says how each IR operator is written in each version of a target format. It is
// never derived from an import table: a mistake shared by both would cancel out in the check.
namespace graphferry::mappings {

/// One operand of the target's operator.
struct ExportOperand {
  enum class Kind {
    Input,   ///< The IR operand at `input`.
    Vector,  ///< The IR `attribute`, as an int64 vector.
    Scalar,  ///< The same, as a scalar.
    Absent,
  };

  Kind kind;
  size_t input = 0;
  std::string attribute = {};
};

struct ExportRow {
  int64_t since = 0;
  int64_t until = INT64_MAX;
  /// The element types that runtimes implement for operand `typed`. None means all.
  std::vector<ir::DType> types;
  size_t typed = 0;
  /// Empty means the IR's operands as they are.
  std::vector<ExportOperand> operands;
  /// Target attributes, each taken from an IR operand that has to be a constant.
  std::map<std::string, size_t> from_inputs;
  /// IR attributes that this version lacks, with the one value that it implies.
  ir::Attributes implied;
  /// IR attributes to write even when they have the IR's default.
  support::Strings always;
  /// The target's words for the IR's.
  ir::Attributes words;
  /// Absent operands have to be written as empty tensors.
  bool fills_gaps = false;
};

/// The element types that a row lists, by their own names or those of `type_sets`.
std::vector<ir::DType> element_types(const Document& spec, const Document& type_sets);

class ExportTable {
 public:
  explicit ExportTable(const Document& file);

  /// The rows for an operator in one version of the target.
  std::vector<const ExportRow*> rows_for(ir::Op op, int64_t version) const;

 private:
  std::multimap<ir::Op, ExportRow> rows_;
};

}  // namespace graphferry::mappings
