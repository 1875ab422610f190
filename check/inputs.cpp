#include "check/inputs.h"

#include "check/npz.h"
#include "check/progress.h"
#include "check/sampler.h"
#include "support/error.h"

namespace graphferry::checker {

using ir::Tensor;
using ir::Value;

ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  const support::Strings given =
      support::map(arrays, [](const NamedTensor& array) { return array.name; });
  const support::Strings wanted =
      support::map(graph.inputs(), [](Value input) { return input.name(); });
  support::require(std::ranges::is_permutation(given, wanted),
                   "{}: it has the arrays {}, but the model's inputs are {}", path.string(),
                   support::join(given), support::join(wanted));
  return support::map(graph.inputs(), [&](Value input) {
    const Tensor& array = std::ranges::find(arrays, input.name(), &NamedTensor::name)->tensor;
    Tensor tensor = array.cast(input.dtype());
    const bool is_kept =
        is_float(input.dtype()) || tensor.cast(array.dtype()).bytes() == array.bytes();
    support::require(is_kept && fits(tensor, input.type()),
                     "{}: the array '{}' is {}, but the model takes {}{}", path.string(),
                     input.name(), describe(array), to_string(input.type()),
                     is_kept ? "; --input-shape can change that" : "");
    return tensor;
  });
}

std::optional<ir::Tensors> recorded_inputs(const ir::Graph& graph,
                                           const ir::ReferenceData& reference_data) {
  if (!reference_data.recording) return std::nullopt;
  ir::Tensors inputs;
  for (Value input : graph.inputs()) {
    const auto found = reference_data.recording->inputs.find(input.name());
    if (found == reference_data.recording->inputs.end() || !fits(found->second, input.type()))
      return std::nullopt;
    inputs.push_back(found->second);
  }
  return inputs;
}

Sample run_source(const ir::Graph& graph, const ir::Tensors& inputs, evaluator::Options options) {
  Sample sample = {inputs, {}};
  options.observe_region = [&](const ir::Node&, const ir::Region& region, const ir::Tensors&,
                               bool) { sample.regions.insert(&region); };
  sample.outputs = evaluate("running the source", graph, inputs, options);
  return sample;
}

Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options) {
  return Sampler(graph, options).first();
}

}  // namespace graphferry::checker
