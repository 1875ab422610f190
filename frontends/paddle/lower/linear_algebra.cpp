#include <cmath>
#include <numbers>

#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

/// Swaps the last two axes. A vector stays as it is.
Value transposed(Value x) { return x.rank() < 2 ? x : move_axis(x, -1, -2); }

Value biased(Value product, Value bias) { return bias ? product + flatten(bias) : product; }

Values lower_matmul(Context& op) {
  const Value x = op.input("X");
  const Value y = weights_for(op, x, op.input("Y"));
  return {matmul(op["transpose_x"].flag() ? transposed(x) : x,
                 op["transpose_y"].flag() ? transposed(y) : y) *
          op["alpha"].real()};
}

/// Computes a matmul of x and y, each flattened to a matrix. The first `x_rows` or `y_rows` axes
/// form the rows.
Value flattened_product(Value x, int64_t x_rows, Value y, int64_t y_rows) {
  require(0 < x_rows && x_rows <= x.rank() && 0 < y_rows && y_rows <= y.rank(),
          "the operands can't be split into rows and columns there");
  const Value product = matmul(flatten(x, x_rows), flatten(flatten(y, y_rows), 0, y_rows));
  return y.rank() == y_rows + 1 ? product
                                : reshape(product, {shape_of(x, 0, x_rows), shape_of(y, y_rows)});
}

Values lower_flattened_matmul(Context& op) {
  const Value x = op.input("X");
  return {flattened_product(x, op["x_num_col_dims"].integer(), weights_for(op, x, op.input("Y")),
                            op["y_num_col_dims"].integer())};
}

Values lower_fully_connected(Context& op) {
  const Value y = biased(
      flattened_product(op.input("Input"), op["in_num_col_dims"].integer(), op.input("W"), 1),
      op.optional_input("Bias"));
  const std::string activation = op["activation_type"].text();
  if (!activation.empty() && activation != "relu")
    refuse("the activation {} is not supported", activation);
  return {activation.empty() ? y : emit(Op::Relu, {y})};
}

Values lower_linear(Context& op) {
  const Value weights = op["transpose_weight"].flag() ? transposed(op.input("W")) : op.input("W");
  return {biased(matmul(op.input("Input"), weights), op.optional_input("Bias"))};
}

/// Computes alpha * matmul(X, Y) + beta * Input. As in BLAS, a term whose factor is 0 is not read,
/// so a NaN in it doesn't reach the result.
Values lower_addmm(Context& op) {
  const Value product = matmul(op.input("X"), op.input("Y"));
  const Value addend = op.input("Input");
  const double alpha = op["alpha"].real();
  const double beta = op["beta"].real();
  const Value scaled = alpha == 0 ? filled_like(product, 0) : product * alpha;
  return {beta == 0 ? scaled : scaled + addend * beta};
}

Values lower_dot(Context& op) { return {sum(op.input("X") * op.input("Y"), {-1})}; }

Values lower_einsum(Context& op) { return {einsum(op["equation"].text(), op.inputs("Operands"))}; }

Values lower_bilinear(Context& op) {
  return {biased(einsum("bi,oij,bj->bo", {op.input("X"), op.input("Weight"), op.input("Y")}),
                 op.optional_input("Bias"))};
}

Values lower_cosine_similarity(Context& op) {
  const Value x = flatten(op.input("X"), 1);
  const Value y = flatten(op.input("Y"), 1);
  const auto dot = [](Value a, Value b) { return sum(a * b, {1}, true); };
  return {dot(x, y) / (sqrt(dot(x, x)) * sqrt(dot(y, y)))};
}

Values lower_cross(Context& op) {
  constexpr int64_t kFirstOfThree = 9;
  const Value x = op.input("X");
  const Value y = op.input("Y");
  int64_t axis = op["axis"].integer();
  if (axis == kFirstOfThree) {
    for (axis = 0; static_dim(x, axis) != 3;) ++axis;
  }
  const auto turned = [&](Value v, int64_t by) {
    return gather(v, op.builder().integers({by, (by + 1) % 3, (by + 2) % 3}), axis);
  };
  return {turned(x, 1) * turned(y, 2) - turned(x, 2) * turned(y, 1)};
}

