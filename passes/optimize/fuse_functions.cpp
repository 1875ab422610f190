#include <cmath>
#include <numbers>

#include "ir/build/layout.h"
#include "passes/formula.h"
#include "passes/optimize/optimize.h"

namespace graphferry::passes {
namespace {

using Fusions = std::vector<Fusion>;

/// Excludes float64, where a constant that only approximates the function's changes the result.
bool is_fusable(Value x) { return is_float(x.dtype()) && x.dtype() != DType::Float64; }

Fusions activations() {
  const Formula x = any_value();
  const auto into = [x](Op op, const Attributes& attributes = {}) {
    return [=](const Bindings& found) {
      return is_fusable(found[x]) ? emit(op, {found[x]}, attributes) : Value();
    };
  };
  const auto has_swish_slope = [](const Node& node) {
    return is_near(node.attributes["alpha"].real(), 1.0 / 6) &&
           node.attributes["beta"].real() == 0.5;
  };
  const Formula relu6 = result_of(Op::Clip, {x + 3, 0, 6});
  const Formula erf = result_of(Op::Erf, {x / std::numbers::sqrt2});
  const Formula tanh =
      result_of(Op::Tanh, {std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)});
  return {
      {relu6 / 6, into(Op::HardSigmoid, {{"alpha", 1.0 / 6}, {"beta", 0.5}})},
      {x * relu6 / 6, into(Op::HardSwish)},
      {x * result_of(Op::HardSigmoid, {x}).where(has_swish_slope), into(Op::HardSwish)},
      {0.5 * x * (1 + erf), into(Op::Gelu)},
      {0.5 * x * (1 + tanh), into(Op::Gelu, {{"approximate", "tanh"}})},
  };
}

/// Returns the first axis of a mean that keeps its dimensions and spans all axes from there on.
std::optional<int64_t> first_trailing_axis(const Node& mean) {
  const Value y = mean.outputs[0];
  if (!mean.attributes["keepdims"].flag() || !y.type().has_rank()) return std::nullopt;
  Ints axes = normalize_axes(mean.attributes["axes"].ints(), y.rank());
  std::ranges::sort(axes);
  return !axes.empty() && axes == iota(axes[0], y.rank()) ? std::optional(axes[0]) : std::nullopt;
}

/// Builds a LayerNormalization, if `scale` and `bias` are absent or span the normalized axes.
Value layer_normalization(Value x, int64_t axis, double epsilon, Value scale, Value bias) {
  const std::optional<Ints> shape = static_shape(sublist(x.shape(), axis));
  const auto padded = [&](const Shape& own) {
    return concatenated(Shape(x.rank() - own.size(), 1), own);
  };
  const auto fits = [&](Value part) {
    return !part || (part.rank() <= x.rank() && padded(part.shape()) == padded(to_shape(*shape)));
  };
  if (!shape || !fits(scale) || !fits(bias)) return {};
  const Terms dims = to_terms(*shape);
  return emit(Op::LayerNormalization,
              {x, scale ? reshape(scale, dims) : expand(scalar_like(x, 1), dims),
               bias ? reshape(bias, dims) : bias},
              {{"axis", axis}, {"epsilon", epsilon}});
}

Fusions normalizations() {
  const Formula x = any_value();
  const Formula epsilon = any_constant(), scale = any_constant(), bias = any_constant();
  const Formula mean = result_of(Op::ReduceMean, {x});
  const Formula centred = x - mean;
  const Formula variance = result_of(Op::ReduceMean, {centred * centred});
  const Formula normalized = centred / result_of(Op::Sqrt, {variance + epsilon});

  const auto into_layer = [&](bool has_scale, bool has_bias) {
    return [=](const Bindings& found) {
      const std::optional<int64_t> axis = first_trailing_axis(found.node(mean));
      if (!axis || axis != first_trailing_axis(found.node(variance)) || !is_fusable(found[x]) ||
          !number_in(found[epsilon])) {
        return Value();
      }
      return layer_normalization(found[x], *axis, *number_in(found[epsilon]),
                                 has_scale ? found[scale] : Value(),
                                 has_bias ? found[bias] : Value());
    };
  };
  return {
      {normalized * scale + bias, into_layer(true, true)},
      {normalized * scale, into_layer(true, false)},
      {normalized + bias, into_layer(false, true)},
      {normalized, into_layer(false, false)},
  };
}

}  // namespace

void fuse_functions(Graph& graph, const Folding& folding) {
  const std::vector<Fusion> fusions = concatenated(activations(), normalizations());
  if (has_match(graph, fusions)) graph = fuse(graph, folding, fusions);
}

}  // namespace graphferry::passes
