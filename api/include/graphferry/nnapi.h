#pragma once

#include "graphferry/model.h"

#pragma GCC visibility push(default)

/// Builds an NNAPI graph in code. Each method corresponds to the ANeuralNetworksModel_... function
/// of the same name, and takes the codes of Android's NeuralNetworks.h. Where Android returns an
/// error code, the method throws `Error`.
namespace graphferry::nnapi {

struct OperandType {
  /// Such as ANEURALNETWORKS_TENSOR_FLOAT32.
  int32_t code = 0;
  /// A dimension of 0 is unknown, and stays dynamic.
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

  /// Adds an operand and returns its index. In the converted model it is called `name`, or by
  /// default "operand" followed by the index.
  uint32_t add_operand(const OperandType& type, const std::string& name = {});
  /// Copies the bytes. A length of 0 omits an optional operand.
  void set_operand_value(uint32_t index, const void* buffer, size_t length);
  void set_operand_symm_per_channel_quant_params(uint32_t index, uint32_t channel_dim,
                                                 const std::vector<float>& scales);
  /// Sets a subgraph of IF or WHILE. `value` must be finished, and need not outlive this model.
  void set_operand_value_from_model(uint32_t index, const Model& value);
  /// Adds an operation, such as ANEURALNETWORKS_CONV_2D. Operations may be added in any order.
  void add_operation(int32_t code, const std::vector<uint32_t>& inputs,
                     const std::vector<uint32_t>& outputs);
  void identify_inputs_and_outputs(const std::vector<uint32_t>& inputs,
                                   const std::vector<uint32_t>& outputs);
  void finish();

  /// Returns the finished model, ready to run or convert. This replaces NNAPI's compilation.
  graphferry::Model build() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace graphferry::nnapi

#pragma GCC visibility pop
