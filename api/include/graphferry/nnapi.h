#pragma once

#include "graphferry/model.h"

#pragma GCC visibility push(default)

/// Takes an NNAPI graph from the program that builds it. Each method stands for the function
/// ANeuralNetworksModel_... of the same name, and takes the codes of Android's NeuralNetworks.h.
/// Where Android returns an error code, it throws `Error`.
namespace graphferry::nnapi {

struct OperandType {
  /// Such as ANEURALNETWORKS_TENSOR_FLOAT32.
  int32_t code = 0;
  /// An extent of 0 is unknown, and stays open.
  std::vector<uint32_t> dimensions = {};
  float scale = 0;
  int32_t zero_point = 0;
};

class Model {
 public:
  Model();
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();

  /// Gives the operand's index. The converted model calls it `name`, or else "operand" and that.
  uint32_t add_operand(const OperandType& type, const std::string& name = {});
  /// Copies the bytes. A length of 0 omits an optional operand.
  void set_operand_value(uint32_t index, const void* buffer, size_t length);
  void set_operand_symm_per_channel_quant_params(uint32_t index, uint32_t channel_dim,
                                                 const std::vector<float>& scales);
  /// For IF and WHILE. `value` must be finished, and needn't outlive this model.
  void set_operand_value_from_model(uint32_t index, const Model& value);
  /// `code` is such as ANEURALNETWORKS_CONV_2D. Operations may come in any order.
  void add_operation(int32_t code, const std::vector<uint32_t>& inputs,
                     const std::vector<uint32_t>& outputs);
  void identify_inputs_and_outputs(const std::vector<uint32_t>& inputs,
                                   const std::vector<uint32_t>& outputs);
  void finish();

  /// In place of a compilation: the finished model, to run or to convert.
  graphferry::Model build() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace graphferry::nnapi

#pragma GCC visibility pop
