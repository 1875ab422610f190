#pragma once

#include "driver/load.h"
#include "graphferry/model.h"

namespace graphferry {

// It is as visible as its class, which GCC minds, though only this library knows its fields.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
struct Model::State {
  driver::Loaded loaded;
  /// What errors are told of.
  std::string location;
};
#pragma GCC diagnostic pop

namespace api {

ir::DType dtype_named(const std::string& name);
ir::Tensor to_tensor(const Array& array);

}  // namespace api
}  // namespace graphferry
