// Lowers operators that work along the dynamic axes, outside any recurrence.

#include <cfloat>

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {
namespace {

/// Adds a sequence axis of length 1 if `x` has none.
Minibatch as_sequence(const Minibatch& x) {
  require(bool(x.axes.batch), "its operand has no dynamic axes");
  if (x.axes.time_steps) return x;
  return {unsqueeze(x.value, {1}), {x.axes.batch, scalar_like(x.axes.batch, 1)}};
}

Minibatches lower_delay(Context& op) {
  const Delay delay(op);
  const Minibatch given = op.operand("X");
  require(bool(given.axes.time_steps), "its operand is not a sequence");
  // The initial state may have the larger shape.
  const Value one_state = expand(scalar_like(given.value, 0),
                                 {shape_of(delay.initial.value, delay.initial.axes.count())});
  Minibatch x = given.unsqueezed_to(one_state.rank());
  x.value = expand(x.value, {shape_of(one_state)});
  const Value boundary = delay.boundary(x.axes.batch, {shape_of(x.value, 2)});
  Minibatch y = x;
  if (delay.looks_back) {
    y.value = slice(concat({boundary, x.value}, 1), 1, 0, -delay.offset);
  } else if (!x.axes.lengths) {
    y.value = slice(concat({x.value, boundary}, 1), 1, delay.offset, kToEnd);
  } else {
    const Minibatch extended = {concat({x.value, boundary}, 1),
                                {x.axes.batch, x.axes.time_steps + delay.offset}};
    const Value wanted = positions(x.axes.time_steps) + delay.offset;
    const Value beyond = wanted - unsqueeze(x.axes.lengths, {1});
    y.value = extended.steps_at(
        where(beyond < 0, wanted, minimum(beyond, delay.offset - 1) + x.axes.time_steps));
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
  const Value spread = x.axes.count() > layout.count() ? x.value : x.broadcast_to(layout).value;
  // The reshape gives the result the layout's dimensions, because shape inference can't prove that
  // two sequences are equally long.
  Minibatch y = {reshape(spread, concatenated(layout.dims(), {shape_of(x.value, x.axes.count())})),
                 layout};
  y.is_uniform = (x.is_uniform || !x.axes.batch) && !layout.lengths;
  if (number_in(x.value) == 0) y.hint = Hint::Zeros;
  return {y};
}

/// Lowers Where, which repeats each time step's index as many times as its value says. Fractions
/// carry over to the next time step.
Minibatches lower_where(Context& op) {
  const Minibatch given = op.operand("X");
  const Minibatch counts = as_sequence(given).reshaped({});
  const DynamicAxes& axes = counts.axes;
  const bool gives_one_step = op["newDynamicAxes"].ints() == Ints{kBatchAxis};
  Minibatch result = {{}, {axes.batch}};
  if (given.hint == Hint::IsFirst || given.hint == Hint::IsLast) {
    result.hint = given.hint == Hint::IsFirst ? Hint::FirstIndex : Hint::LastIndex;
    const Value last = (axes.lengths ? axes.lengths : axes.time_steps) - 1;
    result.value = expand(given.hint == Hint::IsFirst ? scalar_like(last, 0) : last, {axes.batch});
    if (!gives_one_step) {
      result.value = unsqueeze(result.value, {1});
      result.axes.time_steps = scalar_like(last, 1);
    }
  } else {
    const Value rows = given.is_uniform ? slice(counts.value, 0, 0, 1) : counts.masked(0);
    const double margin = 1 - (op.dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
    const Value due = cumulative_sum(cast(rows, DType::Float64), 1) * margin;
    const Value max_count = gives_one_step ? scalar_like(due, 1) : reduce(Op::ReduceMax, due);
    const Value new_indices =
        emit(Op::Range, {scalar_like(due, 0), max_count, scalar_like(due, 1)});
    // The mask is [sequences, new time steps, old time steps]. A new time step comes from the first
    // old one whose cumulative count exceeds its index.
    const Value is_due = unsqueeze(new_indices, {1}) < unsqueeze(due, {1});
    result.axes.time_steps = dim_size(new_indices, 0);
    result.value = expand(argmax(cast(is_due, DType::Int32), 2), {axes.batch, 1});
    result.value = reshape(result.value, {axes.batch, result.axes.time_steps});
    result.is_uniform = given.is_uniform;
    if (!given.is_uniform) result.axes.lengths = count(any(is_due, {2}), {1});
    if (gives_one_step) result = {squeeze(result.value, {1}), {axes.batch}};
  }
  result.value = cast(result.value, op.dtype());
  return {result};
}

/// Lowers PackedIndex. CNTK's indices depend on how it packs a minibatch, while ours are relative
/// to each sequence.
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
  if (!source.axes.batch) {  // X is a table, such as an embedding, and the indices select rows.
    const Minibatch rows = op.operand("indices").reshaped({});
    return {rows.with(gather(source.value, cast(rows.masked(0), DType::Int64)))};
  }
  const Minibatch x = as_sequence(source), indices = op.packed_indices("indices");
  Value selected;
  if (x.final_step.second && indices.hint == x.final_step.first) {
    selected = x.final_step.second;
  } else if (indices.hint == Hint::FirstIndex ||
             (indices.hint == Hint::LastIndex && !x.axes.lengths)) {
    selected = gather(x.value, indices.hint == Hint::FirstIndex ? 0 : -1, 1);
  }
  if (!selected) return {indices.with(x.steps_at(indices.value))};
  return {indices.with(indices.axes.time_steps ? unsqueeze(selected, {1}) : selected)};
}

/// Lowers ScatterPacked. Time steps that have the same index are summed.
Minibatches lower_scatter_packed(Context& op) {
  const Minibatch x = as_sequence(op.operand("X")),
                  indices = as_sequence(op.packed_indices("indices"));
  const DynamicAxes layout = op.layout("layout");
  const Term time_steps = layout.time_steps ? Term(layout.time_steps) : 1;
  const Value flat_indices = indices.value + unsqueeze(positions(layout.batch) * time_steps, {1});
  const Value sample = shape_of(x.value, 2);
  const Value zeros = expand(scalar_like(x.value, 0), {layout.batch * time_steps, sample});
  const Value y = scatter_nd(zeros, unsqueeze(flat_indices, {2}), x.masked(0), "add");
  return {{reshape(y, concatenated(layout.dims(), {sample})), layout}};
}

Minibatches lower_unpack_sequence(Context& op) {
  const Minibatch x = op.operand("X");
  require(bool(x.axes.time_steps), "its operand is not a sequence");
  // The result is as long as the longest sequence, which may be shorter than the tensor.
  const auto unpack = [&](Value padded) -> Minibatch {
    if (x.axes.lengths) padded = slice(padded, 1, 0, reduce(Op::ReduceMax, x.axes.lengths));
    return {padded, {x.axes.batch}};
  };
  const Minibatch ones = Minibatch{scalar_like(x.value, 1)}.broadcast_to(x.axes);
  return {unpack(x.masked(op["sequenceUnpackPaddingValue"].real())), unpack(ones.masked(0))};
}

Minibatches lower_to_sequence(Context& op) {
  const Minibatch x = op.operand("X");
  require(x.axes.count() == 1 && x.rank() > 0,
          "its operand must have a batch axis and a static one");
  if (op.has_operand("layout")) {
    const DynamicAxes layout = op.layout("layout");
    require(bool(layout.time_steps), "the layout operand is not a sequence");
    const Value time_steps = slice(x.value, 1, 0, layout.time_steps);
    return {{reshape(time_steps, {layout.batch, layout.time_steps, shape_of(x.value, 2)}), layout}};
  }
  DynamicAxes axes = {x.axes.batch, dim_size(x.value, 1)};
  if (op.has_operand("lengths")) {
    const Minibatch lengths = op.operand("lengths");
    if (lengths.hint != Hint::FullLengths) {
      axes.lengths = cast(lengths.broadcast_to(x.axes).reshaped({}).value, DType::Int64);
      const Value longest = slice(x.value, 1, 0, reduce(Op::ReduceMax, axes.lengths));
      axes.time_steps = dim_size(longest, 1);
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
  const Minibatch state = initial.unsqueezed_to(shape.dim(0).value() - 2);
  if (!state.axes.time_steps)
    return expand(state.broadcast_to({batch, scalar_like(batch, 1)}).value, {shape});
  // An initial state that is a sequence supplies its nearest time steps, or repeats its only one.
  const Value last =
      unsqueeze(state.axes.lengths ? state.axes.lengths : expand(state.axes.time_steps, {batch}),
                {1}) -
      1;
  const Value time_steps = positions(scalar_like(batch, offset));
  const Value nearest = state.steps_at(looks_back ? maximum(last + time_steps + (1 - offset), 0)
                                                  : minimum(time_steps, last));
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
