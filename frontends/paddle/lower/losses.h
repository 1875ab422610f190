#pragma once

#include "ir/build/layout.h"

namespace graphferry::frontends::paddle {

/// Computes the binary cross entropy of sigmoid(logits) in a form that doesn't overflow.
ir::Value logistic_loss(ir::Value logits, ir::Term labels);

}  // namespace graphferry::frontends::paddle
