#include "ir/custom_op.h"
#include "ir/ops/families.h"

namespace graphferry::ir {
namespace {

Inferred infer_custom(const Signature& in) {
  const Types results = CustomOp::decode(in.attributes()).results;
  return {results.begin(), results.end()};
}

Inferred infer_if(const Signature& in) {
  require(in.type(0) == Type(DType::Bool, {}), "the condition must be one boolean");
  const Values& then_results = in.region(0).results;
  const Values& else_results = in.region(1).results;
  require(then_results.size() == else_results.size(), "the branches return {} and {} results",
          then_results.size(), else_results.size());
  Inferred outputs;
  for (size_t i = 0; i < then_results.size(); ++i) {
    outputs.emplace_back(common_type(then_results[i].type(), else_results[i].type()));
  }
  return outputs;
}

Inferred infer_loop(const Signature& in) {
  const Region& body = in.region(0);
  require(in.type(1) == Type(DType::Bool, {}), "the condition must be one boolean");
  const size_t state_size = in.input_count() - 2;
  require(body.arguments.size() == 1 + state_size && body.results.size() > state_size,
          "the loop's body must take and return every state value");
  Inferred outputs;
  for (size_t i = 0; i < state_size; ++i) {
    outputs.emplace_back(common_type(in.type(2 + i), body.results[1 + i].type()));
  }
  const auto is_true = [](const Facts& flag) {
    return flag.constant && flag.constant.to_ints()[0] != 0;
  };
  const bool runs_to_limit =
      in.has(0) && in.facts(0).constant && is_true(in.facts(1)) && is_true(body.results[0].facts());
  const int64_t limit = runs_to_limit ? in.facts(0).constant.to_ints()[0] : 0;
  const Dim iterations = limit > 0 ? limit : Dim::unknown();
  for (Value item : sublist(body.results, 1 + static_cast<int64_t>(state_size))) {
    // A symbol from within the body means nothing outside it.
    outputs.emplace_back(
        Type(item.dtype(), concatenated({iterations}, without_symbols(item.shape()))));
  }
  return outputs;
}

Inferred infer_sequence_empty(const Signature& in) {
  return {Type::empty_sequence(in["dtype"].dtype())};
}

void check_position(const Signature& in, size_t input) {
  if (in.has(input)) in.require_integer(input);
  in.require_shape(input, {});
}

Inferred infer_sequence_insert(const Signature& in) {
  in.require_same_dtype(0, 2);
  check_position(in, 2);
  return {common_type(in.type(0), Type::sequence_of(in.type(1)))};
}

Inferred infer_sequence_erase(const Signature& in) {
  check_position(in, 1);
  return {in.type(0)};
}

Inferred infer_sequence_at(const Signature& in) {
  check_position(in, 1);
  return {in.type(0).element()};
}

Inferred infer_sequence_length(const Signature& /*in*/) { return tensor_of(DType::Int64, {}); }

Inferred infer_concat_from_sequence(const Signature& in) {
  const Type element = in.type(0).element();
  if (!element.has_rank()) return {Type::unranked(in.dtype(0))};
  Shape shape = element.shape();
  const bool stacks = in["new_axis"].flag();
  const int64_t axis = normalize_axis(in["axis"].integer(), element.rank() + (stacks ? 1 : 0));
  if (stacks) shape.insert(shape.begin() + axis, 1);
  shape[axis] = Dim::unknown();
  return tensor_of(in.dtype(0), shape);
}

}  // namespace

bool takes_sequence(const Signature& in, size_t input) {
  switch (in.op()) {
    case Op::ConcatFromSequence:
    case Op::SequenceAt:
    case Op::SequenceErase:
    case Op::SequenceInsert:
    case Op::SequenceLength:
      return input == 0;
    case Op::Identity:
      return in.type(input).is_sequence();
    case Op::Loop:
      return input >= 2 && in.type(input).is_sequence();
    default:
      return false;
  }
}

Schemas control_schemas() {
  using enum Op;
  using enum Trait;
  const OperandSpec sequence = data("sequence"), position = parameter("position");
  const Operands loop = {optional(parameter("max_iterations")), optional(parameter("condition")),
                         zero_or_more(data("state"))};
  // clang-format off
  return {
      {ConcatFromSequence, "Concatenates the entries along `axis`, or with `new_axis` stacks "
                           "them.",
       {sequence}, {}, infer_concat_from_sequence, {{"axis", 0, kRequired}, {"new_axis", 0}}},
      {Custom, "An operator that only a plugin of the runtime knows. It also has that "
               "operator's attributes; see ir/custom_op.h.",
       {zero_or_more(parameter("operands"))}, {}, infer_custom,
       {{"domain", "", kRequired}, {"version", 0, kRequired}, {"name", "", kRequired},
        {"results", Ints{}, kRequired}, {"packed", Ints{}}, {"omitted", Ints{}}}},
      {If, "Runs its first region if the condition holds, and otherwise its second.",
       {parameter("condition")}, {}, infer_if},
      {Loop, "Runs its region, which takes (iteration, state...) and returns (condition, "
             "state..., items...). Returns the final state, and each item stacked over the "
             "iterations.",
       loop, {}, infer_loop},
      {SequenceAt, "The entry at a position. A negative position counts from the end.",
       {sequence, position}, {}, infer_sequence_at},
      {SequenceEmpty, "A sequence without entries.",
       {}, {}, infer_sequence_empty, {{"dtype", DType::Float32}}},
      {SequenceErase, "Removes an entry, by default the last. `to_overwrite` says that the "
                      "position is not negative, and that a new entry is about to take it.",
       {sequence, optional(position)}, {}, infer_sequence_erase, {{"to_overwrite", 0, kHint}}},
      {SequenceInsert, "Inserts an entry, by default at the end.",
       {sequence, data("entry"), optional(position)}, {}, infer_sequence_insert},
      {SequenceLength, "The number of entries.", {sequence}, {NonNegative}, infer_sequence_length},
  };
  // clang-format on
}

}  // namespace graphferry::ir
