#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"

namespace graphferry::frontends::paddle {
namespace {

/// The transition, start and end scores of a tag sequence, which add to the emission scores.
struct Chain {
  Value transitions;  ///< [from, to]
  Term first;
  Term last;
};

/// Runs Viterbi decoding. Returns each sequence's best score, and its tags as [sequences, longest],
/// padded with 0. `emissions` is [sequences, steps, tags].
Values viterbi(Value emissions, Value lengths, const Chain& chain) {
  Builder& builder = emissions.builder();
  lengths = unsqueeze(cast(flatten(lengths), DType::Int64), {1});
  const Value longest = reduce(Op::ReduceMax, lengths);
  const Value tags = positions(dim_size(emissions, 2));

  // Step 0 has no predecessor. There, and past a sequence's end, a tag is its own backpointer.
  const auto advance = [&](Value step, const Values& state) -> Iteration {
    const Value moves = (step > 0) & (step < lengths);
    const Value paths = unsqueeze(state[0], {2}) + chain.transitions;
    const Value best = reduce(Op::ReduceMax, paths, {1}) + gather(emissions, step, 1);
    return {{where(moves, best, state[0])}, {where(moves, argmax(paths, 1), tags)}};
  };
  const Values forward =
      builder.loop(longest, {}, {gather(emissions, 0, 1) + chain.first}, advance);
  const Value totals = forward[0] + chain.last;

  const auto retrace = [&](Value step, const Values& state) -> Iteration {
    return {{gather_elements(gather(forward[1], longest - 1 - step), state[0], 1)},
            {squeeze(state[0], {1})}};
  };
  const Value path = transpose(
      reverse(builder.loop(longest, {}, {argmax(totals, 1, true)}, retrace)[1], 0), {1, 0});
  return {reduce(Op::ReduceMax, totals, {1}), where(positions(longest) < lengths, path, 0)};
}

Values lower_viterbi(Context& op) {
  const Value transitions = op.input("Transition");
  // The last two tags are the start and end tags. Paddle reads a row of the matrix for both.
  const Chain chain = op["include_bos_eos_tag"].flag()
                          ? Chain{transitions, gather(transitions, -1), gather(transitions, -2)}
                          : Chain{transitions, 0, 0};
  return viterbi(op.input("Input"), op.input("Length"), chain);
}

/// Decodes the best tag sequence. If Label is given, returns whether each tag matches it instead.
Values lower_crf_decoding(Context& op) {
  const Value emissions = op.input("Emission");
  const Value weights = op.input("Transition");
  const Value lengths = op.optional_input("Length");
  const Value label = op.optional_input("Label");
  const Chain chain = {slice(weights, 0, 2, kToEnd), gather(weights, 0), gather(weights, 1)};
  const auto judged = [&](Value path) {
    return label ? cast(equal(path, reshape(label, {shape_of(path)})), DType::Int64) : path;
  };
  if (!lengths) {
    const Sequences rows(op, emissions);
    return {
        judged(unsqueeze(rows.unpadded(viterbi(rows.padded(), rows.lengths(), chain)[1]), {1}))};
  }
  const Value path = viterbi(emissions, lengths, chain)[1];
  const Value whole = judged(pad_axis(path, 1, 0, dim_size(emissions, 1) - dim_size(path, 1)));
  return {where(positions(dim_size(emissions, 1)) < unsqueeze(flatten(lengths), {1}), whole, 0)};
}

/// Removes blanks and, with `merge_repeated`, tokens that repeat the previous token.
Values lower_ctc_align(Context& op) {
  const Value x = op.input("Input");
  const Value lengths = op.optional_input("InputLength");
  const int64_t fill = op["padding_value"].integer();
  const auto survivors = [&](Value tokens, Value real) {
    const Value kept = real & ~equal(tokens, op["blank"].integer());
    return op["merge_repeated"].flag()
               ? kept & ~equal(tokens, slice(pad_axis(tokens, 1, 1, 0, -1), 1, 0, -1))
               : kept;
  };
  if (lengths) {
    const Value steps = positions(dim_size(x, 1));
    const Value kept = survivors(x, steps < unsqueeze(cast(flatten(lengths), DType::Int64), {1}));
    const Value counts = count(kept, {1}, true);
    const Value order = top_k(cast(kept, DType::Int32), dim_size(x, 1), 1).indices;
    return {where(steps < counts, gather_elements(x, order, 1), fill), cast(counts, x.dtype())};
  }
  const Sequences rows(op, x);
  const Value tokens = squeeze(rows.padded(), {2});
  const Value kept = survivors(tokens, rows.mask());
  const Value found = gather_nd(tokens, true_indices(kept));
  const Value or_none = pad_axis(found, 0, 0, cast(~any(kept), DType::Int64), -1);
  return {with_lengths(op, unsqueeze(or_none, {1}), count(kept, {1}))};
}

/// Backtracks each beam from the last time step. Both inputs are [steps, batch, beams].
Values lower_gather_tree(Context& op) {
  const Value ids = op.input("Ids");
  const Value parents = cast(op.input("Parents"), DType::Int64);
  const Value steps = dim_size(ids, 0);
  const auto retrace = [&](Value trip, const Values& state) -> Iteration {
    const auto of_beams = [&](Value all) {
      return gather_elements(gather(all, steps - 1 - trip), state[0], 1);
    };
    return {{of_beams(parents)}, {of_beams(ids)}};
  };
  const Value beams = expand(positions(dim_size(ids, 2)), {shape_of(ids, 1)});
  return {reshape(reverse(op.builder().loop(steps, {}, {beams}, retrace)[1], 0), {shape_of(ids)})};
}

}  // namespace

Lowerings decoding_lowerings() {
  return {
      {"crf_decoding", lower_crf_decoding},
      {"ctc_align", lower_ctc_align},
      {"gather_tree", lower_gather_tree},
      {"viterbi", lower_viterbi},
  };
}

}  // namespace graphferry::frontends::paddle
