#include "backends/onnx/runtimes/matrices.h"

#include <unordered_map>

#include "ir/build/layout.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// OpenCV 4 has no Unsqueeze for several axes, and no Reshape or Squeeze to a scalar.
Value reshaped(Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (shape.empty()) return reduce(Op::ReduceMax, x, iota(0, x.rank()), false);
  return emit(Op::Reshape, {x, x.builder().integers(static_shape(shape).value())});
}

Value raised(Value x, int64_t rank) {
  return reshaped(x, concatenated(Shape(rank - x.rank(), 1), x.shape()));
}

Value elementwise(const Match& match) {
  const int64_t rank = match.node.outputs[0].rank();
  if (contains(std::array{Op::Clip, Op::PRelu}, match.node.op)) {
    const Value x = raised(match.input(0), std::max<int64_t>(rank, 2));
    return match.rebuilt(concatenated({x}, sublist(match.inputs, 1)))[0];
  }
  // A bias stays a vector, as the fusion with a MatMul expects.
  const auto stays = [&](Value x) { return x.constant() && x.rank() <= 1 && rank >= 2; };
  return match.rebuilt(map(match.inputs, [&](Value x) {
    return stays(x) ? x : raised(x, std::max<int64_t>(rank, 2));
  }))[0];
}

Value gathered(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const Value flat = indices.constant() ? flatten(indices)
                                        : reshaped(indices, {1, element_count(indices.shape())});
  return gather(raised(x, std::max<int64_t>(x.rank(), 2)), flat, x.rank() < 2 ? 1 : match.axis());
}

Value scattered(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const int64_t depth = indices.dim(-1).value();
  const Dim count = element_count(sublist(indices.shape(), 0, indices.rank() - 1)),
            width = element_count(sublist(x.shape(), depth));
  return match.rebuilt({reshaped(x, concatenated(sublist(x.shape(), 0, depth), {width})),
                        reshaped(indices, {count, depth}),
                        reshaped(match.input(2), {count, width})})[0];
}

/// Rebuilds an operator along the axis of a vector so that it works along a row.
Values along_a_row(const Match& match) {
  Values inputs = match.inputs;
  for (size_t i = 0;
       i < (match.node.op == Op::Concat || match.node.op == Op::GatherElements ? inputs.size() : 1);
       ++i)
    inputs[i] = raised(inputs[i], 2);
  Builder& builder = match.builder();
  if (match.node.op == Op::Pad)
    inputs[1] = index_vector(builder, {0, gather(inputs[1], 0), 0, gather(inputs[1], 1)});
  if (match.node.op == Op::Tile) inputs[1] = index_vector(builder, {1, inputs[1]});
  Attributes changes;
  for (const char* name : {"axis", "axes", "keepdims"}) {
    if (match.node.attributes.find(name) != nullptr) changes.set(name, 1);
  }
  return match.rebuilt(inputs, changes);
}

Values rebuilt(const Match& match) {
  const Node& node = match.node;
  const Value x = match.input(0), y = node.outputs[0];
  if (has_trait(node.op, Trait::Reshapes)) return {x};
  if (has_trait(node.op, Trait::Elementwise)) return {elementwise(match)};
  if (node.op == Op::Gather) return {gathered(match)};
  if (node.op == Op::ScatterND) return {scattered(match)};
  if (node.op == Op::Expand) {
    const int64_t rank = std::max<int64_t>(y.rank(), 2);
    return {expand(raised(x, rank),
                   to_terms(concatenated(Ints(rank - y.rank(), 1), *static_shape(y.shape()))))};
  }
  if (x.rank() == 1 && node.op != Op::Custom && node.op != Op::Transpose) return along_a_row(match);
  if (y.rank() < 2 && node.attributes.find("keepdims") != nullptr)
    return match.rebuilt(match.inputs, {{"keepdims", 1}});
  return {};
}

}  // namespace

Values in_matrices(const Match& match) {
  const auto is_static = [](Value x) {
    return !x || (!x.type().is_sequence() && x.type().has_rank() && static_shape(x.shape()) &&
                  !contains(x.shape(), 0));
  };
  const bool is_illegal = contains(
      std::array{Op::DequantizeLinear, Op::QuantizeLinear, Op::Range, Op::Shape}, match.node.op);
  if (is_illegal || !match.input(0) || !match.node.regions.empty() ||
      !std::ranges::all_of(concatenated(match.inputs, match.node.outputs), is_static)) {
    return {};
  }
  Values results = rebuilt(match);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = reshaped(results[i], match.node.outputs[i].shape());
  return results;
}

Graph without_vectors_between(const Graph& graph, const Folding& folding) {
  std::unordered_map<size_t, Value> sources;
  return passes::rewrite(
      graph, folding, [&](const Node& node, const Values& inputs) -> std::optional<Values> {
        const bool makes_scalar = node.op == Op::ReduceMax && element_count(inputs[0].shape()) == 1;
        if (!has_trait(node.op, Trait::Reshapes) && !makes_scalar) return std::nullopt;
        const auto earlier = sources.find(inputs[0].id());
        const Value source = earlier == sources.end() ? inputs[0] : earlier->second;
        const Value result = reshaped(source, node.outputs[0].shape());
        sources[result.id()] = source;
        return Values{result};
      });
}

}  // namespace graphferry::backends::onnx
