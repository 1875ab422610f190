#pragma once

#include "graphferry/graphferry.h"
#include "ir/tensor.h"

namespace graphferry::api {

/// Compares a tensor with its reference, within the tolerances of `options`. NaN matches only NaN.
Difference compare(const std::string& name, const ir::Tensor& reference, const ir::Tensor& actual,
                   const CheckOptions& options);

}  // namespace graphferry::api
