#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "ir/tensor.h"

// An NNAPI graph, built through calls that mirror Android's C API.
namespace graphferry::frontends::nnapi {

/// One of Android's operand codes.
struct OperandKind {
  static const OperandKind& numbered(int64_t code);
  static const OperandKind& named(std::string_view name);

  bool is_tensor() const { return name.starts_with("TENSOR_"); }
  bool is_quantized() const { return name.starts_with("TENSOR_QUANT"); }
  bool is_per_channel() const { return name.ends_with("PER_CHANNEL"); }

  std::string_view name;
  ir::DType dtype;
};

struct OperandType {
  bool is(std::string_view name) const { return kind->name == name; }
  /// Returns whether the same stored value means the same real number in both types.
  bool encodes_like(const OperandType& other) const;

  const OperandKind* kind = nullptr;
  /// A dimension of 0 is unknown. For a tensor, an empty list means that the rank is unknown.
  support::Ints dimensions = {};
  double scale = 0;
  int64_t zero_point = 0;
  int64_t channel_axis = 0;
  support::Floats channel_scales = {};
};

class Model;

struct Operand {
  std::string name;
  OperandType type;
  /// The value, if the operand is a constant.
  ir::Tensor value = {};
  std::shared_ptr<const Model> subgraph = {};
  bool is_omitted = false;
};

struct Operation {
  std::string type;
  support::Ints inputs;
  support::Ints outputs;
  /// The operation's index in the order in which operations were added.
  int64_t number = 0;
};

class Model {
 public:
  /// The limit on operations, counting those of a subgraph once per use.
  static constexpr int64_t kMaxOperations = 1'000'000;

  /// Adds an operand and returns its index. An unnamed operand is named after its index.
  int64_t add_operand(OperandType type, std::string name = "");
  /// Sets a constant's value. Empty `bytes` marks an optional operand as omitted.
  void set_operand_value(int64_t index, std::string_view bytes);
  void set_channel_scales(int64_t index, int64_t axis, const support::Floats& scales);
  void set_subgraph(int64_t index, std::shared_ptr<const Model> subgraph);
  void add_operation(std::string type, support::Ints inputs, support::Ints outputs);
  void identify_inputs_and_outputs(support::Ints inputs, support::Ints outputs);
  /// Checks that each operand has one source, and sorts the operations topologically.
  void finish();

  bool is_finished() const { return is_finished_; }
  const Operand& operand(int64_t index) const;
  const std::vector<Operand>& operands() const { return operands_; }
  const std::vector<Operation>& operations() const { return operations_; }
  const support::Ints& inputs() const { return inputs_; }
  const support::Ints& outputs() const { return outputs_; }

 private:
  Operand& changeable(int64_t index);
  /// Fails if the model is finished, or if one of these operands doesn't exist.
  void require_unfinished(const support::Ints& indices) const;
  void sort_operations();

  std::vector<Operand> operands_;
  std::set<std::string> names_;
  std::vector<Operation> operations_;
  support::Ints inputs_;
  support::Ints outputs_;
  int64_t inlined_operations_ = 0;
  int nesting_ = 0;
  bool is_finished_ = false;
};

}  // namespace graphferry::frontends::nnapi
