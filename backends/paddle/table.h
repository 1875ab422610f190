#pragma once

#include <map>
#include <optional>

#include "backends/paddle/program.h"
#include "mappings/document.h"

// The parsed form of mappings/paddle/export.yaml. That table is never derived from the import
// table, because a mistake shared by both would cancel out in the check.
namespace graphferry::backends::paddle {

struct SettingSpec {
  std::string name;
  Kind kind;
  /// The name of the argument that supplies the value, unless the row sets it in `fixed`.
  std::string argument;
  std::optional<ir::Attribute> fixed;
};

/// Describes one Paddle operator in one format.
struct Row {
  /// The name that the backend's code uses for the operator, in both formats.
  std::string key;
  std::string type;

  /// The slot names, in the order in which the backend passes inputs and receives outputs.
  support::Strings inputs;
  support::Strings outputs;
  support::Strings lists;
  /// The format's operands. Each lists slots and arguments, and the first one present is used.
  std::vector<support::Strings> operands;
  support::Strings results;
  std::vector<SettingSpec> settings;
  /// The arguments that a caller may leave out.
  ir::Attributes defaults;
  /// Maps the IR's string attribute values to Paddle's.
  ir::Attributes words;

  /// The element types that the kernels accept for IR operand number `typed`. Empty means all.
  std::vector<ir::DType> types;
  size_t typed = 0;
  int64_t max_rank = 0;
  /// Whether a gradient flows through it.
  bool has_gradient = true;
  /// The function that emits the node. If empty, operands and attributes are passed unchanged.
  std::string emission;

  bool takes(ir::DType dtype) const { return types.empty() || support::contains(types, dtype); }
};

class Table {
 public:
  static const Table& of(Format format);
  Table(const mappings::Document& file, Format format);

  /// The runtime's name, for messages.
  const char* runtime() const { return format_ == Format::Lite ? "Paddle Lite" : "Paddle"; }
  /// Returns the type that holds a computed tensor of `dtype`. Paddle can't feed 16-bit integers
  /// and lacks uint32. Lite has only a few casts for types below 32 bits.
  ir::DType stored_as(ir::DType dtype) const;

  const Row& at(const std::string& key) const { return rows_.at(key); }
  /// Returns the row for an IR operator, or null.
  const Row* find(ir::Op op) const;
  const std::map<std::string, Row>& rows() const { return rows_; }

 private:
  Format format_;
  std::map<std::string, Row> rows_;
  std::map<ir::Op, std::string> keys_;
};

}  // namespace graphferry::backends::paddle
