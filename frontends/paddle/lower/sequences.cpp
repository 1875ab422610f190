#include "frontends/paddle/lower/sequences.h"

namespace graphferry::frontends::paddle {

Sequences::Sequences(Context& op, Value rows) : Sequences(op, rows, {}) {}

Sequences::Sequences(Context& op, Value rows, Value lengths) : rows_(rows) {
  if (!lengths) lengths = op.notes(rows).lengths;
  lengths_ = index_vector(op.builder(), {lengths ? lengths : dim_size(rows, 0)});
}

Value Sequences::starts() const {
  return is_single() ? rows_.builder().integers({0}) : cumulative_sum(lengths_, 0, true);
}

Value Sequences::owners() const {
  return is_single() ? expand(scalar_like(lengths_, 0), {dim_size(rows_, 0)})
                     : run_numbers(lengths_);
}

Value Sequences::mask() const {
  return positions(reduce(Op::ReduceMax, lengths_)) < unsqueeze(lengths_, {1});
}

Value Sequences::padded(Term fill) const {
  if (is_single()) return unsqueeze(rows_, {0});
  const Value real = mask();
  const Value index = unsqueeze(starts(), {1}) + positions_along(real, 1);
  return gather(pad_axis(rows_, 0, 0, 1, fill), where(real, index, -1));
}

Value Sequences::unpadded(Value padded) const {
  if (is_single()) return squeeze(padded, {0});
  return gather(flatten(padded, 0, 2), true_positions(flatten(mask())));
}

Value Sequences::reversed(Value rows) const {
  if (is_single()) return reverse(rows, 0);
  return gather(rows, gather(starts() * 2 + lengths_ - 1, owners()) - positions(dim_size(rows, 0)));
}

Value with_lengths(Context& op, Value rows, Value lengths) {
  rows = distinct(rows);
  op.notes(rows).lengths = lengths;
  return rows;
}

}  // namespace graphferry::frontends::paddle
