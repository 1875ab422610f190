// Decompositions of matrices, and the solutions of linear systems. All compute in float64.

#include <cfloat>

#include "frontends/paddle/lower/arbitrary_signs.h"
#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns an input that must be a batch of matrices, as float64.
Value matrices(Context& op, std::string_view slot) {
  const Value x = float64_input(op, slot);
  require(x.rank() >= 2, "{} is {}, but needs at least 2 axes", slot, to_string(x.shape()));
  return x;
}

/// Casts a result to the type of the operator's first input.
Value narrowed(Context& op, Value y) { return cast(y, op.input(op.row().inputs[0]).dtype()); }

Value lower_triangle(Value a) {
  return where(positions_along(a, -2) >= positions_along(a, -1), a, 0);
}
Value upper_triangle(Value a) {
  return where(positions_along(a, -2) <= positions_along(a, -1), a, 0);
}

Value with_unit_diagonal(Value a) {
  return where(equal(positions_along(a, -2), positions_along(a, -1)), 1, a);
}

/// Solves a x = b, where the batch dimensions broadcast.
Value solve_batches(Value a, Value b) {
  const auto expanded = [](Value x, Value other) {
    return expand(x, {shape_of(other, 0, other.rank() - 2), 1, 1});
  };
  return solve(expanded(a, b), expanded(b, a));
}

Values lower_inverse(Context& op) {
  const Value a = matrices(op, "Input");
  return {narrowed(op, solve(a, identity_like(a)))};
}

/// Y holds vectors if it has one axis, or the shape of X without its last axis.
Values lower_solve(Context& op) {
  const Value a = matrices(op, "X"), b = float64_input(op, "Y");
  const auto matches = [&](int64_t axis) {
    return a.dim(axis) == b.dim(axis) || static_dim(a, axis) == static_dim(b, axis);
  };
  const bool has_vectors = b.rank() == 1 || (b.rank() == a.rank() - 1 &&
                                             std::ranges::all_of(iota(0, b.rank()), matches));
  return {narrowed(
      op, has_vectors ? squeeze(solve_batches(a, unsqueeze(b, {-1})), {-1}) : solve_batches(a, b))};
}

Values lower_triangular_solve(Context& op) {
  Value a = (op["upper"].flag() ? upper_triangle : lower_triangle)(matrices(op, "X"));
  if (op["unitriangular"].flag()) a = with_unit_diagonal(a);
  return {
      narrowed(op, solve_batches(op["transpose"].flag() ? transposed(a) : a, matrices(op, "Y")))};
}

Values lower_cholesky(Context& op) {
  const auto oriented = [&](Value x) { return op["upper"].flag() ? transposed(x) : x; };
  return {narrowed(op, oriented(cholesky(oriented(matrices(op, "X")))))};
}

Values lower_cholesky_solve(Context& op) {
  const Value given = matrices(op, "Y");
  const Value factor = lower_triangle(op["upper"].flag() ? transposed(given) : given);
  return {
      narrowed(op, solve_batches(transposed(factor), solve_batches(factor, matrices(op, "X"))))};
}

Values lower_determinant(Context& op) { return {narrowed(op, determinant(matrices(op, "Input")))}; }

Values lower_log_determinant(Context& op) {
  const Value factors = determinant_factors(matrices(op, "Input"));
  const Values results = {narrowed(op, reduce(Op::ReduceProd, emit(Op::Sign, {factors}), {-1})),
                          narrowed(op, sum(log(abs(factors)), {-1}))};
  return op.row().is_on("stacks") ? Values{stack(results, 0)} : results;
}

/// Pivots count from 1, as in LAPACK. The last result is the position of the first zero on U's
/// diagonal, or 0 if it has none.
Values lower_lu(Context& op) {
  const LuFactors lu = lu_factors(matrices(op, "X"));
  const Value is_zero = equal(diagonal_entries(lu.factors), 0);
  const Value first_zero = argmax(pad_axis(cast(is_zero, DType::Int32), -1, 1, 0), -1);
  return {narrowed(op, lu.factors), cast(lu.pivots + 1, DType::Int32),
          cast(first_zero, DType::Int32)};
}

