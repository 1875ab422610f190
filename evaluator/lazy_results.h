#pragma once

#include "evaluator/kernel.h"

namespace graphferry::evaluator {

/// Returns the operator's results as lazy tensors, if it only moves or maps elements, and otherwise
/// no tensors. `type` is that of the first result. The results don't depend on `instructions`.
Tensors lazy_results(Op op, const Attributes& attributes, const Tensors& inputs, const Type& type,
                     Instructions instructions);

/// Returns the same tensor, for reading in many small slices. `read_slice` would otherwise drop the
/// pages of a mapped file after each.
Tensor kept_resident(const Tensor& tensor);

}  // namespace graphferry::evaluator
