#pragma once

#include <set>
#include <string>

#include "frontends/common/translator.h"

namespace graphferry::frontends::common {

/// An argument as a lowering gets it. The integers that it computes with are at most 2^31 in size,
/// so that neither a sum nor a product of two overflows. `tensor` gives numbers of any size.
class Setting : public ir::Attribute {
 public:
  explicit Setting(ir::Attribute value) : Attribute(std::move(value)) {}

  int64_t integer() const;
  support::Ints ints() const;
};

/// A source operator as a lowering sees it: through its row, under the row's names. It records what
/// is read, since an attribute that nothing reads may be one that changes the result.
class OpView {
 public:
  OpView(const SourceOp& op, Translator& translator) : op_(op), translator_(translator) {}

  const SourceOp& source() const { return op_; }
  Translator& translator() const { return translator_; }
  ir::Builder& builder() const { return translator_.builder(); }

  ir::Value input(std::string_view slot);
  /// Absent if the slot is.
  ir::Value optional_input(std::string_view slot);
  ir::Values inputs(std::string_view slot);
  int64_t output_count(std::string_view slot) const;

  /// Whether the file, or else the row's default, gives the argument.
  bool has(std::string_view name);
  /// An argument that must be known now. Refuses one that the model computes from its inputs.
  Setting operator[](std::string_view name);
  /// An argument that may be computed at run time, as a vector or as a scalar.
  ir::Value vector(std::string_view name, ir::DType dtype = ir::DType::Int64);
  ir::Value scalar(std::string_view name, ir::DType dtype = ir::DType::Int64);
  /// Declares that the argument, if the row has it, can't matter to this use of the operator.
  void skip(std::string_view name) { has(name); }
  /// Where the argument comes as tensors: those, as they are.
  ir::Values tensors(std::string_view name);

  /// The attributes of `op` that the row has arguments for.
  ir::Attributes attributes_for(ir::Op op);
  /// Builds a row that names no lowering.
  ir::Values emit_row();
  /// Refuses what the lowering left unread, unless it has its default value.
  void refuse_unread() const;
  /// Does that, then writes `results` to the row's outputs in order, one for each variable, or for
  /// each slot that has none.
  void finish(const ir::Values& results);

 private:
  /// The attribute or input slot that gives the argument. Empty if it is left to the default.
  std::string_view source_of(std::string_view name);
  const mappings::Argument& argument(std::string_view name) const;

  const SourceOp& op_;
  Translator& translator_;
  std::set<std::string, std::less<>> read_;
};

}  // namespace graphferry::frontends::common
