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
    Scalar,  ///< The IR `attribute`, as a scalar.
    Absent,
  };

  Kind kind;
  size_t input = 0;
  std::string attribute = {};
};

struct ExportRow {
  int64_t since = 0;
  int64_t until = INT64_MAX;
  /// The element types that runtimes implement for the operand at index `typed`. Empty means all.
  std::vector<ir::DType> types;
  size_t typed = 0;
  /// The target's operands. If this is empty, they are the IR's operands, unchanged.
  std::vector<ExportOperand> operands;
  /// Target attributes, each taken from an IR operand that has to be a constant.
  std::map<std::string, size_t> from_inputs;
  /// IR attributes that this version of the target lacks, each with the only value that it
  /// supports.
  ir::Attributes implied;
  /// IR attributes to write even when they have the IR's default.
  support::Strings always;
  /// Maps the IR's string attribute values to the target's.
  ir::Attributes words;
  /// True if absent operands must be written as empty tensors.
  bool fills_gaps = false;
};

/// Returns the element types that a row lists, either directly or through a name in `type_sets`.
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
