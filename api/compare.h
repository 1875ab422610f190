#pragma once

#include "graphferry/graphferry.h"
#include "ir/tensor.h"

namespace graphferry::api {

/// Compares a tensor with its reference, within the tolerances of `options`. NaN matches only NaN.
/// Integers must be equal unless they count steps, but may be of a wider type than the reference's.
/// Up to `spared_share` of the elements may lie outside the tolerance, if they are finite.
Difference compare(const std::string& name, const ir::Tensor& reference, const ir::Tensor& actual,
                   const CheckOptions& options, bool in_steps = false, double spared_share = 0);

/// Whether `wide` is an integer type that has every value of the integer type `narrow`.
inline bool widens(ir::DType wide, ir::DType narrow) {
  return is_integer(wide) && is_integer(narrow) && holds(wide, narrow);
}

}  // namespace graphferry::api
