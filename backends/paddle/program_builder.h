#pragma once

#include <functional>
#include <map>

#include "backends/paddle/table.h"

namespace graphferry::backends::paddle {

/// What goes into one slot: a variable, several, or none.
struct Operand {
  Operand() = default;
  Operand(Var variable) : variables(variable == nullptr ? Vars() : Vars{variable}) {}
  Operand(Vars several) : variables(std::move(several)) {}

  Vars variables;
};

using Operands = std::vector<Operand>;

/// The type in which Paddle holds these elements. It can't feed 16-bit integers, and lacks uint32.
ir::DType stored_as(ir::DType dtype);

/// Appends operators to a program. It takes them by the keys of the table, which turns their slots
/// and arguments into what the format wants.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Format format) : format_(format), table_(Table::of(format)) {}
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  bool is_json() const { return format_ == Format::Json; }
  const Table& table() const { return table_; }

  /// A variable of the current block.
  Var declare(const ir::Type& type, Variable::Role role = Variable::Role::Local);
  Var parameter(const ir::Tensor& data, const std::string& name = "");
  Var scalar(ir::DType dtype, double value);

  /// Outputs that the format has and `outputs` lacks go to variables that nothing reads. The
  /// arguments `in_dtype` and `dtype` default to the types of the first input and output.
  void add(const std::string& key, const Operands& inputs, const Operands& outputs,
           ir::Attributes arguments = {}, std::vector<Block> blocks = {});
  /// The same, for one result in a new variable.
  Var call(const std::string& key, const Operands& inputs, const ir::Type& result,
           const ir::Attributes& arguments = {});

  Var cast(Var x, ir::DType dtype);
  /// As in Paddle, 0 keeps an extent and -1 is what remains.
  Var reshape(Var x, const support::Ints& target, const ir::Shape& shape);
  /// A tensor of this type, all `value`. It has the extents in `shape`, or else those of the type.
  Var fill(const ir::Type& type, Var value, Var shape = nullptr);
  /// Adds a slice of zeros at the end of each of these axes, so that the tensor is not empty.
  Var lengthen(Var x, const support::Ints& axes);
  /// Takes that slice off again.
  Var shorten(Var x, const support::Ints& axes);
  /// Keeps the elements from `begin` up to `end` on each of these axes. They count from the front.
  Var slice(Var x, const support::Ints& axes, int64_t begin, int64_t end);
  /// Copies a tensor or an array, to a new variable unless `to` is given.
  Var copy(Var from, Var to = nullptr);

  /// The block into which `work` builds.
  Block build_block(const std::function<void(Block&)>& work);
  /// Whether the current block declares the variable.
  bool is_local(Var variable) const { return variable->depth == depth_; }

 protected:
  Program program_;

 private:
  Var as_tensor(const ir::Attribute& argument);

  Format format_;
  const Table& table_;
  Block* block_ = &program_.main;
  int depth_ = 0;
  std::map<std::pair<ir::DType, double>, Var> scalars_;
};

}  // namespace graphferry::backends::paddle
