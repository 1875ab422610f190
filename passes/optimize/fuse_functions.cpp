#include <cmath>
#include <numbers>

#include "ir/analysis/uses.h"
#include "ir/build/layout.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

/// Compares with a tolerance, because exporters round their constants to six or seven digits.
bool is_near(std::optional<double> value, double wanted) {
  return value && std::abs(*value - wanted) <= 2e-6 * std::abs(wanted);
}

/// A value decomposed into a constant coefficient times other values.
struct Product {
  double coefficient = 1;
  Values factors;
};

/// Matches patterns in the old graph, and builds the fused operators in the new graph.
class FunctionFuser {
 public:
  explicit FunctionFuser(const Graph& graph) : uses_(graph), new_values_(graph.value_count()) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) new_values_[node.inputs[i].id()] = inputs[i];
    }
    if (node.op != Op::Mul && node.op != Op::Div && node.op != Op::Add) return std::nullopt;
    // Skip float64, where a constant that only approximates the function's would change the result.
    if (!holds(DType::Float32, node.outputs[0].dtype())) return std::nullopt;
    for (auto find : {&FunctionFuser::gated, &FunctionFuser::layer_normalization}) {
      const Value y = (this->*find)(node.outputs[0]);
      // Check the rank, because a one-element constant may have added axes by broadcasting.
      if (y && y.type().has_rank() && node.outputs[0].type().has_rank() &&
          y.rank() == node.outputs[0].rank())
        return Values{y};
    }
    return std::nullopt;
  }

 private:
  Value new_value(Value old) const { return new_values_[old.id()]; }

  Value operand(Op op, Value y, size_t index = 0) const {
    const Node* node = uses_.producer_if(op, y);
    return node != nullptr && index < node->inputs.size() ? node->inputs[index] : Value();
  }

  /// Returns the non-constant operand of an Add or a Mul, and then the constant one.
  std::pair<Value, Value> with_constant(Op op, Value y) const {
    const Value a = operand(op, y, 0), b = operand(op, y, 1);
    if (!a || bool(a.constant()) == bool(b.constant())) return {};
    return b.constant() ? std::pair(a, b) : std::pair(b, a);
  }

  /// Matches x + number, and returns x.
  Value shifted_by(double number, Value y) const {
    const auto [x, shift] = with_constant(Op::Add, y);
    return x && is_near(number_in(shift), number) ? x : Value();
  }

  /// Factors `y` into a product. It doesn't expand `whole`, nor a product that has other users.
  Product product_of(Value y, Value whole = {}) const {
    constexpr size_t kMaxFactors = 4;
    Product product;
    for (Values pending = {y};
         !pending.empty() && product.factors.size() + pending.size() <= kMaxFactors;) {
      const Value x = pending.back();
      pending.pop_back();
      const bool expands = x != whole && (x == y || uses_.is_read_once(x));
      if (const std::optional<double> number = number_in(x)) {
        product.coefficient *= *number;
      } else if (expands && operand(Op::Mul, x)) {
        pending.insert(pending.end(), {operand(Op::Mul, x, 0), operand(Op::Mul, x, 1)});
      } else if (const std::optional<double> divisor = number_in(operand(Op::Div, x, 1));
                 expands && divisor) {
        product.coefficient /= *divisor;
        pending.push_back(operand(Op::Div, x));
      } else if (const std::optional<double> exponent = number_in(operand(Op::Pow, x, 1));
                 expands && (exponent == 2 || exponent == 3)) {
        pending.insert(pending.end(), static_cast<size_t>(*exponent), operand(Op::Pow, x));
      } else {
        product.factors.push_back(x);
      }
      if (pending.empty()) return product;
    }
    return {1, {y}};
  }

  bool is_power(Value y, double coefficient, Value x, size_t exponent) const {
    if (!y) return false;
    const Product product = product_of(y, x);
    return is_near(product.coefficient, coefficient) && product.factors == Values(exponent, x);
  }

  /// Matches clip(x + 3, 0, 6), and returns x.
  Value under_relu6(Value y) const {
    const bool fits =
        number_in(operand(Op::Clip, y, 1)) == 0 && number_in(operand(Op::Clip, y, 2)) == 6;
    return fits ? shifted_by(3, operand(Op::Clip, y)) : Value();
  }

  /// Whether y is sqrt(2 / pi) * (x + 0.044715 * x^3).
  bool is_gelu_cubic(Value y, Value x) const {
    if (!y) return false;
    const Product outer = product_of(y);
    if (outer.factors.size() != 1 || !is_near(outer.coefficient, std::sqrt(2 / std::numbers::pi)))
      return false;
    const Value a = operand(Op::Add, outer.factors[0], 0),
                b = operand(Op::Add, outer.factors[0], 1);
    return (a == x || b == x) && is_power(a == x ? b : a, 0.044715, x, 3);
  }

  /// Matches HardSwish and Gelu, which are x times a gate of x, and the gate HardSigmoid alone.
  Value gated(Value y) const {
    const auto [coefficient, factors] = product_of(y);
    if (factors.size() == 1 && is_near(coefficient, 1.0 / 6) && under_relu6(factors[0]))
      return emit(Op::HardSigmoid, {new_value(under_relu6(factors[0]))},
                  {{"alpha", 1.0 / 6}, {"beta", 0.5}});
    for (size_t i = 0; factors.size() == 2 && i < 2; ++i) {
      const Value x = factors[i], gate = factors[1 - i];
      const Node* hard = uses_.producer_if(Op::HardSigmoid, gate);
      const bool is_swish = hard ? coefficient == 1 && hard->inputs[0] == x &&
                                       is_near(hard->attributes["alpha"].real(), 1.0 / 6) &&
                                       hard->attributes["beta"].real() == 0.5
                                 : is_near(coefficient, 1.0 / 6) && under_relu6(gate) == x;
      if (is_swish) return emit(Op::HardSwish, {new_value(x)});
      const Value curve = coefficient == 0.5 ? shifted_by(1, gate) : Value();
      if (is_power(operand(Op::Erf, curve), 1 / std::numbers::sqrt2, x, 1))
        return emit(Op::Gelu, {new_value(x)});
      if (is_gelu_cubic(operand(Op::Tanh, curve), x))
        return emit(Op::Gelu, {new_value(x)}, {{"approximate", "tanh"}});
    }
    return {};
  }

  /// Matches a mean over the trailing axes with `keepdims`, and returns the first of those axes.
  std::optional<int64_t> trailing_mean(Value y) const {
    const Node* mean = uses_.producer_if(Op::ReduceMean, y);
    if (mean == nullptr || !mean->attributes["keepdims"].flag() || !y.type().has_rank())
      return std::nullopt;
    Ints axes = normalize_axes(mean->attributes["axes"].ints(), y.rank());
    std::ranges::sort(axes);
    return !axes.empty() && axes == iota(axes[0], y.rank()) ? std::optional(axes[0]) : std::nullopt;
  }

  /// Matches (x - mean) / sqrt(variance + epsilon), with an optional scale and bias.
  Value layer_normalization(Value y) const {
    const auto peel = [&](Op op) {
      const auto [rest, constant] = with_constant(op, y);
      if (rest) y = rest;
      return constant;
    };
    const Value bias = peel(Op::Add), scale = peel(Op::Mul);
    const Value centred = operand(Op::Div, y, 0), x = operand(Op::Sub, centred, 0),
                mean = operand(Op::Sub, centred, 1);
    const auto [variance, epsilon] =
        with_constant(Op::Add, operand(Op::Sqrt, operand(Op::Div, y, 1)));
    const std::optional<int64_t> axis = trailing_mean(mean);
    if (!axis || operand(Op::ReduceMean, mean) != x || trailing_mean(variance) != axis ||
        !number_in(epsilon) || !is_power(operand(Op::ReduceMean, variance), 1, centred, 2)) {
      return {};
    }
    const std::optional<Ints> shape = static_shape(sublist(x.shape(), *axis));
    const auto fits = [&](Value part) {
      return !part || (part.rank() <= x.rank() &&
                       with_rank(part.shape(), x.rank()) == with_rank(to_shape(*shape), x.rank()));
    };
    if (!shape || !fits(scale) || !fits(bias)) return {};
    const auto shaped = [&](Value part) {
      return part ? reshape(new_value(part), to_terms(*shape)) : part;
    };
    const Value ones = expand(scalar_like(new_value(x), 1), to_terms(*shape));
    return emit(Op::LayerNormalization, {new_value(x), scale ? shaped(scale) : ones, shaped(bias)},
                {{"axis", *axis}, {"epsilon", *number_in(epsilon)}});
  }

  static Shape with_rank(const Shape& shape, int64_t rank) {
    return concatenated(Shape(rank - shape.size(), 1), shape);
  }

  Uses uses_;
  Values new_values_;
};

}  // namespace

Graph fuse_functions(const Graph& graph, const Folding& folding) {
  FunctionFuser fuser(graph);
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return fuser.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
