#pragma once

#include "api/load.h"
#include "graphferry/model.h"

namespace graphferry {

struct [[gnu::visibility("hidden")]] Model::State {
  api::Loaded loaded;
  /// What errors are told of.
  std::string place;
};

namespace api {

ir::DType dtype_named(const std::string& name);
ir::Tensor to_tensor(const Array& array);

}  // namespace api
}  // namespace graphferry
