#pragma once

#include "ir/graph.h"
#include "passes/prelude.h"

// The families of `substitute`. Each returns no values for an operator that it has nothing for.
namespace graphferry::passes {

Values substitute_arithmetic(Op op, const Values& inputs, const Attributes& attributes);
Values substitute_indexing(Op op, const Values& inputs, const Attributes& attributes);
Values substitute_layer(Op op, const Values& inputs, const Attributes& attributes);

}  // namespace graphferry::passes
