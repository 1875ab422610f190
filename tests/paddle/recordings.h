#pragma once

#include <map>

#include "tests/support/support.h"

namespace graphferry::testing {

/// A model that Paddle saved, and what Paddle computed for it. record.py makes them.
struct Recording {
  /// Writes the graph and its weights, and gives the graph's path.
  fs::path stage(const Scratch& scratch) const;
  bool is_json() const { return arrays.at("graph").bytes().starts_with('{'); }

  std::map<std::string, Tensor> arrays;
};

/// By names such as "2.6/layers/conv".
const std::map<std::string, Recording>& recordings();

}  // namespace graphferry::testing
