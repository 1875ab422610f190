#pragma once

#include <string>
#include <vector>

#include "ir/analysis/use_def.h"

namespace graphferry::backends::paddle {

/// Tells a model's weights, which training may change, from its other constants. A source doesn't
/// say which is which, so this goes by how each constant is used.
class Weights {
 public:
  Weights(const ir::Graph& graph, const ir::UseDef& uses);

  bool is_trainable(ir::Value constant) const { return values_[constant.id()].is_learned; }
  /// Returns the constant's name in the source. If that says nothing, as "onnx::MatMul_787", a
  /// weight is named after its layer.
  const std::string& name_of(ir::Value constant) const;

 private:
  struct Entry {
    /// Whether the value is a weight, or is computed from one.
    bool is_learned = false;
    std::string name;
  };

  bool is_weight(const ir::Node& node, size_t operand) const;

  std::vector<Entry> values_;
};

}  // namespace graphferry::backends::paddle
