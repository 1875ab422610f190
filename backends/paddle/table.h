#pragma once

#include <map>
#include <optional>

#include "backends/paddle/program.h"
#include "mappings/document.h"

// mappings/paddle/export.yaml. It is never derived from the import table: a mistake shared by both
// would cancel out in the check.
namespace graphferry::backends::paddle {

struct SettingSpec {
  std::string name;
  Kind kind;
  /// The argument that gives the value, unless the row fixes it.
  std::string argument;
  std::optional<ir::Attribute> fixed;
};

/// One Paddle operator, as one format has it.
struct Row {
  /// By which the backend's code knows it, in either format.
  std::string key;
  std::string type;

  /// The slots, in the order in which the backend passes and takes them.
  support::Strings inputs;
  support::Strings outputs;
  support::Strings lists;
  /// The format's operands. Each is the first of some slots and arguments that is present.
  std::vector<support::Strings> operands;
  support::Strings results;
  std::vector<SettingSpec> settings;
  /// Paddle's words for the IR's.
  ir::Attributes words;

  /// The element types that kernels take for the IR's operand `typed`. None means all.
  std::vector<ir::DType> types;
  size_t typed = 0;
  int64_t max_rank = 0;
  /// The function that writes a node. Without one, operands and attributes go as they are.
  std::string emission;

  bool takes(ir::DType dtype) const { return types.empty() || support::contains(types, dtype); }
};

class Table {
 public:
  static const Table& of(Format format);
  Table(const mappings::Document& file, Format format);

  const Row& at(const std::string& key) const { return rows_.at(key); }
  /// Null if no row stands for the operator.
  const Row* find(ir::Op op) const;
  const std::map<std::string, Row>& rows() const { return rows_; }

 private:
  std::map<std::string, Row> rows_;
  std::map<ir::Op, std::string> keys_;
};

}  // namespace graphferry::backends::paddle
