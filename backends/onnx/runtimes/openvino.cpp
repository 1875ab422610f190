// Faults of the CPU plugin of OpenVINO 2026.5.

#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/schema.h"
#include "passes/decompose/integers.h"
#include "passes/decompose/recurrent.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// OpenVINO ignores the peepholes of an LSTM.
Values peepholes_in_a_loop(const Match& match) {
  return match.input(passes::RecurrentLayer::kPeepholes) ? match.emulated() : Values();
}

/// OpenVINO rounds the mean of integers to nearest.
Values integer_mean_by_summing(const Match& match) {
  return is_float(match.input(0).dtype()) ? Values() : match.decomposed();
}

/// OpenVINO multiplies int64 matrices in float32. Quantized layers are left to it, since their
/// results become floats anyway.
Values int64_matmul_by_summing(const Match& match) {
  const auto is_quantized = [&](Value x) {
    return passes::largest_magnitude(x, match.analysis<UseDef>()) <= 512;
  };
  if (match.input(0).dtype() != DType::Int64 ||
      std::ranges::all_of(match.node.inputs, is_quantized))
    return {};
  return {passes::matmul_by_summing(match.input(0), match.input(1))};
}

/// With computed counts, OpenVINO writes no result if it repeats three axes other than the first.
Values tile_two_axes_at_a_time(const Match& match) {
  Value x = match.input(0);
  const Value counts = match.input(1);
  if (counts.constant() || !x.type().has_rank()) return {};
  const std::optional<Contents> known = contents_of(counts.facts());
  Ints axes = iota(1, x.rank());
  std::erase_if(axes, [&](int64_t axis) { return known && known->at(axis) == Dim(1); });
  if (axes.size() < 3) return {};
  for (size_t i = 0; i < axes.size(); i += 2) {
    Ints is_repeated(x.rank(), 0);
    is_repeated[0] = i == 0 ? 1 : 0;
    is_repeated[axes[i]] = is_repeated[axes[std::min(i + 1, axes.size() - 1)]] = 1;
    x = emit(Op::Tile, {x, (counts - 1) * x.builder().integers(is_repeated) + 1});
  }
  return {x};
}

/// OpenVINO pads with 0 in place of a value that is computed.
Values pad_with_computed_value(const Match& match) {
  const Value x = match.input(0), amounts = match.input(1), fill = match.input(2);
  if (!fill || fill.constant() || match["mode"].text() != "constant") return {};
  const Value ones = expand(match.builder().scalar(DType::Float32, 1), {shape_of(x)});
  return {where(match.rebuilt({ones, amounts})[0] > 0, match.rebuilt({x, amounts})[0],
                reshape(fill, {}))};
}

/// OpenVINO fuses elementwise operators into a reduction of the last of three axes. If that axis is
/// dropped, it then misplaces their constants.
Values reduction_unfused(const Match& match) {
  const Value x = match.input(0);
  const Node* user = match.analysis<UseDef>().only_user(match.node.outputs[0]);
  if (!x.type().has_rank() || x.rank() != 3 || match["keepdims"].flag() || user == nullptr ||
      !has_trait(user->op, Trait::Elementwise) ||
      normalize_axes(match["axes"].ints(), 3) != Ints{2}) {
    return {};
  }
  return {squeeze(match.rebuilt(match.inputs, {{"keepdims", 1}})[0], {2})};
}

/// Keeps OpenVINO from fusing attention over a dynamic number of keys. Its fused kernel is wrong
/// once that number grows past 15 from one run to the next, as it does in every decoder with a
/// cache.
Values attention_unfused(const Match& match) {
  const Value x = match.input(0);
  if (!x.type().has_rank() || x.rank() < 2 || x.dim(match.axis()).is_constant()) return {};
  const UseDef& uses = match.analysis<UseDef>();
  const Node* producer = uses.producer(match.node.inputs[0]);
  if (producer == nullptr ||
      (producer->op != Op::MatMul && !has_trait(producer->op, Trait::Elementwise)))
    return {};
  return {squeeze(
      match.rebuilt({unsqueeze(x, {1})}, {{"axis", match.axis() == 0 ? 0 : match.axis() + 1}})[0],
      {1})};
}

