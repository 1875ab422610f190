#pragma once

#include "ir/tensor.h"

// Tensors that are mostly or wholly zeros.
namespace graphferry::ir {

/// Returns a tensor of zeros that takes no memory until it is written.
Tensor lazy_zeros(DType dtype, const Ints& shape);

/// The dense form of a tensor that a file stores sparsely. `values` holds a run of `run_length`
/// elements for each of `positions`, which count such runs from the start of the result. Refuses a
/// position that repeats, and a result beyond 2 GiB.
Tensor densify(const Tensor& values, const Ints& positions, const Ints& shape, int64_t run_length);

}  // namespace graphferry::ir
