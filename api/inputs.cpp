#include "api/inputs.h"

#include "api/check/sampler.h"
#include "api/npz.h"
#include "ir/base/error.h"

namespace graphferry::api {

using ir::Tensor;
using ir::Value;

ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  const ir::Strings given = ir::map(arrays, [](const NamedTensor& array) { return array.name; });
  const ir::Strings wanted = ir::map(graph.inputs(), [](Value input) { return input.name(); });
  ir::require(std::ranges::is_permutation(given, wanted),
              "{}: it has the arrays {}, but the model's inputs are {}", path.string(),
              ir::join(given), ir::join(wanted));
  return ir::map(graph.inputs(), [&](Value input) {
    const Tensor& array = std::ranges::find(arrays, input.name(), &NamedTensor::name)->tensor;
    Tensor tensor = array.cast(input.dtype());
    const bool is_kept =
        is_float(input.dtype()) || tensor.cast(array.dtype()).bytes() == array.bytes();
    ir::require(is_kept && fits(tensor, input.type()),
                "{}: the array '{}' is {}, but the model takes {}{}", path.string(), input.name(),
                describe(array), to_string(input.type()),
                is_kept ? "; --input-shape can change that" : "");
    return tensor;
  });
}

std::optional<ir::Tensors> recorded_inputs(const ir::Graph& graph,
                                           const mappings::Evidence& evidence) {
  if (!evidence.recording) return std::nullopt;
  ir::Tensors inputs;
  for (Value input : graph.inputs()) {
    const auto found = evidence.recording->inputs.find(input.name());
    if (found == evidence.recording->inputs.end() || !fits(found->second, input.type()))
      return std::nullopt;
    inputs.push_back(found->second);
  }
  return inputs;
}

Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options) {
  return Sampler(graph, options).first();
}

}  // namespace graphferry::api
