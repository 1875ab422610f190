#pragma once

#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"

namespace graphferry::frontends::onnx {

/// The operators that stay as they are from ONNX to ONNX, because their definitions would make the
/// model slower or larger. The switches of their rows say which those are.
class KeptOperators {
 public:
  KeptOperators(const Program& program, common::Translator& translator)
      : program_(program), translator_(translator) {}

  /// `results` are those of the operator's definition.
  bool includes(OpView& view, const Values& results) const;
  /// Builds the operator as a Custom node. Its definition only supplies the types of its results.
  Values build(const common::SourceOp& op, const Values& defined);

 private:
  const Program& program_;
  common::Translator& translator_;
  std::map<std::string, Value> packed_values_;
};

}  // namespace graphferry::frontends::onnx
