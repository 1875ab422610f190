// Operators along the dynamic axes, outside of any recurrence.

#include <cfloat>

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

/// A sample without a sequence axis is a sequence of one step.
Minibatch as_sequence(const Minibatch& x) {
  require(bool(x.axes.batch), "its operand has no dynamic axes");
  if (x.axes.steps) return x;
  return {unsqueeze(x.value, {1}), {x.axes.batch, scalar_like(x.axes.batch, 1)}};
}

Minibatches lower_delay(Context& op) {
  const Delay delay(op);
  const Minibatch given = op.operand("X");
  require(bool(given.axes.steps), "its operand is no sequence");
  // The initial state may have the larger shape.
  const Value one_state = expand(scalar_like(given.value, 0),
                                 {shape_of(delay.initial.value, delay.initial.axes.count())});
  Minibatch x = given.widened(one_state.rank());
  x.value = expand(x.value, {shape_of(one_state)});
  const Value boundary = delay.boundary(x.axes.batch, {shape_of(x.value, 2)});
  Minibatch y = x;
  if (delay.looks_back) {
    y.value = slice(concat({boundary, x.value}, 1), 1, 0, -delay.offset);
  } else if (!x.axes.lengths) {
    y.value = slice(concat({x.value, boundary}, 1), 1, delay.offset, kToEnd);
  } else {
    const Minibatch extended = {concat({x.value, boundary}, 1),
                                {x.axes.batch, x.axes.steps + delay.offset}};
    const Value wanted = positions(x.axes.steps) + delay.offset;
    const Value beyond = wanted - unsqueeze(x.axes.lengths, {1});
    y.value = extended.steps_at(
        where(beyond < 0, wanted, minimum(beyond, delay.offset - 1) + x.axes.steps));
  }
  y.value = reshape(y.value, {shape_of(x.value)});
  y.is_uniform = given.is_uniform && !delay.initial.axes.batch;
  if (given.hint == Hint::Zeros && delay.offset == 1 && number_in(delay.initial.value) == 1)
    y.hint = delay.looks_back ? Hint::IsFirst : Hint::IsLast;
  return {y};
}

Minibatches lower_reconcile(Context& op) {
  const Minibatch x = op.operand("X");
  const DynamicAxes layout = op.layout("layout");
  const Value spread = x.axes.count() > layout.count() ? x.value : x.spread_over(layout).value;
  // From here on its extents are the layout's, which inference can't know of two sequences.
  Minibatch y = {
      reshape(spread, concatenated(layout.extents(), {shape_of(x.value, x.axes.count())})), layout};
  y.is_uniform = (x.is_uniform || !x.axes.batch) && !layout.lengths;
  if (number_in(x.value) == 0) y.hint = Hint::Zeros;
  return {y};
}

