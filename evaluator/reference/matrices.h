#pragma once

#include "evaluator/walk.h"

namespace graphferry::evaluator {

/// A MatMul as a list of products of [m, k] by [k, n].
struct Matrices {
  Matrices(Ints a, Ints b, const Ints& result);

  int64_t m;
  int64_t k;
  int64_t n;
  /// For each matrix of the result, the numbers of its two factors.
  std::vector<Walk::Offsets> pairs;
};

}  // namespace graphferry::evaluator
