#include "ir/build/matrices.h"

namespace graphferry::ir {
namespace {

/// These keep the axis, so that the result broadcasts against the matrix.
Value column_of(Value matrix, Value index) { return gather(matrix, flatten(index), -1); }
Value row_of(Value matrix, Value index) { return gather(matrix, flatten(index), -2); }

Value shorter_side(Value a) { return minimum(dim_size(a, -2), dim_size(a, -1)); }

/// Runs a loop whose state keeps its shapes, and says so, since inference can't always tell.
Values iterate(Value count, const Values& state,
               const std::function<Values(Value, const Values&)>& step) {
  const auto like_state = [&](Values values) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = reshape(values[i], {shape_of(state[i])});
    return values;
  };
  return like_state(state[0].builder().loop(count, {}, state, [&](Value index, const Values& now) {
    return Iteration{like_state(step(index, now))};
  }));
}

/// Returns identity matrices with the batch dimensions of `a`, as large as its axis `axis`.
Value identity_for(Value a, int64_t axis) {
  const Value size = dim_size(a, axis);
  return identity_like(expand(scalar_like(a, 0), {shape_of(a, 0, a.rank() - 2), size, size}));
}

/// Returns the orthogonal matrix V that makes the columns of a V orthogonal, by Jacobi rotations.
Value orthogonalizing_rotations(Value a) {
  constexpr int64_t kMaxSweeps = 60;  // Convergence is quadratic, and usually takes fewer than 10.
  constexpr double kNegligible = 1e-14;
  const auto dot = [](Value x, Value y) { return sum(x * y, {-2}, true); };
  const Value size = dim_size(a, -1), columns = positions_along(a, -1);
  const Value noise = sum(dot(a, a), {-1}, true) * (kNegligible * kNegligible);
  // Each iteration rotates all the pairs of columns whose indices have one sum, modulo their
  // number. The state is the rotated matrix, V, and how many iterations in a row have changed
  // nothing.
  const auto rotate = [&](Value index, const Values& state) -> Iteration {
    const Value partners = floored_remainder(index - columns, size);
    const Value own = state[0], other = gather(own, partners, -1);
    const Value overlap = where(equal(partners, columns), 0, dot(own, other));
    const Value own_square = dot(own, own), other_square = gather(own_square, partners, -1);
    const Value gap = other_square - own_square;
    const Value is_positive = (gap > 0) | ((gap >= 0) & (columns < partners));
    const Value spread = abs(gap) + sqrt(gap * gap + overlap * overlap * 4);
    const Value tangent = where(is_positive, overlap, -overlap) * 2 / where(spread > 0, spread, 1);
    const auto rotated = [&](Value x) {
      const Value y = (x - gather(x, partners, -1) * tangent) / sqrt(tangent * tangent + 1);
      return reshape(y, {shape_of(x)});
    };
    const Value changed = any(abs(overlap) > sqrt(own_square * other_square) * kNegligible + noise);
    const Value idle = where(changed, 0, state[2] + 1);
    return {{rotated(own), rotated(state[1]), idle}, {}, idle < size};
  };
  return a.builder().loop(size * kMaxSweeps, {}, {a, identity_for(a, -1), scalar_like(size, 0)},
                          rotate)[1];
}

}  // namespace

Value transposed(Value x) { return x.rank() < 2 ? x : move_axis(x, -1, -2); }

Value identity_like(Value model) {
  return expand(cast(equal(positions_along(model, -1), positions_along(model, -2)), model.dtype()),
                {shape_of(model)});
}

Value diagonal_entries(Value a) {
  return gather(flatten(a, a.rank() - 2), positions(shorter_side(a)) * (dim_size(a, -1) + 1), -1);
}

Value solve(Value a, Value b) {
  const Value size = dim_size(a, -1);
  const auto eliminate = [&](Value column, const Values& state) -> Iteration {
    const Value rows = positions_along(state[0], -2);
    const auto entries = [&](Value matrix) { return gather(matrix, flatten(column), -1); };
    const Value pivot = argmax(where(rows >= column, abs(entries(state[0])), -1), -2, true);
    const Value pivot_row = sum(where(equal(rows, pivot), state[0], 0), {-2}, true);
    const Value swapped =
        where(equal(rows, pivot), gather(state[0], flatten(column), -2), state[0]);
    const Value unit_row = pivot_row / entries(pivot_row);
    const Value reduced =
        where(equal(rows, column), unit_row, swapped - entries(swapped) * unit_row);
    return {{reshape(reduced, {shape_of(state[0])})}};
  };
  const Value solved = a.builder().loop(size, {}, {concat({a, b}, -1)}, eliminate)[0];
  return reshape(slice(solved, -1, size, kToEnd), {shape_of(b)});
}

