#pragma once

#include "frontends/paddle/translator.h"

// Support for complex tensors. The value of such a variable is real, with a last axis for the two
// parts, and its notes hold each part by itself. Operators read those, so the packed value is dead
// code unless it leaves the model.
namespace graphferry::frontends::paddle {

/// Returns the parts of a complex tensor, or a real tensor without an imaginary part.
ir::Complex parts_of(Context& op, ir::Value x);
/// Returns the value that stands for a complex tensor.
ir::Value complex_tensor(Translator& translator, const ir::Complex& parts);

/// Whether the operator reads a complex tensor, or its `dtype` asks for one.
bool involves_complex(const common::SourceOp& op, Translator& translator);
/// Builds such an operator in the way that its row names under `complex`, or refuses it.
ir::Values lower_for_complex(Context& op);

}  // namespace graphferry::frontends::paddle
