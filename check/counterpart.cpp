#include "check/counterpart.h"

#include <set>

#include "check/compare.h"
#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

support::Strings input_names(const ir::Graph& graph) {
  return support::map(graph.inputs(), [](ir::Value input) { return input.name(); });
}

}  // namespace

support::Ints pair_up(const support::Strings& wanted, const support::Strings& given) {
  std::map<std::string, int64_t> indices;
  for (const std::string& name : given) indices.emplace(name, indices.size());
  const bool is_by_name =
      indices.size() == given.size() &&
      std::multiset(wanted.begin(), wanted.end()) == std::multiset(given.begin(), given.end());
  return is_by_name
             ? support::map(wanted, [&](const std::string& name) { return indices.at(name); })
             : support::iota(0, std::ssize(wanted));
}

support::Strings output_names(const ir::Graph& graph) {
  return support::map(graph.outputs, [](const ir::Output& output) { return output.name; });
}

ConvertedModel::ConvertedModel(const ir::Graph& source, const ir::Graph& converted)
    : converted_(converted),
      input_indices_(pair_up(input_names(source), input_names(converted))),
      output_indices_(pair_up(output_names(source), output_names(converted))) {
  support::require(source.inputs().size() == converted.inputs().size() &&
                       source.outputs.size() == converted.outputs.size(),
                   "the source has {} inputs and {} outputs, and the other model {} and {}",
                   source.inputs().size(), source.outputs.size(), converted.inputs().size(),
                   converted.outputs.size());
}

ir::Values ConvertedModel::inputs() const {
  return support::map(input_indices_, [&](int64_t index) { return converted_.inputs()[index]; });
}

ir::Tensors ConvertedModel::feeds_for(const ir::Tensors& inputs) const {
  ir::Tensors feeds(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ir::DType taken = converted_.inputs()[input_indices_[i]].dtype();
    feeds[input_indices_[i]] = widens(taken, inputs[i].dtype()) ? inputs[i].cast(taken) : inputs[i];
  }
  return feeds;
}

ir::Tensors ConvertedModel::in_source_order(const ir::Tensors& outputs) const {
  return support::map(output_indices_, [&](int64_t index) { return outputs[index]; });
}

ir::Tensors ConvertedModel::run(std::string_view activity, const ir::Tensors& inputs,
                                const evaluator::Options& options) const {
  return in_source_order(evaluate(activity, converted_, feeds_for(inputs), options));
}

}  // namespace graphferry::checker
