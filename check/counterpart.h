#pragma once

#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// For each of `wanted`, its place in `given`: by name if they have the same ones, else in order.
support::Ints pair_up(const support::Strings& wanted, const support::Strings& given);
support::Strings output_names(const ir::Graph& graph);

/// The converted model, behind the inputs and outputs of the source. Both must outlive it.
class ConvertedModel {
 public:
  /// Fails unless the two have as many inputs, and as many outputs.
  ConvertedModel(const ir::Graph& source, const ir::Graph& converted);

  const ir::Graph& graph() const { return converted_; }
  /// In the source's order.
  ir::Values inputs() const;
  ir::Tensors run(std::string_view activity, const ir::Tensors& inputs,
                  const evaluator::Options& options) const;

 private:
  const ir::Graph& converted_;
  support::Ints input_places_;
  support::Ints output_places_;
};

}  // namespace graphferry::checker
