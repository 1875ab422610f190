#include "api/model.h"

#include "api/new_folders.h"
#include "driver/conversion.h"
#include "driver/guarded.h"
#include "driver/ports.h"
#include "evaluator/evaluator.h"
#include "support/error.h"

namespace graphferry {

ir::DType api::dtype_named(const std::string& name) {
  const std::optional<ir::DType> dtype = ir::find_dtype(name);
  if (!dtype) support::fail("there is no element type '{}'", name);
  return *dtype;
}

ir::Tensor api::to_tensor(const Array& array) {
  return ir::Tensor::copy_of(dtype_named(array.type), array.shape, array.bytes);
}

Model load(const Source& source) {
  return driver::guarded(source.path, [&] {
    return Model(std::make_shared<const Model::State>(
        Model::State{driver::load_valid(source), source.path.string()}));
  });
}

std::vector<Port> Model::inputs() const { return driver::input_ports(state_->loaded); }
std::vector<Port> Model::outputs() const { return driver::output_ports(state_->loaded); }
std::vector<std::string> Model::warnings() const { return state_->loaded.warnings; }

std::vector<Array> Model::run(const std::vector<Array>& inputs) const {
  return driver::guarded(state_->location, [&] {
    return support::map(
        evaluator::evaluate(state_->loaded.graph, support::map(inputs, api::to_tensor)),
        [](const ir::Tensor& output) {
          return Array{std::string(name_of(output.dtype())), output.shape(),
                       std::string(output.bytes())};
        });
  });
}

ConvertResult Model::convert(const std::filesystem::path& output,
                             const ConvertOptions& options) const {
  return driver::guarded(state_->location, [&] {
    api::NewFolders folders;
    folders.create_for(output, options);
    driver::StagedModel staged(output, options);
    ConvertResult result =
        driver::write_and_check(state_->loaded, state_->location, staged, options);
    if (result.is_accepted) staged.commit();
    return result;
  });
}

}  // namespace graphferry
