#pragma once

#include <set>

#include "frontends/tflite/file/model.h"

namespace graphferry::frontends::tflite {

/// Hands out the names of a program's variables, since those in a file may repeat or be missing.
class Names {
 public:
  /// Returns `wanted`, or `fallback` if that is no name, with a number after it if it is taken.
  std::string claim(const std::string& wanted, const std::string& fallback = "");

  /// Names each tensor of a subgraph. Its inputs and outputs choose first, and an input prefers
  /// its name in the signature, which may be null.
  support::Strings of_tensors(const Subgraph& subgraph, const Signature* signature,
                              const std::string& prefix);

  /// Returns a distinct name for each output of a subgraph whose tensors are named `tensors`.
  support::Strings of_outputs(const Subgraph& subgraph, const Signature* signature,
                              const support::Strings& tensors);

 private:
  std::set<std::string> taken_;
  std::map<std::string, int64_t> repeats_;
};

}  // namespace graphferry::frontends::tflite
