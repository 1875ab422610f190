// Rewrites that several runtimes need.

#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/sign.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/ops/geometry.h"
#include "ir/schema.h"
#include "passes/decompose/recurrent.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// Replaces sequence lengths by masking. A backward direction runs forwards, on sequences that are
/// each reversed within their length.
Values recurrent_without_lengths(const Match& match) {
  using enum passes::RecurrentLayer::Operand;
  if (!match.input(kLengths)) return {};
  // The cell state is known only after the last time step.
  if (match.node.op == Op::LSTM && match.analysis<UseDef>().use_count(match.node.outputs[2]) > 0)
    return match.emulated();
  const passes::RecurrentLayer layer(match.node.op, match.inputs, match.node.attributes);
  const Value lengths = cast(match.input(kLengths), DType::Int64), x = match.input(kInput);
  const Value time = unsqueeze(positions(dim_size(x, 0)), {1}), sample = positions(dim_size(x, 1));
  const auto at_times = [&](Value all, Value times) {
    return gather(flatten(all, 0, 2), times * dim_size(x, 1) + sample);
  };
  const auto flipped = [&](Value all) { return at_times(all, maximum(lengths - 1 - time, 0)); };
  Values sequences, states;
  for (int64_t direction = 0; direction < layer.directions(); ++direction) {
    const bool backwards = direction == 1 || match["direction"].text() == "reverse";
    Values inputs = match.inputs;
    inputs[kLengths] = {};
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (inputs[i] && layer.directions() > 1)
        inputs[i] = slice(inputs[i], 0, direction, direction + 1);
    }
    if (backwards) inputs[kInput] = flipped(x);
    const Strings activations =
        match["activations"].is_empty_list() ? Strings() : layer.activations(direction);
    const Value y = squeeze(
        match.rebuilt(inputs, {{"direction", "forward"}, {"activations", activations}})[0], {1});
    sequences.push_back(where(unsqueeze(time < lengths, {2}), backwards ? flipped(y) : y, 0));
    states.push_back(where(unsqueeze(lengths > 0, {1}), at_times(y, maximum(lengths - 1, 0)), 0));
  }
  Values outputs(match.node.outputs.size(), stack(states, 0));
  outputs[0] = stack(sequences, 1);
  return outputs;
}

/// Cuts the data down to the shape of the indices on the other axes. ONNX allows it to be larger.
/// OpenVINO would remove a Slice here.
Values gather_elements_of_equal_shape(const Match& match) {
  Value x = match.input(0);
  const Value indices = match.input(1);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (axis != match.axis() && x.dim(axis) != indices.dim(axis))
      x = gather(x, positions(dim_size(indices, axis)), axis);
  }
  return x == match.input(0) ? Values() : match.rebuilt({x, indices});
}

Values nonnegative_indices(const Match& match) {
  if (match.analysis<SignAnalysis>().is_nonnegative(match.node.inputs[1])) return {};
  Values inputs = match.inputs;
  const bool has_tuples = match.node.op == Op::GatherND || match.node.op == Op::ScatterND;
  const Value sizes = has_tuples ? shape_of(inputs[0], 0, inputs[1].dim(-1).value())
                                 : dim_size(inputs[0], match.axis());
  inputs[1] = inputs[1] + cast(0 > inputs[1], inputs[1].dtype()) * cast(sizes, inputs[1].dtype());
  return match.rebuilt(inputs);
}

Values matmul_of_matrices(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  if (b.rank() == 1) return {squeeze(matmul(a, unsqueeze(b, {1})), {a.rank() - 1})};
  if (a.rank() == 1) return {squeeze(matmul(unsqueeze(a, {0}), b), {b.rank() - 2})};
  return {};
}

Values compare_with_zero(const Match& match) {
  const Value x = match.input(0);
  if (match["to"].dtype() != DType::Bool || x.dtype() == DType::Bool) return {};
  return {~equal(x, 0)};
}

/// Narrows an integer by arithmetic first, since the runtime's Cast would saturate.
Values wrap_before_narrowing(const Match& match) {
  const Value x = match.input(0);
  const DType to = match["to"].dtype();
  if (!is_integer(x.dtype()) || !is_integer(to) || size_of(to) >= 4 || holds(to, x.dtype()))
    return {};
  const auto [lowest, highest] = range_of(to);
  return {
      cast(floored_remainder(cast(x, DType::Int32) - lowest, highest - lowest + 1) + lowest, to)};
}

/// Refuses arithmetic with an integer beyond `largest`. Only constants can show such a need.
template <int64_t kLargest>
Values require_small_integers(const Match& match) {
  for (size_t i = 0; i < match.inputs.size(); ++i) {
    const Value operand = match.inputs[i];
    if (!operand || !operand.constant() || !is_integer(operand.dtype()) ||
        !is_data_operand(match.node.op, i))
      continue;
    for (int64_t number : operand.constant().to_ints()) {
      if (number > kLargest || number < -kLargest - 1)
        refuse("it computes with the integer {}, and the runtime's are exact only up to {}", number,
               kLargest);
    }
  }
  return {};
}

bool has_slopes_within_a_channel(const Match& match) {
  const Value x = match.input(0), slope = match.input(1);
  if (element_count(slope.shape()) == 1) return false;
  const int64_t axis = slope.rank() - x.rank() + 1;
  return x.rank() < 2 || axis < 0 || slope.dim(axis) != element_count(slope.shape());
}

bool crops(const Match& match) {
  const Tensor& pads = match.input(1).constant();
  return pads && pads.size() > 0 && std::ranges::min(pads.to_ints()) < 0;
}

