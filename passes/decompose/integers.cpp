#include "passes/decompose/integers.h"

#include <cmath>

#include "ir/build/layout.h"
#include "ir/lazy_tensor.h"

namespace graphferry::passes {
namespace {

Value constant_power(Value base, int64_t exponent) {
  if (exponent == 1) return base;
  const Value even_part = constant_power(base * base, exponent / 2);
  return exponent % 2 == 1 ? base * even_part : even_part;
}

/// Multiplies neighbours along the first axis, which leaves it half as long.
Value multiply_pairs(Value x) {
  x = pad_axis(x, 0, 0, 1, 1);
  return slice(x, 0, 0, -1, 2) * slice(x, 0, 1, kToEnd, 2);
}

}  // namespace

Value power_by_squaring(Value base, Value exponent) {
  if (exponent.constant() && exponent.rank() == 0 && exponent.constant().to_ints()[0] > 0)
    return constant_power(base, exponent.constant().to_ints()[0]);
  const Value zeros = base * 0 + exponent * 0;  // It has the shape of the result.
  const auto next_bit = [](Value /*iteration*/, const Values& state) -> Iteration {
    const Value result = state[0], square = state[1], bits = state[2] / 2;
    const Value factor = (square - 1) * (state[2] - bits * 2) + 1;
    return {{result * factor, square * square, bits}, {}, any(bits > 0)};
  };
  const Value result = base.builder().loop({}, {}, {zeros + 1, base, abs(exponent)}, next_bit)[0];
  // The reciprocal of any integer but 1 and -1 is truncated to 0.
  return result * cast((exponent >= 0) | equal(abs(base), 1), base.dtype());
}

Value product_by_halving(Value x, const Attributes& attributes) {
  const Ints given = attributes["axes"].ints();
  if (!x.type().has_rank()) x = flatten(x);
  const Ints axes = given.empty() ? iota(0, x.rank()) : normalize_axes(given, x.rank());
  for (int64_t axis : axes) {
    x = move_axis(x, axis, 0);
    if (x.dim(0).is_constant()) {
      if (x.dim(0) == 0) x = pad_axis(x, 0, 0, 1, 1);
      while (x.dim(0) != 1) x = multiply_pairs(x);
    } else {
      const auto halve = [](Value /*iteration*/, const Values& state) -> Iteration {
        const Value shorter = multiply_pairs(state[0]);
        return {{shorter}, {}, dim_size(shorter, 0) > 1};
      };
      const Value product = x.builder().loop({}, {}, {pad_axis(x, 0, 0, 1, 1)}, halve)[0];
      x = reshape(product, {1, shape_of(x, 1)});
    }
    x = move_axis(x, 0, axis);
  }
  return attributes["keepdims"].flag() ? x : squeeze(x, axes);
}

Value mean_by_summing(Value x, const Attributes& attributes) {
  const Ints axes = attributes["axes"].ints();
  Value count = axes.empty() ? num_elements(x) : x.builder().scalar(DType::Int64, 1);
  for (int64_t axis : axes) count = count * dim_size(x, axis);
  const Value total = sum(cast(x, DType::Int64), axes, attributes["keepdims"].flag());
  return cast(total / maximum(count, 1), x.dtype());
}

Value matmul_by_summing(Value a, Value b) {
  if (b.rank() == 1) return sum(a * b, {-1});
  if (a.rank() == 1) return sum(unsqueeze(a, {1}) * b, {-2});
  return sum(unsqueeze(a, {a.rank()}) * unsqueeze(b, {b.rank() - 2}), {-2});
}

double largest_magnitude(Value x, const UseDef& uses, int depth) {
  double bound = 0;
  if (x.constant()) {
    for_each_chunk(x.constant(), [&](const Tensor& chunk) {
      for (double each : chunk.to_floats()) bound = std::max(bound, std::abs(each));
    });
    return bound;
  }
  const double by_type = std::ldexp(1, 8 * static_cast<int>(size_of(x.dtype())));
  const Node* node = depth > 0 ? uses.producer(x) : nullptr;
  if (node == nullptr) return by_type;
  const bool is_sum = node->op == Op::Add || node->op == Op::Sub;
  if (!is_sum &&
      !contains(std::array{Op::Cast, Op::Reshape, Op::Transpose, Op::Unsqueeze}, node->op))
    return by_type;
  if (is_float(node->inputs[0].dtype())) return by_type;
  for (Value operand : sublist(node->inputs, 0, is_sum ? 2 : 1))
    bound += largest_magnitude(operand, uses, depth - 1);
  return holds(x.dtype(), DType::Int8) ? std::min(bound, by_type) : by_type;
}

}  // namespace graphferry::passes
