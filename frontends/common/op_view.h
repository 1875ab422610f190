#pragma once

#include <functional>
#include <set>
#include <string>

#include "frontends/common/translator.h"

namespace graphferry::frontends::common {

/// The value of an argument, as given to a lowering. `integer` and `ints` refuse magnitudes above
/// 2^31, so that the sum or product of two can't overflow. `tensor` has no such limit.
class Setting : public ir::Attribute {
 public:
  explicit Setting(ir::Attribute value) : Attribute(std::move(value)) {}

  int64_t integer() const;
  support::Ints ints() const;
};

/// Gives a lowering access to a source operator, under the names in its mapping row. The view
/// records what is read, because an attribute that nothing reads could change the result.
class OpView {
 public:
  OpView(const SourceOp& op, Translator& translator) : op_(op), translator_(translator) {}

  const SourceOp& source() const { return op_; }
  const mappings::ImportRow& row() const { return *op_.row; }
  Translator& translator() const { return translator_; }
  ir::Builder& builder() const { return translator_.builder(); }

  ir::Value input(std::string_view slot);
  /// Returns an absent value if the slot is missing.
  ir::Value optional_input(std::string_view slot);
  ir::Values inputs(std::string_view slot);
  int64_t output_count(std::string_view slot) const;

  /// Whether the argument has a value, either from the file or from the row's default.
  bool has(std::string_view name);
  /// Returns an argument that must be a constant. Refuses one that depends on the model's inputs.
  Setting operator[](std::string_view name);
  /// These return an argument that may be computed at run time, as a vector or as a scalar.
  ir::Value vector(std::string_view name, ir::DType dtype = ir::DType::Int64);
  ir::Value scalar(std::string_view name, ir::DType dtype = ir::DType::Int64);
  /// Marks the argument as read, if the row has it, because it can't affect this use of the
  /// operator.
  void skip(std::string_view name) { has(name); }
  /// Returns the argument's tensors unchanged, if the file gives it as tensors.
  ir::Values tensors(std::string_view name);

  /// Returns the IR operator that the row's switch `name` names.
  ir::Op op_named_by(std::string_view name) const;
  /// Returns those attributes of the IR operator `op` for which the row has arguments.
  ir::Attributes attributes_for(ir::Op op);
  /// Builds the operator from its row alone, for a row that names no lowering.
  ir::Values emit_row();
  /// Like `emit_row` above, but takes the values of each input slot from `read_slot`.
  ir::Values emit_row(const std::function<ir::Values(const std::string& slot)>& read_slot);
  /// Refuses any input that the lowering didn't read, and any unread attribute that doesn't have
  /// its default value.
  void refuse_unread() const;
  /// Calls `refuse_unread`, then writes `results` to the row's outputs in order. Each variable
  /// takes one result, and so does each slot without variables.
  void finish(const ir::Values& results);

 private:
  /// Returns the attribute or input slot that holds the argument, or "" if the default applies.
  std::string_view source_of(std::string_view name);
  const mappings::Argument& argument(std::string_view name) const;

  const SourceOp& op_;
  Translator& translator_;
  std::set<std::string, std::less<>> read_;
};

}  // namespace graphferry::frontends::common
