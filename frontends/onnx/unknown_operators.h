#pragma once

#include "frontends/onnx/program.h"

namespace graphferry::frontends::onnx {

/// Marks the operators that we don't know as passed through. Where the file doesn't declare such an
/// operator's results, nothing can be inferred, so the operators that read them are marked too.
void pass_unknown_operators(Program& program);

}  // namespace graphferry::frontends::onnx
