#include "backends/paddle/target.h"

#include "backends/paddle/rewrite/patterns.h"
#include "backends/paddle/table.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite.h"

namespace graphferry::backends::paddle {
namespace {

bool is_always_empty(Value value) {
  const Type& type = value.type();
  return !type.is_sequence() && type.has_rank() && static_shape(type.shape()) &&
         contains(type.shape(), 0);
}

/// Replaces results that are always empty by constants, since few of Paddle 2's kernels take an
/// empty tensor.
Values fold_empty_results(const Match& match) {
  if (!match.input(0) || !std::ranges::all_of(match.node.outputs, is_always_empty)) return {};
  return map(match.node.outputs, [&](Value output) {
    return match.builder().constant(Tensor::zeros(output.dtype(), *static_shape(output.shape())));
  });
}

Values decompose_without_row(const Table* table, const Match& match) {
  if (table->find(match.node.op) != nullptr) return {};
  Values results = passes::decompose(match.node.op, match.inputs, match.node.attributes);
  if (results.empty()) refuse("{} has no {}", table->runtime(), name_of(match.node.op));
  return results;
}

/// Makes the node compute in the first wider type that Paddle's kernel accepts, if it needs one.
Values promote_dtype(const Table* table, const Match& match) {
  const Row* row = table->find(match.node.op);
  if (row == nullptr) return {};
  for (Value value : concatenated(match.inputs, match.node.outputs)) {
    if (!value) continue;
    if (value.dtype() == DType::UInt64) refuse("Paddle has no uint64");
    if (value.type().has_rank() && value.rank() > row->max_rank)
      refuse("{}'s {} takes at most {} axes", table->runtime(), row->type, row->max_rank);
  }
  if (row->types.empty() || row->takes(match.input(row->typed).dtype())) return {};
  const DType narrow = match.input(row->typed).dtype();
  // Lite holds fp16 in float32 throughout, so only the model's own casts round.
  if (narrow == DType::Float16 && table->stored_as(narrow) != narrow && row->takes(DType::Float32))
    return {};
  for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
    if (row->takes(wide) && holds(wide, narrow))
      return passes::computed_as(wide, row->typed, match.node, match.inputs);
  }
  refuse("{}'s {} doesn't take {}", table->runtime(), row->type, name_of(narrow));
}

std::string obstacle_in_lite(const Node& node) {
  const Values tensors = node.op == Op::Reshape ? Values{node.inputs[0]} : node.inputs;
  for (Value value : concatenated(tensors, node.outputs)) {
    if (value && value.dtype() == DType::Float64) return "Paddle Lite has no float64";
    if (value && value.type().is_sequence() && !node.regions.empty())
      return "Paddle Lite can't pass a list of tensors through a branch or a loop";
    if (value && is_always_empty(value)) return "Paddle Lite has no empty tensors";
  }
  return "";
}

}  // namespace

common::Target target_for(Format format) {
  const Table* table = &Table::of(format);
  const bool is_lite = format == Format::Lite;
  common::Patterns rewrites = {{"fold-empty-results", {}, fold_empty_results}};
  common::Patterns adaptations;
  if (is_lite) rewrites = concatenated(rewrites, lite_patterns());
  for (const PatternFamily& family :
       {arithmetic_patterns(), image_patterns(), indexing_patterns(), layer_patterns(),
        layout_patterns(), quantization_patterns(), sequence_patterns()}) {
    rewrites = concatenated(rewrites, family.rewrites);
    adaptations = concatenated(adaptations, family.adaptations);
  }
  rewrites.push_back({"no-export-row", {}, std::bind_front(decompose_without_row, table)});

  using enum common::Stage::Repeat;
  const common::Stage rewrite = {UntilStable, rewrites}, adapt = {Once, adaptations};
  const common::Stage guard = {Once, {{"guard-against-empty", {}, guard_against_empty}}};
  const common::Stage promote = {Once,
                                 {{"promote-dtype", {}, std::bind_front(promote_dtype, table)}}};
  if (is_lite) {
    // A promotion may clamp its result with an integer Min or Max.
    const common::Stage finish = {UntilStable, lite_final_patterns()};
    return {"Paddle Lite 2.13",
            kLite,
            {rewrite, adapt, finish, {Once, lite_broadcasts()}, promote, finish},
            obstacle_in_lite};
  }
  const bool is_json = format == Format::Json;
  return {is_json ? "Paddle 3 (JSON)" : "Paddle 2.6 (protobuf)",
          is_json ? kPaddle3 : kPaddle2,
          {rewrite, adapt, guard, promote, {Once, onednn_patterns()}}};
}

}  // namespace graphferry::backends::paddle