/// Returns P, L and U.
Values unpacked_lu(Value factors, Value pivots) {
  const Value rows = dim_size(factors, -2), size = minimum(rows, dim_size(factors, -1));
  return {cast(permutation_matrix(cast(pivots, DType::Int64) - 1, rows), factors.dtype()),
          with_unit_diagonal(lower_triangle(slice(factors, -1, 0, size))),
          upper_triangle(slice(factors, -2, 0, size))};
}

Values lower_lu_unpack(Context& op) {
  Values results = unpacked_lu(op.input("X"), op.input("Pivots"));
  if (!op["unpack_pivots"].flag()) results[0] = {};
  if (!op["unpack_ludata"].flag()) results.resize(1);
  return results;
}

Values lower_lu_solve(Context& op) {
  const Values plu = unpacked_lu(matrices(op, "LU"), op.input("Pivots"));
  const Value a = matmul(plu[0], matmul(plu[1], plu[2]));
  return {narrowed(
      op, solve_batches(op["trans"].text() == "N" ? a : transposed(a), matrices(op, "B")))};
}

Values lower_qr(Context& op) {
  const Value a = matrices(op, "X"), size = minimum(dim_size(a, -2), dim_size(a, -1));
  const std::string mode = op["mode"].text();
  require(contains(Strings{"reduced", "complete", "r"}, mode), "there is no mode '{}'", mode);
  const QrFactors qr = qr_factors(a);
  if (mode == "complete") return {narrowed(op, qr.q), narrowed(op, qr.r)};
  return {mode == "r" ? Value() : narrowed(op, slice(qr.q, -1, 0, size)),
          narrowed(op, slice(qr.r, -2, 0, size))};
}

Values lower_matrix_power(Context& op) {
  const int64_t exponent = op["n"].integer();
  Value base = matrices(op, "X"), product;
  if (exponent == 0) return {narrowed(op, identity_like(base))};
  base = exponent < 0 ? solve(base, identity_like(base)) : op.input("X");
  for (int64_t rest = std::abs(exponent); rest > 0; rest /= 2) {
    if (rest % 2 == 1) product = product ? matmul(product, base) : base;
    base = matmul(base, base);
  }
  return {narrowed(op, product)};
}

Values lower_singular_values(Context& op) {
  return {narrowed(op, singular_factors(matrices(op, "X")).values)};
}

Values lower_svd(Context& op) {
  const Value a = matrices(op, "X");
  const SingularFactors svd = singular_factors(a);
  const Value values = narrowed(op, svd.values);
  // The vectors that complete a basis are arbitrary in more than their signs.
  if (op["full_matrices"].flag() && a.dim(-2) != a.dim(-1)) return {{}, values};
  return {with_arbitrary_signs(op.translator(), narrowed(op, svd.u), -1, values), values,
          with_arbitrary_signs(op.translator(), narrowed(op, transposed(svd.v)), -2, values)};
}

Values lower_symmetric_eigen(Context& op) {
  const Value a = matrices(op, "X");
  const EigenFactors eigen =
      symmetric_eigen_factors(op["triangle"].text() == "U" ? transposed(a) : a);
  const Value values = narrowed(op, eigen.values);
  return {values, with_arbitrary_signs(op.translator(), narrowed(op, eigen.vectors), -1, values)};
}

double epsilon_of(DType dtype) { return dtype == DType::Float64 ? DBL_EPSILON : FLT_EPSILON; }

/// Counts the singular values above the larger of an absolute and a relative tolerance. Without a
/// positive one of the first kind, the second defaults to the precision of the matrix.
Values lower_matrix_rank(Context& op) {
  const Value a = matrices(op, "X");
  const Value values =
      op["hermitian"].flag() ? abs(symmetric_eigen_factors(a).values) : singular_factors(a).values;
  const Value precision = cast(maximum(dim_size(a, -2), dim_size(a, -1)), a.dtype()) *
                          epsilon_of(op.input("X").dtype());
  const Values given = op.tensors("tol");
  const Value absolute = given.empty() ? op.scalar("tol", a.dtype()) : cast(given[0], a.dtype());
  Value relative =
      op["use_default_tol"].flag() ? where(absolute > 0, 0, precision) : scalar_like(a, 0);
  if (op.optional_input("Rtol")) relative = float64_input(op, "Rtol");
  const Value tolerance = maximum(absolute, relative * reduce(Op::ReduceMax, values, {-1}));
  return {cast(count(values > unsqueeze(tolerance, {-1}), {-1}), op.dtype("dtype", DType::Int64))};
}