/// Solves a x = b for square matrices, by Gauss-Jordan elimination with partial pivoting.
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

Values lower_inverse(Context& op) {
  const Value x = op.input("Input");
  const Value a = cast(x, DType::Float64);
  const Value identity = cast(equal(positions_along(a, -1), positions_along(a, -2)), a.dtype());
  return {cast(solve(a, expand(identity, {shape_of(a)})), x.dtype())};
}

/// Solves least squares with the normal equations. The matrix must have full rank, as the driver
/// "gels" requires. The normal equations square the condition number, so we compute in float64.
Values lower_least_squares(Context& op) {
  const Value a = cast(op.input("X"), DType::Float64);
  const Value b = cast(op.input("Y"), DType::Float64);
  const Value solution = static_dim(a, -2) >= static_dim(a, -1)
                             ? solve(matmul(transposed(a), a), matmul(transposed(a), b))
                             : matmul(transposed(a), solve(matmul(a, transposed(a)), b));
  const Value result = cast(solution, op.input("X").dtype());
  // Paddle drops the batch dimensions if the batch size is 1 (phi/kernels/cpu/lstsq_kernel.cc).
  const Value is_single = equal(num_elements(a, 0, a.rank() - 2), 1);
  if (a.rank() == 2 || number_in(is_single) == 0) return {result};
  return {with_dynamic_rank(op.translator(), result, cast(is_single, DType::Int64), {a.rank(), 2})};
}

/// Computes the Fourier transform of real signals along one axis, as a matmul with the DFT matrix.
Values lower_real_fourier(Context& op) {
  constexpr int64_t kLongest = 4096;
  const Ints axes = op["axes"].ints();
  if (axes.size() != 1) refuse("only a transform along one axis is supported");
  const Value x = op.input("X");
  const int64_t length = static_dim(x, axes[0]);
  if (length > kLongest) refuse("only a transform of up to {} points is supported", kLongest);
  const int64_t bins = op["onesided"].flag() ? length / 2 + 1 : length;
  const bool forward = op["forward"].flag();
  const std::string normalization = op["normalization"].text();
  const auto n = static_cast<double>(length);
  const double scale = normalization == "ortho"                  ? 1 / std::sqrt(n)
                       : (normalization == "forward") == forward ? 1 / n
                                                                 : 1;
  Floats waves;
  for (int64_t i = 0; i < length * bins; ++i) {
    const double angle = (forward ? -2 : 2) * std::numbers::pi *
                         static_cast<double>(i / bins * (i % bins) % length) / n;
    waves.insert(waves.end(), {std::cos(angle) * scale, std::sin(angle) * scale});
  }
  const Value signals = move_axis(x, axes[0], -1);
  const Value spectra = matmul(signals, constant_like(x, waves, {length, bins * 2}));
  const Value y =
      distinct(move_axis(reshape(spectra, {shape_of(signals, 0, x.rank() - 1), bins, 2}), -2,
                         normalize_axis(axes[0], x.rank())));
  op.notes(y).is_complex = true;
  return {y};
}

}  // namespace

Lowerings linear_algebra_lowerings() {
  return {
      {"addmm", lower_addmm},
      {"bilinear", lower_bilinear},
      {"cosine_similarity", lower_cosine_similarity},
      {"cross", lower_cross},
      {"dot", lower_dot},
      {"einsum", lower_einsum},
      {"flattened_matmul", lower_flattened_matmul},
      {"fully_connected", lower_fully_connected},
      {"inverse", lower_inverse},
      {"least_squares", lower_least_squares},
      {"linear", lower_linear},
      {"matmul", lower_matmul},
      {"real_fourier", lower_real_fourier},
  };
}

}  // namespace graphferry::frontends::paddle
