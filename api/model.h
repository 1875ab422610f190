#pragma once

#include "driver/load.h"
#include "graphferry/model.h"

namespace graphferry {

// GCC warns that State, which has the visibility of Model, has fields of hidden types. That is
// harmless, because only this library uses the fields.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
struct Model::State {
  driver::Loaded loaded;
  /// The location that error messages start with.
  std::string location;
};
#pragma GCC diagnostic pop

namespace api {

ir::DType dtype_named(const std::string& name);
ir::Tensor to_tensor(const Array& array);

}  // namespace api
}  // namespace graphferry
