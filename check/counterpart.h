#pragma once

#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// Returns the index in `given` of each name in `wanted`. Matches by name if both lists have the
/// same names, and otherwise by order.
support::Ints pair_up(const support::Strings& wanted, const support::Strings& given);
support::Strings output_names(const ir::Graph& graph);

/// Wraps the converted model so that it has the source's order of inputs and outputs. Both graphs
/// must outlive this object.
class ConvertedModel {
 public:
  /// Fails unless the graphs have the same number of inputs and of outputs.
  ConvertedModel(const ir::Graph& source, const ir::Graph& converted);

  const ir::Graph& graph() const { return converted_; }
  /// Returns the converted model's inputs, in the source's order.
  ir::Values inputs() const;
  /// Puts the source's inputs in the converted model's order and element types.
  ir::Tensors feeds_for(const ir::Tensors& inputs) const;
  /// Puts the converted model's outputs in the source's order.
  ir::Tensors in_source_order(const ir::Tensors& outputs) const;
  ir::Tensors run(std::string_view activity, const ir::Tensors& inputs,
                  const evaluator::Options& options) const;

 private:
  const ir::Graph& converted_;
  support::Ints input_indices_;
  support::Ints output_indices_;
};

}  // namespace graphferry::checker
