#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"

namespace graphferry::frontends::paddle {
namespace {

Values lower_lod_reset(Context& op) {
  const Value x = op.input("X");
  const Value y = op.optional_input("Y");
  const Value listed = op.vector("target_lod");
  // If Y has sequence lengths, X takes them. Otherwise Y's values are the sequence offsets.
  if (y && (op.notes(y).lengths || y.dtype() != DType::Int32))
    return {with_lengths(op, x, Sequences(op, y).lengths())};
  const Value offsets = y ? flatten(y) : listed;
  return {with_lengths(op, x, slice(offsets, 0, 1, kToEnd) - slice(offsets, 0, 0, -1))};
}

Values lower_sequence_pool(Context& op) {
  const Sequences x(op, op.input("X"));
  const std::string kind = op["pooltype"].text();
  const Value lengths = unsqueeze_back(cast(x.lengths(), x.rows().dtype()), x.rows().rank());
  const Value pooled = [&] {
    if (kind == "SUM") return sum(x.padded(), {1});
    if (kind == "AVERAGE") return sum(x.padded(), {1}) / lengths;
    if (kind == "SQRT") return sum(x.padded(), {1}) / sqrt(lengths);
    if (kind == "MAX") return reduce(Op::ReduceMax, x.padded(-HUGE_VAL), {1});
    require(kind == "FIRST" || kind == "LAST", "there is no pooling type '{}'", kind);
    // The padding row gives empty sequences a valid index to gather.
    return gather(pad_axis(x.rows(), 0, 0, 1),
                  kind == "FIRST" ? x.starts() : x.starts() + x.lengths() - 1);
  }();
  const Value y = where(lengths > 0, pooled, op["pad_value"].real());
  return {with_lengths(op, y, filled_like(x.lengths(), 1))};
}

Values lower_sequence_softmax(Context& op) {
  const Sequences x(op, op.input("X"));
  return {x.unpadded(emit(Op::Softmax, {x.padded(-HUGE_VAL)}, {{"axis", 1}}))};
}

Values lower_sequence_reverse(Context& op) {
  const Sequences x(op, op.input("X"));
  return {x.reversed(x.rows())};
}

/// Returns each time step's context window, as [sequences, steps, length, width]. The window has
/// `length` rows, and begins at offset `start` from the time step.
Value contexts(Value padded, int64_t start, int64_t length) {
  const int64_t before = std::max<int64_t>(checked_multiply(start, -1), 0);
  const Value wide =
      pad_axis(padded, 1, before, std::max<int64_t>(checked_add(start, length) - 1, 0));
  const Value steps = positions(dim_size(padded, 1));
  return gather(
      wide, unsqueeze(steps, {1}) + (positions(scalar_like(steps, length)) + (start + before)), 1);
}

Values lower_sequence_conv(Context& op) {
  const Sequences x(op, op.input("X"));
  const Value windows = contexts(x.padded(), op["start"].integer(), positive(op, "length"));
  return {matmul(x.unpadded(flatten(windows, 2)), op.input("Filter"))};
}

Values lower_row_conv(Context& op) {
  const Value filter = op.input("Filter");
  const auto look_ahead = [&](Value padded) {
    return sum(contexts(padded, 0, static_dim(filter, 0)) * filter, {2});
  };
  if (op.input("X").rank() == 3) return {look_ahead(op.input("X"))};
  const Sequences x(op, op.input("X"));
  return {x.unpadded(look_ahead(x.padded()))};
}

/// Gathers the row ranges with these starts and lengths, as the sequences of a new tensor.
Value runs_of(Context& op, Value rows, Value starts, Value lengths) {
  const Value owners = run_numbers(lengths);
  const Value shifts = starts - cumulative_sum(lengths, 0, true);
  return with_lengths(op, gather(rows, positions(dim_size(owners, 0)) + gather(shifts, owners)),
                      lengths);
}

/// Repeats each row of X as often as the matching sequence of Y has rows.
Values lower_sequence_expand_as(Context& op) {
  const Sequences y(op, op.input("Y"));
  return {with_lengths(op, gather(op.input("X"), y.owners()), y.lengths())};
}

/// Repeats each sequence of X as often as the matching sequence of Y has rows.
Values lower_sequence_expand(Context& op) {
  const Sequences x(op, op.input("X"));
  const Sequences y(op, op.input("Y"));
  if (op["ref_level"].integer() > 0) refuse("sequences of sequences are not supported");
  // If X has no sequence lengths, Paddle treats each row as a sequence. Y then has one sequence for
  // each row of X.
  const Value by_row = equal(dim_size(x.rows(), 0), dim_size(y.lengths(), 0));
  const Value lengths = op.notes(x.rows()).lengths
                            ? x.lengths()
                            : where(by_row, filled_like(y.lengths(), 1), x.lengths());
  return {runs_of(op, x.rows(), gather(cumulative_sum(lengths, 0, true), y.owners()),
                  gather(lengths, y.owners()))};
}

Values lower_sequence_concat(Context& op) {
  Values padded;
  Values masks;
  for (Value rows : op.inputs("X")) {
    const Sequences part(op, rows);
    padded.push_back(part.padded());
    masks.push_back(part.mask());
  }
  const Value mask = concat(masks, 1);
  return {with_lengths(op, gather_nd(concat(padded, 1), true_indices(mask)), count(mask, {1}))};
}

Values lower_sequence_slice(Context& op) {
  const Sequences x(op, op.input("X"));
  return {
      runs_of(op, x.rows(), x.starts() + flatten(op.input("Offset")), flatten(op.input("Length")))};
}

Values lower_sequence_reshape(Context& op) {
  const Sequences x(op, op.input("X"));
  const int64_t width = positive(op, "new_dim");
  return {with_lengths(op, reshape(x.rows(), {-1, width}),
                       x.lengths() * dim_size(x.rows(), 1) / width)};
}

Values lower_sequence_pad(Context& op) {
  const Sequences x(op, op.input("X"));
  const int64_t steps = op["padded_length"].integer();
  Value padded = x.padded();
  if (steps >= 0) padded = pad_axis(padded, 1, 0, steps - dim_size(padded, 1));
  const Value real = positions_along(padded, 1) < unsqueeze_back(x.lengths(), padded.rank());
  return {where(real, padded, op.input("PadValue")), x.lengths()};
}

Values lower_sequence_unpad(Context& op) {
  const Value x = unsqueeze_back(op.input("X"), 3);
  const Value lengths = cast(flatten(op.input("Length")), DType::Int64);
  return {with_lengths(
      op, gather_nd(x, true_indices(positions(dim_size(x, 1)) < unsqueeze(lengths, {1}))),
      lengths)};
}

/// Converts each image to the sequence of its sliding windows.
Values lower_image_to_sequence(Context& op) {
  const Value windows =
      image_windows(op.input("X"), ints_of(op, "kernels", 2), ints_of(op, "strides", 2), {1, 1},
                    ints_of(op, "paddings", 4));
  const Value rows = flatten(flatten(transpose(windows, {0, 4, 5, 1, 2, 3}), 3), 0, 3);
  return {with_lengths(op, rows, expand(num_elements(windows, 4), {dim_size(windows, 0)}))};
}

Values lower_position_encoding(Context& op) {
  const auto encoded = [&](Value x) {
    const int64_t half = static_dim(x, 2) / 2;
    const Value rank = cast(positions(dim_size(x, 2) / 2), DType::Float32);
    const Value periods = half > 1 ? power(10000, rank / (half - 1)) : rank + 10000;
    const Value angles = unsqueeze(cast(positions(dim_size(x, 1)), DType::Float32), {1}) / periods;
    const Value waves =
        cast(concat({emit(Op::Sin, {angles}), emit(Op::Cos, {angles})}, 1), x.dtype());
    return x * op["alpha"].real() + waves * op["beta"].real();
  };
  if (op.input("X").rank() == 3) return {encoded(op.input("X"))};
  const Sequences x(op, op.input("X"));
  return {x.unpadded(encoded(x.padded()))};
}

/// Lowers `cvm`. The first two columns are show and click counts, which are converted to logarithms
/// or dropped.
Values lower_click_features(Context& op) {
  const Value x = op.input("X");
  const Value rest = slice(x, 1, 2, kToEnd);
  if (!op["use_cvm"].flag()) return {rest};
  const Value shows = log(slice(x, 1, 0, 1) + 1);
  return {concat({shows, log(slice(x, 1, 1, 2) + 1) - shows, rest}, 1)};
}

}  // namespace

Lowerings sequence_lowerings() {
  return {
      {"click_features", lower_click_features},
      {"image_to_sequence", lower_image_to_sequence},
      {"lod_reset", lower_lod_reset},
      {"position_encoding", lower_position_encoding},
      {"row_conv", lower_row_conv},
      {"sequence_concat", lower_sequence_concat},
      {"sequence_conv", lower_sequence_conv},
      {"sequence_expand", lower_sequence_expand},
      {"sequence_expand_as", lower_sequence_expand_as},
      {"sequence_pad", lower_sequence_pad},
      {"sequence_pool", lower_sequence_pool},
      {"sequence_reshape", lower_sequence_reshape},
      {"sequence_reverse", lower_sequence_reverse},
      {"sequence_slice", lower_sequence_slice},
      {"sequence_softmax", lower_sequence_softmax},
      {"sequence_unpad", lower_sequence_unpad},
  };
}

}  // namespace graphferry::frontends::paddle