/// Whether a Pad repeats data along another axis than the last two of an image.
bool repeats_outside_planes(const Match& match) {
  if (match["mode"].text() == "constant") return false;
  if (match.input(0).rank() != 4 || !match.input(1).constant()) return true;
  const Ints pads = match.input(1).constant().to_ints();
  return !all_equal({pads[0], pads[1], pads[4], pads[5]}, 0);
}

bool resizes_more_than_planes(const Match& match) {
  const Value x = match.input(0);
  if (x.rank() != 4) return true;
  if (const Value scales = match.input(1); scales && scales.constant())
    return sublist(scales.constant().to_floats(), 0, 2) != Floats{1, 1};
  return sublist(match.node.outputs[0].shape(), 0, 2) !=
         sublist(match.node.inputs[0].shape(), 0, 2);
}

/// Whether the runtime might compute a ratio from the sizes that differs from the given scale.
bool has_fractional_scale(const Match& match) {
  const Value scales = match.input(1);
  if (!scales) return false;
  if (!scales.constant()) return true;
  const Floats factors = scales.constant().to_floats();
  for (int64_t axis = 0; axis < std::ssize(factors); ++axis) {
    const Dim& dim = match.input(0).dim(axis);
    const double size = factors[axis] * static_cast<double>(dim.is_constant() ? dim.value() : 1);
    if (size != std::trunc(size)) return true;
  }
  return false;
}

bool slices_backwards(const Match& match) {
  const Value steps = match.input(3);
  return steps && (!steps.constant() || std::ranges::min(steps.constant().to_ints()) < 0);
}

bool pads_unevenly(const Match& match) {
  const Window window(match.node.attributes, match["kernel_shape"].ints(), match.input(0).shape());
  return window.pads_to_same || window.before != window.after;
}

/// Computes the nodes that the builder leaves because their results are larger than their operands.
Graph fold_all_constants(const Graph& graph, const Folding& folding) {
  return passes::rewrite(
      graph, folding, [&](const Node& node, const Values& inputs) -> std::optional<Values> {
        const auto is_known = [](Value x) { return !x || x.constant(); };
        const auto is_small = [](Value y) {
          return !y.type().is_sequence() && y.type().has_rank() && static_shape(y.shape()) &&
                 element_count(y.shape()).value() <= Folding::kWeights;
        };
        if (inputs.empty() || !node.regions.empty() ||
            contains(std::array{Op::Custom, Op::DequantizeLinear}, node.op) ||
            has_trait(node.op, Trait::Random) || !std::ranges::all_of(inputs, is_known) ||
            !std::ranges::all_of(node.outputs, is_small)) {
          return std::nullopt;
        }
        const Tensors operands = map(inputs, [](Value x) { return x ? x.constant() : Tensor(); });
        try {
          return map(folding.evaluate(node.op, node.attributes, operands),
                     [&](const Tensor& result) { return inputs[0].builder().constant(result); });
        } catch (const Error& error) {
          if (error.kind() == Error::Kind::Internal) throw;
          return std::nullopt;  // It is too much work, or fails when it runs.
        }
      });
}

/// Refuses a graph with an unused input or a constant output.
Graph require_connected_ports(const Graph& graph, const Folding& folding) {
  const UseDef uses(graph);
  for (Value input : graph.inputs()) {
    if (uses.use_count(input) == 0)
      refuse("the runtime can't take the input '{}', which nothing uses; drop it with --outputs",
             input.name());
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    if (graph.body.results[i].constant())
      refuse(
          "the runtime can't return the output '{}', which is a constant; leave it out with "
          "--outputs",
          graph.outputs[i].name);
  }
  return passes::rewrite(graph, folding);
}

}  // namespace

Rewrites general_rewrites() {
  using enum Op;
  const std::vector<Op> arithmetic = {Add,    BitwiseAnd, BitwiseOr, BitwiseXor, Div, Equal,
                                      MatMul, Mod,        Mul,       Pow,        Sub};
  const common::Patterns patterns = {
      {"cast-to-bool-by-comparing", {Cast}, compare_with_zero},
      {"integers-of-24-bits", concatenated(arithmetic, {Pad, ScatterND, Where}),
       require_small_integers<1 << 24>},
      {"integers-of-32-bits", arithmetic, require_small_integers<INT32_MAX>},
      {"matmul-of-matrices", {MatMul}, matmul_of_matrices},
      {"recurrent-without-lengths", {GRU, LSTM, RNN}, recurrent_without_lengths, 11},
      avoided_if("crop-by-slicing", {Pad}, crops),
      avoided_if("even-pool-padding", {AveragePool, MaxPool}, pads_unevenly),
      avoided_if("forward-slices", {Slice}, slices_backwards),
      avoided_if("prelu-by-channel", {PRelu}, has_slopes_within_a_channel),
      avoided_if("repeat-padding-in-planes", {Pad}, repeats_outside_planes),
      avoided_if("resize-by-whole-sizes", {Resize}, has_fractional_scale),
      avoided_if("resize-planes", {Resize}, resizes_more_than_planes),
  };
  const common::Patterns final_patterns = {
      {"gather-elements-of-equal-shape", {GatherElements}, gather_elements_of_equal_shape},
      {"nonnegative-indices",
       {GatherElements, GatherND, ScatterElements, ScatterND},
       nonnegative_indices},
      {"wrap-before-narrowing", {Cast}, wrap_before_narrowing},
  };
  const GraphRewrite folding = {"fold-all-constants", std::nullopt, fold_all_constants};
  return {{folding},
          patterns,
          final_patterns,
          {folding, {"connected-ports", std::nullopt, require_connected_ports}}};
}

}  // namespace graphferry::backends::onnx