struct LeastSquares {
  Value solution, rank, singular_values;
};

/// Solves the normal equations. The matrix must have full rank, as the driver "gels" requires.
LeastSquares of_full_rank(Value a, Value b) {
  return {static_dim(a, -2) >= static_dim(a, -1)
              ? solve(matmul(transposed(a), a), matmul(transposed(a), b))
              : matmul(transposed(a), solve(matmul(a, transposed(a)), b)),
          {},
          {}};
}

/// Finds the shortest solution. Singular values up to `rcond` times the largest count as zero.
LeastSquares of_any_rank(Context& op, Value a, Value b) {
  const Value given = op.scalar("rcond", a.dtype());
  const Value cutoff = where(given < 0, epsilon_of(op.input("X").dtype()) / 2, given);
  const SingularFactors svd = singular_factors(a);
  const Value counts = svd.values > slice(svd.values, -1, 0, 1) * cutoff;
  const Value inverses = unsqueeze(where(counts, 1 / svd.values, 0), {-1});
  return {matmul(svd.v, inverses * matmul(transposed(svd.u), b)),
          cast(count(counts, {-1}), DType::Int32), narrowed(op, svd.values)};
}

/// Returns the squared error of each solution, or an empty vector where Paddle computes none
/// (phi/kernels/impl/lstsq_kernel_impl.h).
Value residuals_of(Context& op, Value a, Value b, const LeastSquares& found) {
  Value is_computed = dim_size(a, -2) > dim_size(a, -1);
  if (op["residuals_need_full_rank"].flag() && found.rank) {
    if (op["driver"].text() == "gelsy") return constant_like(op.input("X"), {}, {0});
    is_computed = is_computed & ~any(cast(found.rank, DType::Int64) < dim_size(a, -1));
  }
  const Value errors = matmul(a, found.solution) - b;
  return op.builder().if_else(
      is_computed, [&] { return Values{narrowed(op, sum(errors * errors, {-2}))}; },
      [&] { return Values{constant_like(op.input("X"), {}, {0})}; })[0];
}

Values lower_least_squares(Context& op) {
  const Value a = matrices(op, "X"), b = matrices(op, "Y");
  const std::string driver = op["driver"].text();
  require(contains(Strings{"gels", "gelsy", "gelsd", "gelss"}, driver), "there is no driver '{}'",
          driver);
  op.tensors("rcond");
  const LeastSquares found = driver == "gels" ? of_full_rank(a, b) : of_any_rank(op, a, b);
  Value solution = narrowed(op, found.solution);
  // Paddle drops the batch dimensions if the batch size is 1 (phi/kernels/cpu/lstsq_kernel.cc).
  const Value is_single = equal(num_elements(a, 0, a.rank() - 2), 1);
  if (a.rank() > 2 && number_in(is_single) != 0)
    solution =
        with_dynamic_rank(op.translator(), solution, cast(is_single, DType::Int64), {a.rank(), 2});
  return {solution, residuals_of(op, a, b, found), found.rank,
          driver == "gelsy" ? Value() : found.singular_values};
}

}  // namespace

Lowerings factorization_lowerings() {
  return {
      {"cholesky", lower_cholesky},
      {"cholesky_solve", lower_cholesky_solve},
      {"determinant", lower_determinant},
      {"inverse", lower_inverse},
      {"least_squares", lower_least_squares},
      {"log_determinant", lower_log_determinant},
      {"lu", lower_lu},
      {"lu_solve", lower_lu_solve},
      {"lu_unpack", lower_lu_unpack},
      {"matrix_power", lower_matrix_power},
      {"matrix_rank", lower_matrix_rank},
      {"qr", lower_qr},
      {"singular_values", lower_singular_values},
      {"solve", lower_solve},
      {"svd", lower_svd},
      {"symmetric_eigen", lower_symmetric_eigen},
      {"triangular_solve", lower_triangular_solve},
  };
}

}  // namespace graphferry::frontends::paddle
