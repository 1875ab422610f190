#include "api/model.h"
#include "driver/guarded.h"
#include "driver/pipeline.h"
#include "evaluator/evaluator.h"
#include "frontends/nnapi/nnapi.h"
#include "graphferry/linalg.h"
#include "graphferry/nnapi.h"
#include "ir/build/linalg.h"
#include "ir/dead_code.h"
#include "ir/verify.h"
#include "support/error.h"

// Models that are built through the API instead of loaded from a file.
namespace graphferry {

namespace {

using api::dtype_named;

constexpr const char* kLocation = "the graph";

template <typename Work>
auto guarded(Work work) {
  return driver::guarded(kLocation, work);
}

ir::Type static_type(const std::string& name, const support::Ints& shape) {
  byte_size(dtype_named(name), shape);  // Checks the rank and the dimensions.
  return {dtype_named(name), ir::to_shape(shape)};
}

Model finished(driver::Loaded model) {
  driver::require_no_obstacles(model);
  passes::run(driver::import_passes(model, {}), model.graph);
  verify(model.graph);
  return Model(std::make_shared<const Model::State>(Model::State{std::move(model), kLocation}));
}

support::Ints to_ints(const std::vector<uint32_t>& numbers) {
  return {numbers.begin(), numbers.end()};
}

}  // namespace

Model linalg::build(const Convolution& convolution) {
  return guarded([&] {
    driver::Loaded model;
    model.format = "linalg." + convolution.name;
    {
      ir::Builder builder(model.graph, evaluator::folding());
      builder.set_origin(
          std::make_shared<const ir::Origin>(ir::Origin{convolution.name, kLocation}));
      const Array& kernel = convolution.kernel;
      const ir::Value input =
          builder.input("input", static_type(convolution.input_type, convolution.input_shape));
      const ir::Value output = linalg_convolution(
          convolution.name, input,
          kernel.bytes.empty() ? builder.input("kernel", static_type(kernel.type, kernel.shape))
                               : builder.weight("kernel", api::to_tensor(kernel)),
          {convolution.strides, convolution.dilations, convolution.input_zero_point,
           convolution.kernel_zero_point});
      builder.output("output", output);
      model.outputs = {{"output", output.type()}};
    }
    remove_dead_code(model.graph);
    return finished(std::move(model));
  });
}

namespace nnapi {

namespace frontend = frontends::nnapi;

struct Model::State : frontend::Model {};

Model::Model() : state_(std::make_shared<State>()) {}
Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

uint32_t Model::add_operand(const OperandType& type, const std::string& name) {
  return guarded([&] {
    return static_cast<uint32_t>(
        state_->add_operand({&frontend::OperandKind::numbered(type.code), to_ints(type.dimensions),
                             type.scale, type.zero_point},
                            name));
  });
}

void Model::set_operand_value(uint32_t index, const void* buffer, size_t length) {
  guarded([&] {
    support::require(buffer != nullptr || length == 0, "operand {}: the buffer is null", index);
    state_->set_operand_value(index, {static_cast<const char*>(buffer), length});
  });
}

void Model::set_operand_symm_per_channel_quant_params(uint32_t index, uint32_t channel_dim,
                                                      const std::vector<float>& scales) {
  guarded([&] { state_->set_channel_scales(index, channel_dim, {scales.begin(), scales.end()}); });
}

void Model::set_operand_value_from_model(uint32_t index, const Model& value) {
  guarded([&] { state_->set_subgraph(index, value.state_); });
}

void Model::add_operation(int32_t code, const std::vector<uint32_t>& inputs,
                          const std::vector<uint32_t>& outputs) {
  guarded([&] {
    state_->add_operation(frontend::operation_name(code), to_ints(inputs), to_ints(outputs));
  });
}

void Model::identify_inputs_and_outputs(const std::vector<uint32_t>& inputs,
                                        const std::vector<uint32_t>& outputs) {
  guarded([&] { state_->identify_inputs_and_outputs(to_ints(inputs), to_ints(outputs)); });
}

void Model::finish() {
  guarded([&] { state_->finish(); });
}

graphferry::Model Model::build() const {
  return guarded([&] {
    support::require(state_->is_finished(), "the model is not finished");
    ir::ReferenceData reference_data;
    frontends::common::Imported model =
        frontend::read(*state_, {evaluator::folding(), {}}, reference_data);
    return finished({std::move(model), std::move(reference_data)});
  });
}

}  // namespace nnapi
}  // namespace graphferry