LuFactors lu_factors(Value a) {
  const Value rows = positions_along(a, -2), columns = positions_along(a, -1);
  const Value no_pivots =
      expand(scalar_like(rows, 0), {shape_of(a, 0, a.rank() - 2), 1, shorter_side(a)});
  const Values done = iterate(shorter_side(a), {a, no_pivots}, [&](Value k, const Values& state) {
    const Value pivot = argmax(where(rows >= k, abs(column_of(state[0], k)), -1), -2, true);
    const Value pivot_row = sum(where(equal(rows, pivot), state[0], 0), {-2}, true);
    const Value swapped =
        where(equal(rows, k), pivot_row, where(equal(rows, pivot), row_of(state[0], k), state[0]));
    const Value diagonal = column_of(pivot_row, k);
    const Value factors = column_of(swapped, k) / where(abs(diagonal) > 0, diagonal, 1);
    const Value eliminated = where(equal(columns, k), factors, swapped - factors * pivot_row);
    return Values{where((rows > k) & (columns >= k), eliminated, swapped),
                  where(equal(positions_along(state[1], -1), k), pivot, state[1])};
  });
  return {done[0], squeeze(done[1], {-2})};
}

Value permutation_matrix(Value pivots, Value size) {
  const Value order = expand(positions(size), {shape_of(pivots, 0, pivots.rank() - 1), size});
  const Value places = positions(size);
  const Value swapped = iterate(dim_size(pivots, -1), {order}, [&](Value k, const Values& state) {
    const Value pivot = column_of(pivots, k);
    return Values{where(equal(places, k), gather_elements(state[0], pivot, -1),
                        where(equal(places, pivot), column_of(state[0], k), state[0]))};
  })[0];
  return transposed(one_hot(swapped, size));
}

Value determinant_factors(Value a) {
  const LuFactors lu = lu_factors(a);
  const Value diagonal = diagonal_entries(lu.factors);
  return where(equal(lu.pivots, positions_along(lu.pivots, -1)), diagonal, -diagonal);
}

Value determinant(Value a) { return reduce(Op::ReduceProd, determinant_factors(a), {-1}); }

Value cholesky(Value a) {
  const Value rows = positions_along(a, -2), columns = positions_along(a, -1);
  const Value done = iterate(dim_size(a, -1), {a}, [&](Value k, const Values& state) {
    const Value column = column_of(state[0], k) / sqrt(row_of(column_of(state[0], k), k));
    return Values{where(equal(columns, k), column,
                        where(columns > k, state[0] - column * transposed(column), state[0]))};
  })[0];
  return where(rows >= columns, done, 0);
}

QrFactors qr_factors(Value a) {
  const Value rows = positions_along(a, -2);
  const Values done =
      iterate(shorter_side(a), {identity_for(a, -2), a}, [&](Value k, const Values& state) {
        const Value column = column_of(state[1], k), head = row_of(column, k),
                    tail = where(rows > k, column, 0);
        const Value rest = sum(tail * tail, {-2}, true), length = sqrt(rest + head * head);
        const Value lead = head + where(head < 0, -length, length);
        const Value v = where(equal(rows, k), lead, tail);
        // A column that is already done is not reflected.
        const Value scaled = where(rest > 0, v * 2 / (rest + lead * lead), 0);
        return Values{state[0] - matmul(state[0], v) * transposed(scaled),
                      state[1] - scaled * matmul(transposed(v), state[1])};
      });
  return {done[0], where(rows <= positions_along(a, -1), done[1], 0)};
}

SingularFactors singular_factors(Value a) {
  if (a.dim(-2).is_constant() && a.dim(-1).is_constant() && a.dim(-2).value() < a.dim(-1).value()) {
    const SingularFactors tall = singular_factors(transposed(a));
    return {tall.v, tall.values, tall.u};
  }
  const Value rotations = orthogonalizing_rotations(a), columns = matmul(a, rotations);
  const Ranked lengths = top_k(sqrt(sum(columns * columns, {-2})), shorter_side(a), -1);
  const Value order = expand(unsqueeze(lengths.indices, {-2}),
                             {shape_of(rotations, 0, a.rank() - 1), shorter_side(a)});
  const Value v = gather_elements(rotations, order, -1);
  // Dividing by the lengths would give no vector where a length is 0, but QR does.
  const QrFactors qr = qr_factors(matmul(a, v));
  const Value q = slice(qr.q, -1, 0, shorter_side(a));
  return {where(unsqueeze(diagonal_entries(qr.r), {-2}) < 0, -q, q), lengths.values, v};
}

EigenFactors symmetric_eigen_factors(Value a) {
  const Value rows = positions_along(a, -2), columns = positions_along(a, -1);
  a = where(rows >= columns, a, transposed(a));
  // The shift makes every eigenvalue positive, and then the right singular vectors are
  // eigenvectors.
  const Value shift = sqrt(sum(a * a, {-2, -1}, true)) * 2;
  const Value vectors = orthogonalizing_rotations(a + identity_like(a) * shift);
  const Ranked values = top_k(sum(vectors * matmul(a, vectors), {-2}), dim_size(a, -1), -1, false);
  const Value order = expand(unsqueeze(values.indices, {-2}), {shape_of(a)});
  return {values.values, gather_elements(vectors, order, -1)};
}

}  // namespace graphferry::ir
