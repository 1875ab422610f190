#pragma once

#include "ir/build/layout.h"

// Linear algebra on batches of small matrices, as loops over their columns. The matrices are the
// last two axes. Callers should compute in float64.
namespace graphferry::ir {

/// Swaps the last two axes. A vector stays as it is.
Value transposed(Value x);
/// Returns identity matrices of the shape and the element type of `model`.
Value identity_like(Value model);
Value diagonal_entries(Value a);

/// Solves a x = b for square matrices, by Gauss-Jordan elimination with partial pivoting.
Value solve(Value a, Value b);

struct LuFactors {
  /// U, with L below its diagonal. L's own diagonal of ones is left out.
  Value factors;
  /// For each column, the index of the row that was swapped with its diagonal row.
  Value pivots;
};

/// Factors with partial pivoting, as LAPACK's getrf does.
LuFactors lu_factors(Value a);
/// Returns the booleans of the matrix P in a = P L U, which has `size` rows.
Value permutation_matrix(Value pivots, Value size);
/// Returns numbers, along a last axis, whose product is the determinant.
Value determinant_factors(Value a);
Value determinant(Value a);
/// Returns the lower triangular L with L L^T = a. Only the lower triangle of `a` is read.
Value cholesky(Value a);

struct QrFactors {
  Value q, r;
};

/// Factors by Householder reflections, with the signs of LAPACK's geqrf. Q is square.
QrFactors qr_factors(Value a);

/// The vectors are columns. Their signs are arbitrary, and need not be those that LAPACK gives.
struct SingularFactors {
  Value u, values, v;
};

/// Computes the reduced singular value decomposition, with the values in descending order.
SingularFactors singular_factors(Value a);

struct EigenFactors {
  Value values, vectors;
};

/// Decomposes symmetric matrices, of which only the lower triangle is read. The values are in
/// ascending order, and the vectors are columns with arbitrary signs.
EigenFactors symmetric_eigen_factors(Value a);

}  // namespace graphferry::ir
