#pragma once

#include "ir/analysis/use_def.h"
#include "ir/graph.h"
#include "passes/prelude.h"

// Exact forms of the integer operators that runtimes compute in floating point. They wrap on
// overflow, as the evaluator does.
namespace graphferry::passes {

Value power_by_squaring(Value base, Value exponent);
/// These two implement ReduceProd and ReduceMean, and take those operators' attributes.
Value product_by_halving(Value x, const Attributes& attributes);
Value mean_by_summing(Value x, const Attributes& attributes);
/// Computes a matmul as Mul and ReduceSum. It needs memory for every product of two elements.
Value matmul_by_summing(Value a, Value b);

/// Returns a bound on the magnitude of an integer tensor's elements, from up to `depth` producers.
double largest_magnitude(Value x, const UseDef& uses, int depth = 4);

}  // namespace graphferry::passes
