#pragma once

#include <optional>

#include "ir/graph.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// Builds an operator from simpler ones, for a target that lacks it. Returns no values if there is
/// no decomposition for these operands and attributes; any nodes built so far are then dead.
Values decompose(Op op, const Values& inputs, const Attributes& attributes);

/// Builds an operator of ONNX's core from more basic ones, for a runtime that has only part of
/// ONNX. Returns no values if there is no substitute.
Values substitute(Op op, const Values& inputs, const Attributes& attributes);

/// Builds an operator from its definition, for a target that has it but not for these operands
/// (float64, for example). The result is exact but much slower than a kernel, so it is the last
/// resort. Returns no values if the operator can't be emulated.
Values emulate(Op op, const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::passes
