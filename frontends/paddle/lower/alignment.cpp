// Losses and distances that range over all the alignments of two sequences.

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/scan.h"

namespace graphferry::frontends::paddle {
namespace {

/// Stands for the logarithm of 0. Unlike infinity, it can be subtracted from itself.
constexpr double kImpossible = -1e30;

/// Returns the length of each sequence of the batch, as a column.
Value lengths_in(Context& op, std::string_view slot) {
  if (!op.optional_input(slot)) refuse("it needs padded sequences, with their lengths in {}", slot);
  return reshape(cast(op.input(slot), DType::Int64), {-1, 1});
}

/// Moves each row to the right, and fills its start.
Value shifted(Value rows, int64_t distance, Term fill) {
  return reshape(slice(pad_axis(rows, 1, distance, 0, fill), 1, 0, -distance), {shape_of(rows)});
}

/// Runs a recurrence on a row for each sequence. A row stays as it is after its number of `steps`.
Value recur(Value rows, Value steps, const std::function<Value(Value step, Value rows)>& next) {
  const auto body = [&](Value step, const Values& state) -> Iteration {
    return {{reshape(where(step < steps, next(step, state[0]), state[0]), {shape_of(rows)})}};
  };
  const Value longest = reduce(Op::ReduceMax, index_vector(rows.builder(), {steps, 0}));
  return reshape(rows.builder().loop(longest, {}, {rows}, body)[0], {shape_of(rows)});
}

/// Returns the labels, with 0 in place of their padding, which may be any number.
Value labels_in(Context& op, std::string_view slot, Value lengths) {
  const Value labels = cast(op.input(slot), DType::Int64);
  return where(positions_along(labels, 1) < lengths, labels, 0);
}

/// Computes the CTC loss of logits that are [time, batch, classes]. It is 0 where the labels don't
/// fit in the time, as in warp-ctc.
Values lower_ctc_loss(Context& op) {
  const Value times = lengths_in(op, "LogitsLength"), lengths = lengths_in(op, "LabelLength");
  const Value scores = emit(Op::LogSoftmax, {float64_input(op, "Logits")}, {{"axis", 2}});
  const Value labels = labels_in(op, "Label", lengths);
  const int64_t blank = op["blank"].integer();
  // The states are the labels, with a blank before, between and after them.
  const Value states =
      pad_axis(flatten(stack({filled_like(labels, blank), labels}, 2), 1), 1, 0, 1, blank);
  const Value may_skip = ~equal(states, shifted(states, 2, blank));
  const Value start =
      where(equal(positions_along(states, 1), 0), scalar_like(scores, 0), kImpossible);
  const Value totals =
      recur(expand(start, {shape_of(states)}), times, [&](Value time, Value before) {
        const Value skipping = where(may_skip, shifted(before, 2, kImpossible), kImpossible);
        return log_add_exp(log_add_exp(before, shifted(before, 1, kImpossible)), skipping) +
               gather_elements(gather(scores, time), states, 1);
      });
  const Value total =
      gather_elements(log_add_exp(totals, shifted(totals, 1, kImpossible)), lengths * 2, 1);
  const Value repeats =
      equal(labels, shifted(labels, 1, -1)) & (positions_along(labels, 1) < lengths);
  const Value fits = lengths + count(repeats, {1}, true) <= times;
  return {cast(where(fits, -total, 0), op.input("Logits").dtype())};
}

/// Computes the transducer loss. The input is [batch, time, labels + 1, classes], which Paddle's
/// CPU kernel takes to be log probabilities.
Values lower_transducer_loss(Context& op) {
  constexpr double kMinScore = -1e9;  // Differences of sums of scores must stay accurate.
  const Value times = lengths_in(op, "input_lengths"), lengths = lengths_in(op, "label_lengths");
  const Value scores = float64_input(op, "input");
  const Value labels = unsqueeze(labels_in(op, "label", lengths), {2});
  const Value start =
      where(equal(positions(dim_size(scores, 2)), 0), scalar_like(scores, 0), kImpossible);
  const Value initial = expand(start, {dim_size(scores, 0), dim_size(scores, 2)});
  // At each time, any number of labels is emitted, and then a blank.
  const Value totals = recur(initial, times, [&](Value time, Value before) {
    const Value now = maximum(gather(scores, time, 1), kMinScore);
    const Value emitted = squeeze(gather_elements(slice(now, 1, 0, -1), labels, 2), {2});
    const Value prefixes = cumulative_sum(pad_axis(emitted, 1, 1, 0), 1);
    return cumulative_log_sum_exp(before - prefixes, 1) + prefixes +
           gather(now, op["blank"].integer(), 2);
  });
  return {cast(-flatten(gather_elements(totals, lengths, 1)), op.input("input").dtype())};
}

Values lower_edit_distance(Context& op) {
  const Value steps = lengths_in(op, "HypsLength"), lengths = lengths_in(op, "RefsLength");
  const Value hypotheses = op.input("Hyps"), references = pad_axis(op.input("Refs"), 1, 1, 0);
  const Value columns = cast(positions(dim_size(references, 1)), DType::Float32);
  const Value distances =
      recur(expand(columns, {shape_of(references)}), steps, [&](Value step, Value above) {
        const Value differs = ~equal(references, gather(hypotheses, flatten(step), 1));
        const Value direct =
            minimum(above + 1, shifted(above, 1, -kImpossible) + cast(differs, DType::Float32));
        // An insertion costs 1 for each column that it crosses.
        return scan_along(direct - columns, 1, Op::Min, 0, false) + columns;
      });
  const Value distance = gather_elements(distances, lengths, 1);
  return {shape_of(hypotheses, 0, 1),
          op["normalized"].flag() ? distance / cast(lengths, DType::Float32) : distance};
}

}  // namespace

Lowerings alignment_lowerings() {
  return {
      {"ctc_loss", lower_ctc_loss},
      {"edit_distance", lower_edit_distance},
      {"transducer_loss", lower_transducer_loss},
  };
}

}  // namespace graphferry::frontends::paddle
