#include "frontends/paddle/lower/lowering.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::paddle {
namespace {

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

Values lower_matmul_chain(Context& op) {
  Value y;
  for (Value factor : op.inputs("X")) y = y ? matmul(y, factor) : factor;
  return {y};
}

Values lower_kronecker(Context& op) {
  const int64_t rank = std::max(op.input("X").rank(), op.input("Y").rank());
  const Value x = unsqueeze_front(op.input("X"), rank), y = unsqueeze_front(op.input("Y"), rank);
  // Each element of the result has one source in each operand, axis by axis.
  Value blocks = x, entries = y;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value size = dim_size(y, axis), index = positions(dim_size(x, axis) * size);
    blocks = gather(blocks, index / maximum(size, 1), axis);
    entries = gather(entries, floored_remainder(index, maximum(size, 1)), axis);
  }
  return {blocks * entries};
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
      {"kronecker", lower_kronecker},
      {"linear", lower_linear},
      {"matmul", lower_matmul},
      {"matmul_chain", lower_matmul_chain},
  };
}

}  // namespace graphferry::frontends::paddle
