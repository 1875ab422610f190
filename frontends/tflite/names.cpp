#include "frontends/tflite/names.h"

#include <fmt/core.h>

namespace graphferry::frontends::tflite {

std::string Names::claim(const std::string& wanted, const std::string& fallback) {
  // The translator's own variables start with a zero byte.
  const std::string& stem = wanted.empty() || wanted[0] == '\0' ? fallback : wanted;
  std::string name = stem;
  while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++repeats_[stem]);
  return name;
}

support::Strings Names::of_tensors(const Subgraph& subgraph, const Signature* signature,
                                   const std::string& prefix) {
  support::Strings names(subgraph.tensors.size());
  const auto name = [&](int64_t index, const std::string& wanted) {
    if (names[index].empty())
      names[index] =
          claim(wanted.empty() ? "" : prefix + wanted, fmt::format("{}tensor_{}", prefix, index));
  };
  for (int64_t index : subgraph.inputs) {
    const bool is_named = signature != nullptr && signature->inputs.contains(index);
    name(index, is_named ? signature->inputs.find(index)->second : subgraph.tensors[index].name);
  }
  for (int64_t index : support::concatenated(subgraph.outputs, support::iota(0, std::ssize(names))))
    name(index, subgraph.tensors[index].name);
  return names;
}

support::Strings Names::of_outputs(const Subgraph& subgraph, const Signature* signature,
                                   const support::Strings& tensors) {
  Signature::Names unused = signature == nullptr ? Signature::Names() : signature->outputs;
  Names distinct;
  return support::map(subgraph.outputs, [&](int64_t index) {
    const auto entry = unused.find(index);
    const std::string given = entry == unused.end() ? "" : unused.extract(entry).mapped();
    return *taken_.insert(distinct.claim(given, tensors[index])).first;
  });
}

}  // namespace graphferry::frontends::tflite
