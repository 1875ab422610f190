#pragma once

#include <functional>
#include <map>

#include "backends/paddle/table.h"

namespace graphferry::backends::paddle {

/// The variables for one slot of an operator: one, several, or none.
struct Operand {
  Operand() = default;
  Operand(Var variable) : variables(variable == nullptr ? Vars() : Vars{variable}) {}
  Operand(Vars several) : variables(std::move(several)) {}

  Vars variables;
};

using Operands = std::vector<Operand>;

/// Appends operators to a program. Callers name an operator by its key in the export table, which
/// maps its slots and arguments to those of the format.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Format format) : format_(format), table_(Table::of(format)) {}
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  bool is_json() const { return format_ == Format::Json; }
  bool is_lite() const { return format_ == Format::Lite; }
  const Table& table() const { return table_; }
  ir::DType stored_as(ir::DType dtype) const { return table_.stored_as(dtype); }

  /// Declares a variable in the current block.
  Var declare(const ir::Type& type, Variable::Role role = Variable::Role::Local);
  Var parameter(const ir::Tensor& data, const std::string& name = "");
  Var scalar(ir::DType dtype, double value);

  /// Appends an operator. Outputs that the format requires and `outputs` omits go to unused
  /// variables. The arguments `in_dtype` and `dtype` default to the types of the first input and
  /// output.
  void add(const std::string& key, const Operands& inputs, const Operands& outputs,
           ir::Attributes arguments = {}, std::vector<Block> blocks = {});
  /// Like `add`, but declares and returns a variable for the single result.
  Var call(const std::string& key, const Operands& inputs, const ir::Type& result,
           const ir::Attributes& arguments = {});

  Var cast(Var x, ir::DType dtype);
  /// Reshapes `x`. As in Paddle, a 0 in `target` copies a dimension and -1 is inferred.
  Var reshape(Var x, const support::Ints& target, const ir::Shape& shape);
  /// Creates a tensor filled with `value`. Its shape is `shape` if given, or else that of `type`.
  Var fill(const ir::Type& type, Var value, Var shape = nullptr);
  /// Appends a padding row of zeros to each of these axes, so that the tensor is not empty. Lite
  /// has no empty tensors, so there this and its inverse do nothing.
  Var append_padding(Var x, const support::Ints& axes);
  /// Removes the padding row from each of these axes.
  Var remove_padding(Var x, const support::Ints& axes);
  /// Keeps the elements from `begin` up to `end` on each of these axes, which must not be negative.
  Var slice(Var x, const support::Ints& axes, int64_t begin, int64_t end);
  /// Copies a tensor or an array, to a new variable unless `to` is given.
  Var copy(Var from, Var to = nullptr);
  /// Returns `x`, or a copy of it that the predictor doesn't fold into a constant.
  Var unfoldable(Var x);

  /// Returns the elements of an integer vector of static length, as the list that Paddle's own
  /// exporter gives for a shape: int64 scalars in JSON, and else int32 vectors of one element.
  Vars size_list(Var vector);

  /// Returns a new block with the operators that `work` appends.
  Block build_block(const std::function<void(Block&)>& work);
  /// Appends the operators of `work` to the main block, before the branch or loop being built.
  Var in_main_block(const std::function<Var()>& work);
  /// Whether the current block declares the variable.
  bool is_local(Var variable) const { return variable->depth == depth_; }

 protected:
  Program program_;

 private:
  Var as_tensor(const ir::Attribute& argument);
  Var size_at(Var vector, int64_t index);
  /// Returns what `make` returned for this key earlier in the block or in an enclosing one, or else
  /// calls it.
  Var shared(const std::string& key, const std::function<Var()>& make);

  Format format_;
  const Table& table_;
  Block* block_ = &program_.main;
  int depth_ = 0;
  std::map<std::pair<ir::DType, double>, Var> scalars_;
  /// Has one map for the current block, and one for each block around it.
  std::vector<std::map<std::string, Var>> shared_{1};
};

}  // namespace graphferry::backends::paddle