/// Each step's index, as often as its value says. Fractions carry over to the next step.
Minibatches lower_where(Context& op) {
  const Minibatch given = op.operand("X");
  const Minibatch counts = as_sequence(given).reshaped({});
  const DynamicAxes& axes = counts.axes;
  const bool gives_one_step = op["newDynamicAxes"].ints() == Ints{kBatchAxis};
  Minibatch result = {{}, {axes.batch}};
  if (given.hint == Hint::IsFirst || given.hint == Hint::IsLast) {
    result.hint = given.hint == Hint::IsFirst ? Hint::FirstIndex : Hint::LastIndex;
    const Value last = (axes.lengths ? axes.lengths : axes.steps) - 1;
    result.value = expand(given.hint == Hint::IsFirst ? scalar_like(last, 0) : last, {axes.batch});
    if (!gives_one_step) {
      result.value = unsqueeze(result.value, {1});
      result.axes.steps = scalar_like(last, 1);
    }
  } else {
    const Value rows = given.is_uniform ? slice(counts.value, 0, 0, 1) : counts.masked(0);
    const double margin = 1 - (op.dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
    const Value due = cumulative_sum(cast(rows, DType::Float64), 1) * margin;
    const Value most = gives_one_step ? scalar_like(due, 1) : reduce(Op::ReduceMax, due);
    const Value made = emit(Op::Range, {scalar_like(due, 0), most, scalar_like(due, 1)});
    // [sequences, new steps, old steps]: a new step comes from the first old one that it is due at.
    const Value is_due = unsqueeze(made, {1}) < unsqueeze(due, {1});
    result.axes.steps = dim_size(made, 0);
    result.value = expand(argmax(cast(is_due, DType::Int32), 2), {axes.batch, 1});
    result.value = reshape(result.value, {axes.batch, result.axes.steps});
    result.is_uniform = given.is_uniform;
    if (!given.is_uniform) result.axes.lengths = count(any(is_due, {2}), {1});
    if (gives_one_step) result = {squeeze(result.value, {1}), {axes.batch}};
  }
  result.value = cast(result.value, op.dtype());
  return {result};
}

/// CNTK's indices depend on how it packs a minibatch. Ours stay within each sequence.
Minibatches lower_packed_index(Context& op) {
  op.layout("layout");
  const Minibatch given = op.operand("X");
  Minibatch indices = given.reshaped({});
  indices.value = cast(indices.masked(0), DType::Int64);
  indices.hint = given.hint;
  return {indices};
}

Minibatches lower_gather_packed(Context& op) {
  const Minibatch source = op.operand("X");
  if (!source.axes.batch) {  // A table, such as an embedding, with the indices of its rows.
    const Minibatch rows = op.operand("indices").reshaped({});
    return {rows.with(gather(source.value, cast(rows.masked(0), DType::Int64)))};
  }
  const Minibatch x = as_sequence(source), indices = op.packed_indices("indices");
  Value step;
  if (x.final_step.second && indices.hint == x.final_step.first) {
    step = x.final_step.second;
  } else if (indices.hint == Hint::FirstIndex ||
             (indices.hint == Hint::LastIndex && !x.axes.lengths)) {
    step = gather(x.value, indices.hint == Hint::FirstIndex ? 0 : -1, 1);
  }
  if (!step) return {indices.with(x.steps_at(indices.value))};
  return {indices.with(indices.axes.steps ? unsqueeze(step, {1}) : step)};
}

/// Steps that land on the same place add up.
Minibatches lower_scatter_packed(Context& op) {
  const Minibatch x = as_sequence(op.operand("X")),
                  indices = as_sequence(op.packed_indices("indices"));
  const DynamicAxes layout = op.layout("layout");
  const Term steps = layout.steps ? Term(layout.steps) : 1;
  const Value places = indices.value + unsqueeze(positions(layout.batch) * steps, {1});
  const Value sample = shape_of(x.value, 2);
  const Value zeros = expand(scalar_like(x.value, 0), {layout.batch * steps, sample});
  const Value y = scatter_nd(zeros, unsqueeze(places, {2}), x.masked(0), "add");
  return {{reshape(y, concatenated(layout.extents(), {sample})), layout}};
}

Minibatches lower_unpack_sequence(Context& op) {
  const Minibatch x = op.operand("X");
  require(bool(x.axes.steps), "its operand is no sequence");
  // It is as long as the longest sequence, which may be shorter than the tensor.
  const auto unpack = [&](Value padded) -> Minibatch {
    if (x.axes.lengths) padded = slice(padded, 1, 0, reduce(Op::ReduceMax, x.axes.lengths));
    return {padded, {x.axes.batch}};
  };
  const Minibatch ones = Minibatch{scalar_like(x.value, 1)}.spread_over(x.axes);
  return {unpack(x.masked(op["sequenceUnpackPaddingValue"].real())), unpack(ones.masked(0))};
}

Minibatches lower_to_sequence(Context& op) {
  const Minibatch x = op.operand("X");
  require(x.axes.count() == 1 && x.rank() > 0,
          "its operand must have a batch axis and a static one");
  if (op.has_operand("layout")) {
    const DynamicAxes layout = op.layout("layout");
    require(bool(layout.steps), "the operand to follow is no sequence");
    const Value steps = slice(x.value, 1, 0, layout.steps);
    return {{reshape(steps, {layout.batch, layout.steps, shape_of(x.value, 2)}), layout}};
  }
  DynamicAxes axes = {x.axes.batch, dim_size(x.value, 1)};
  if (op.has_operand("lengths")) {
    const Minibatch lengths = op.operand("lengths");
    if (lengths.hint != Hint::FullLengths) {
      axes.lengths = cast(lengths.spread_over(x.axes).reshaped({}).value, DType::Int64);
      const Value longest = slice(x.value, 1, 0, reduce(Op::ReduceMax, axes.lengths));
      axes.steps = dim_size(longest, 1);
      return {{longest, axes}};
    }
  }
  return {{x.value, axes}};
}

Minibatches lower_unpack_batch(Context& op) {
  const Minibatch x = op.operand("X");
  require(x.axes.count() == 1, "its operand must have a batch axis, and no sequence axis");
  return {{x.value}};
}

Minibatches lower_to_batch(Context& op) {
  const Minibatch x = op.operand("X");
  require(!x.axes.batch && x.rank() > 0, "its operand must have static axes only");
  return {{x.value, {dim_size(x.value, 0)}}};
}

}  // namespace

Delay::Delay(Context& op) : looks_back(op["looks_back"].flag()), offset(op["offset"].integer()) {
  require(0 < offset && offset <= INT32_MAX, "its offset is {}", offset);
  const double stored = op["initialValue"].real();
  initial = op.has_operand("initial") ? op.operand("initial")
                                      : Minibatch{op.builder().scalar(op.dtype(), stored)};
}

Value Delay::boundary(Value batch, const Terms& sample) const {
  const Value shape = index_vector(batch.builder(), concatenated({batch, offset}, sample));
  const Minibatch state = initial.widened(shape.dim(0).value() - 2);
  if (!state.axes.steps)
    return expand(state.spread_over({batch, scalar_like(batch, 1)}).value, {shape});
  // A sequence gives its nearest steps, or its only one.
  const Value last =
      unsqueeze(state.axes.lengths ? state.axes.lengths : expand(state.axes.steps, {batch}), {1}) -
      1;
  const Value steps = positions(scalar_like(batch, offset));
  const Value nearest =
      state.steps_at(looks_back ? maximum(last + steps + (1 - offset), 0) : minimum(steps, last));
  return expand(nearest, {shape});
}

Lowerings sequence_lowerings() {
  return {
      {"delay", lower_delay},
      {"gather_packed", lower_gather_packed},
      {"packed_index", lower_packed_index},
      {"reconcile", lower_reconcile},
      {"scatter_packed", lower_scatter_packed},
      {"to_batch", lower_to_batch},
      {"to_sequence", lower_to_sequence},
      {"unpack_batch", lower_unpack_batch},
      {"unpack_sequence", lower_unpack_sequence},
      {"where", lower_where},
  };
}

}  // namespace graphferry::frontends::cntk
