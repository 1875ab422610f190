#include "api/model.h"

#include "api/conversion.h"
#include "api/guarded.h"
#include "api/ports.h"
#include "evaluator/evaluator.h"
#include "ir/base/error.h"

namespace graphferry {

ir::DType api::dtype_named(const std::string& name) {
  const std::optional<ir::DType> dtype = ir::find_dtype(name);
  if (!dtype) ir::fail("there is no element type '{}'", name);
  return *dtype;
}

ir::Tensor api::to_tensor(const Array& array) {
  return ir::Tensor::copy_of(dtype_named(array.type), array.shape, array.bytes);
}

Model load(const Source& source) {
  return api::guarded(source.path, [&] {
    return Model(std::make_shared<const Model::State>(
        Model::State{api::load_valid(source), source.path.string()}));
  });
}

std::vector<Port> Model::inputs() const { return api::input_ports(state_->loaded); }
std::vector<Port> Model::outputs() const { return api::output_ports(state_->loaded); }
std::vector<std::string> Model::warnings() const { return state_->loaded.warnings; }

std::vector<Array> Model::run(const std::vector<Array>& inputs) const {
  return api::guarded(state_->place, [&] {
    return ir::map(evaluator::evaluate(state_->loaded.graph, ir::map(inputs, api::to_tensor)),
                   [](const ir::Tensor& output) {
                     return Array{std::string(name_of(output.dtype())), output.shape(),
                                  std::string(output.bytes())};
                   });
  });
}

ConvertResult Model::convert(const std::filesystem::path& output,
                             const ConvertOptions& options) const {
  return api::guarded(state_->place, [&] {
    api::StagedModel staged(output, options);
    ConvertResult result = api::write_and_check(state_->loaded, state_->place, staged, options);
    if (result.check.verdict != Verdict::Mismatch) staged.commit();
    return result;
  });
}

}  // namespace graphferry
