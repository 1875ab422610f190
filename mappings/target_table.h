#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "mappings/document.h"

// The tables that say what each runtime of ONNX files runs correctly. docs/adding-a-target.md
// describes their keys.
namespace graphferry::mappings {

struct Range {
  bool contains(int64_t number) const { return lowest <= number && number <= highest; }

  int64_t lowest = 0;
  int64_t highest = INT64_MAX;
};

/// What a runtime requires of a tensor.
struct TensorLimits {
  /// Returns how the type breaks these limits, as in "of rank 5", or "" if it doesn't.
  std::string violation(const ir::Type& type) const;

  /// An empty list means all element types.
  std::vector<ir::DType> types;
  Range ranks;
  bool is_static = false;
  /// Whether no dimension may be a static 0.
  bool is_nonempty = false;
  /// Whether a tensor of one element may have any rank.
  bool takes_one_element = false;
};

/// One form of an operator that the runtime has.
struct TargetRow {
  /// Returns how the node differs from this form, as in "with mode cubic", or "" if it doesn't.
  std::string violation(const ir::Node& node, const ir::Values& inputs) const;

  /// These apply to the operand at index `typed`.
  TensorLimits limits;
  size_t typed = 0;
  /// The operands that must be constants if they are given, and those that must not be given.
  support::Ints constant;
  support::Ints absent;
  /// The allowed values of some attributes. Each element of a list must be one of them.
  std::map<std::string, std::vector<ir::Attribute>> attributes;
};

class TargetTable {
 public:
  /// Returns the names that `--target` takes for ONNX output.
  static support::Strings names();
  /// Returns the table of one of `names`, or for "" the one that applies without a target.
  static const TargetTable& named(const std::string& name);

  explicit TargetTable(const Document& file);

  bool has(ir::Op op) const { return rows_.empty() || rows_.contains(op); }
  /// Returns why no row fits the node, as in "has no Resize with mode cubic", or "" if one does.
  std::string violation(const ir::Node& node, const ir::Values& operands) const;

  /// The runtime's name in messages.
  std::string runtime;
  Range opsets;
  int64_t default_opset;
  /// The default of `--nms`.
  std::string nms;
  /// These apply to the model's inputs, to its outputs, and to every tensor that a node computes.
  TensorLimits inputs, outputs, tensors;
  /// The names of the rewrites that the runtime needs, in the order in which they are tried.
  support::Strings rewrites;

 private:
  /// A table without rows has every operator.
  std::multimap<ir::Op, TargetRow> rows_;
};

}  // namespace graphferry::mappings
