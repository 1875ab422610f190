#pragma once

#include "frontends/paddle/translator.h"

// A singular vector or an eigenvector is defined only up to its sign, and ours need not have the
// sign that LAPACK picks for Paddle. So such vectors are followed through the model, which is
// converted only if the signs cancel, as they do in a pseudo-inverse.
namespace graphferry::frontends::paddle {

/// Marks the slices of `vectors` along `axis`, which is -1 or -2, as having arbitrary signs. All
/// the results of one decomposition have the same signs, and name the same `decomposition`.
ir::Value with_arbitrary_signs(Translator& translator, ir::Value vectors, int64_t axis,
                               ir::Value decomposition);

/// Returns an operator's results, with the marks of its inputs passed on. Refuses an operator whose
/// results depend on the signs in any other way.
ir::Values with_signs_followed(Context& op, const ir::Values& results);

/// Refuses a tensor that has arbitrary signs. `x` may be absent.
void require_definite_signs(Translator& translator, ir::Value x);

}  // namespace graphferry::frontends::paddle
