#pragma once

#include "ir/graph.h"

namespace graphferry::checker {

/// A setting for random inputs that may lead into another branch.
struct Steering {
  enum class Kind {
    Exactly,  ///< Every element of the input is `value`.
    Above,    ///< Every element is a little above `value`.
    Below,
    Size,  ///< The dynamic dimension `symbol` has the size `value`.
  };

  bool operator==(const Steering&) const = default;

  Kind kind;
  double value;
  size_t input = 0;
  std::string symbol = {};
};

/// Returns settings on each side of the constants that the graph's conditions compare with.
std::vector<Steering> steerings_for(const ir::Graph& graph);

}  // namespace graphferry::checker
