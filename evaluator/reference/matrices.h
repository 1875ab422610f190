#pragma once

#include "evaluator/walk.h"

namespace graphferry::evaluator {

/// Describes a batched MatMul as a list of 2-D matmuls of [m, k] by [k, n].
struct Matrices {
  Matrices(Ints a, Ints b, const Ints& result);

  int64_t m;
  int64_t k;
  int64_t n;
  /// For each matrix of the result, the indices of its left and right matrices.
  std::vector<Walk::Offsets> pairs;
};

}  // namespace graphferry::evaluator
