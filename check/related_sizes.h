#pragma once

#include <functional>
#include <map>
#include <optional>

#include "ir/tensor.h"

// A file rarely says how its inputs' dimensions are related, for example that a mask is as long as
// the past and the new tokens together. The operator at which a run fails shows what is needed.
namespace graphferry::checker {

/// The size of each dynamic dimension of the inputs, by its name. An entry of 0 stands for an
/// integer input that is still random, such as an offset, which may have to fit the sizes too.
using SymbolSizes = std::map<std::string, int64_t>;

/// How far a run got.
struct Progress {
  bool is_complete = false;
  /// The number of tensors that it computed.
  int64_t tensors = 0;
  /// The operands of the operator that failed.
  ir::Tensors failing_operands = {};
};

/// Changes one size at a time, so that the operator that fails gets operands that fit. Returns the
/// sizes with which `attempt` completed, which is then its last call. Each call after the first is
/// taken from `attempts_left`.
std::optional<SymbolSizes> solve_sizes(SymbolSizes sizes, int& attempts_left,
                                       const std::function<Progress(const SymbolSizes&)>& attempt);

}  // namespace graphferry::checker