/// OpenVINO truncates the bias of an LRN to an integer, so that is factored out.
Values lrn_with_whole_bias(const Match& match) {
  const double bias = match["bias"].real();
  if (bias == std::trunc(bias)) return {};
  if (bias < 0) return match.emulated();
  const Value y =
      match.rebuilt(match.inputs, {{"bias", 1.0}, {"alpha", match["alpha"].real() / bias}})[0];
  return {y * std::pow(bias, -match["beta"].real())};
}

/// Selects one of two tensors of the same rank, without an If.
Value either(Value condition, Value first, Value second) {
  const Value both = concat({flatten(first), flatten(second)}, 0), middle = num_elements(first);
  const Value chosen =
      slice(both, 0, where(condition, 0, middle), where(condition, middle, dim_size(both, 0)));
  return reshape(chosen, {where(condition, shape_of(first), shape_of(second))});
}

/// OpenVINO takes a negative count of iterations as no limit. And after a loop without iterations,
/// a result whose shape varies is left as it was in the previous run.
Values loop_that_may_not_run(const Match& match) {
  Values inputs = match.inputs;
  Value &count = inputs[0], runs = inputs[1];
  const std::optional<Contents> known = count ? contents_of(count.facts()) : std::nullopt;
  const bool is_positive = known && known->at(0) && known->at(0)->lower_bound() > 0;
  if (count && !is_positive) {
    count = maximum(count, 0);
    runs = runs & (count > 0);
  }
  Values results = match.rebuilt(inputs);
  for (size_t i = 0; i < results.size() && number_in(runs) != 1; ++i) {
    const Type& type = results[i].type();
    if (type.is_sequence() || !type.has_rank()) continue;
    if (i + 2 >= inputs.size()) {
      results[i] = slice(results[i], 0, 0, cast(runs, DType::Int64) * dim_size(results[i], 0));
    } else if (type != inputs[i + 2].type()) {
      results[i] = either(runs, results[i], inputs[i + 2]);
    }
  }
  return results;
}

/// OpenVINO must know that a box has four coordinates when it loads the model.
Values boxes_of_four(const Match& match) {
  Values inputs = match.inputs;
  Value& boxes = inputs[match.node.op == Op::RoiAlign ? 1 : 0];
  boxes = emit(Op::Reshape,
               {boxes, match.builder().integers(concatenated(Ints(boxes.rank() - 1, 0), {4}))});
  return match.rebuilt(inputs);
}

/// OpenVINO reads an empty constant as a scalar, and then can't load a loop whose state starts as
/// one.
Graph without_empty_initial_constants(const Graph& graph, const Folding& /*folding*/) {
  const auto replace = [](const Node& node, Values inputs,
                          const passes::Inliner& inliner) -> std::optional<Values> {
    if (node.op != Op::Loop) return std::nullopt;
    for (Value& state : inputs) {
      if (state && state.constant() && state.constant().size() == 0)
        state = expand(scalar_like(state, 0), {shape_of(state)});
    }
    return inliner.rebuild(node, inputs);
  };
  return passes::rewrite(graph, {}, replace);  // Folding would undo this.
}

}  // namespace

Rewrites openvino_rewrites() {
  using enum Op;
  return {
      .patterns = {{"lrn-with-whole-bias", {LRN}, lrn_with_whole_bias},
                   {"attention-unfused", {Softmax}, attention_unfused},
                   {"pad-with-computed-value", {Pad}, pad_with_computed_value},
                   {"reduction-unfused",
                    {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum},
                    reduction_unfused},
                   {"integer-mean-by-summing", {ReduceMean}, integer_mean_by_summing},
                   {"int64-matmul-by-summing", {MatMul}, int64_matmul_by_summing},
                   {"peepholes-in-a-loop", {LSTM}, peepholes_in_a_loop, 11}},
      .final_patterns = {{"boxes-of-four", {NonMaxSuppression, RoiAlign}, boxes_of_four},
                         {"tile-two-axes-at-a-time", {Tile}, tile_two_axes_at_a_time},
                         {"loop-that-may-not-run", {Loop}, loop_that_may_not_run, 14}},
      .after_legalizing = {{"no-empty-initial-constants", Loop, without_empty_initial_constants}}};
}

}  // namespace graphferry::backends::onnx
