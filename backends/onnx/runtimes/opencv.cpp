// The dnn modules of OpenCV 4.14 and 5.1. The first keeps every tensor in floats, and its Cast does
// nothing.

#include "backends/onnx/runtimes/matrices.h"
#include "backends/onnx/runtimes/rewrites.h"
#include "ir/build/layout.h"
#include "ir/ops/geometry.h"
#include "ir/schema.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// These kernels misread integer constants, or don't round. The Cast of the result truncates.
Values integers_as_floats(const Match& match) {
  const DType dtype = match.input(0).dtype();
  if (is_float(dtype)) return {};
  Values inputs = match.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && is_data_operand(match.node.op, i)) inputs[i] = cast(inputs[i], DType::Float32);
  }
  return {cast(match.rebuilt(inputs)[0], dtype)};
}

/// A reduction over several axes of a tensor of rank 5 is wrong.
Values reduce_axis_by_axis(const Match& match) {
  Value x = match.input(0);
  const Ints axes = match["axes"].is_empty_list() ? iota(0, x.rank()) : match["axes"].ints();
  if (x.rank() < 5 || axes.size() < 2) return {};
  for (int64_t axis : axes) x = reduce(match.node.op, x, {axis}, true);
  return {match["keepdims"].flag() ? x : squeeze(x, axes)};
}

/// OpenCV 5 can't return the result of an If from the model, so that passes through a copy.
Graph copy_branch_results(const Graph& graph, const Folding& folding) {
  const auto copy = [](const Node& node, const Values& inputs,
                       const passes::Inliner& inliner) -> std::optional<Values> {
    if (node.op != Op::If) return std::nullopt;
    return map(inliner.rebuild(node, inputs), [](Value y) { return emit(Op::Identity, {y}); });
  };
  return passes::rewrite(graph, folding, copy);
}

/// OpenCV 5 takes 0 for a missing score threshold, and fails on a negative one.
Values nms_with_threshold(const Match& match) {
  if (!(number_in(match.input(4)) >= 0))
    refuse("the runtime's NMS needs a constant score threshold of at least 0");
  return {};
}

/// The attention fusion of OpenCV 5 takes a -1 in the target of a Reshape as a size.
Values explicit_reshape(const Match& match) {
  const Type& type = match.node.outputs[0].type();
  const std::optional<Ints> sizes = type.has_rank() ? static_shape(type.shape()) : std::nullopt;
  if (!sizes || contains(*sizes, 0)) return {};
  return {emit(Op::Reshape, {match.input(0), match.builder().integers(*sizes)})};
}

/// OpenCV 5 fuses a MatMul and an added constant into a Gemm, which then takes only a vector.
Values subtract_wide_bias(const Match& match) {
  for (size_t side : {0, 1}) {
    const Value product = match.input(side), bias = match.input(1 - side);
    if (product.producer() == Op::MatMul && bias.constant() && bias.rank() > 1)
      return {product - -bias};
  }
  return {};
}

Values truncate_before_cast(const Match& match) {
  const Value x = match.input(0);
  const bool is_whole =
      x.producer() && contains(std::array{Op::Ceil, Op::Floor, Op::Round}, *x.producer());
  if (!is_float(x.dtype()) || !is_integer(match["to"].dtype()) || is_whole) return {};
  return match.rebuilt({emit(Op::Sign, {x}) * floor(abs(x))});
}

/// OpenCV 4 can't read boolean constants, but takes floats that a Cast calls booleans. It makes a
/// layer of each constant that it concatenates or gathers by, which then can't be used again. And
/// it lets the parts of a Concat be computed in place, which loses a part that is an input of the
/// model.
Graph with_own_operands(const Graph& graph, const Folding& /*folding*/) {
  const auto replace = [](const Node& node, Values inputs,
                          const passes::Inliner& inliner) -> std::optional<Values> {
    for (Value& x : inputs) {
      if (!x) continue;
      const bool is_joined = node.op == Op::Concat;
      if (x.constant() && (is_joined || x.dtype() == DType::Bool)) {
        x = cast(inliner.builder.weight(x.name(), x.constant().cast(DType::Float32)), x.dtype());
      } else if (x.constant() && is_integer(x.dtype())) {
        x = inliner.builder.weight(x.name(), x.constant());
      } else if (is_joined && (!x.producer() || x.producer() == Op::Cast ||
                               has_trait(*x.producer(), Trait::Reshapes))) {
        x = cast(
            emit(Op::Mul, {cast(x, DType::Float32), inliner.builder.scalar(DType::Float32, 1)}),
            x.dtype());
      }
    }
    return inliner.rebuild(node, inputs);
  };
  return passes::rewrite(graph, {}, replace);  // Folding would undo this.
}

bool pads_result_unevenly(const Match& match) {
  const Window window(match.node.attributes,
                      static_shape(sublist(match.input(1).shape(), 2)).value(),
                      match.input(0).shape());
  return window.before != window.after;
}

/// Drops the empty parts, since a matrix can't be empty.
Values concat_without_empty_parts(const Match& match) {
  Values parts = match.inputs;
  std::erase_if(
      parts, [&](Value x) { return x.type().has_rank() && x.dim(match["axis"].integer()) == 0; });
  return parts.empty() || parts.size() == match.inputs.size()
             ? Values()
             : Values{concat(parts, match["axis"].integer())};
}

}  // namespace

Rewrites opencv_rewrites() {
  using enum Op;
  const common::Patterns patterns = {
      {"concat-without-empty-parts", {Concat}, concat_without_empty_parts},
      {"reduce-axis-by-axis",
       {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum},
       reduce_axis_by_axis},
      {"nms-with-threshold", {NonMaxSuppression}, nms_with_threshold},
      {"integers-as-floats", {Clip, Div, MatMul, Pad}, integers_as_floats},
      avoided_if("even-transposed-padding", {ConvTranspose}, pads_result_unevenly),
  };
  const common::Patterns final_patterns = {
      {"explicit-reshape", {Reshape}, explicit_reshape},
      {"subtract-wide-bias", {Add}, subtract_wide_bias},
      {"in-matrices", {}, in_matrices},
      {"truncate-before-cast", {Cast}, truncate_before_cast},
  };
  const std::vector<GraphRewrite> last = {
      {"copy-branch-results", If, copy_branch_results},
      {"merge-reshapes", std::nullopt, without_vectors_between},
      {"own-operands", std::nullopt, with_own_operands},
  };
  return {{}, patterns, final_patterns, last};
}

}  // namespace graphferry::backends::onnx
