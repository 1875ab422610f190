#pragma once

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {

/// A tensor whose rows are sequences laid end to end: Fluid's "level of detail". A model's input is
/// one sequence, but operators such as sequence_unpad and generate_proposals make several.
class Sequences {
 public:
  Sequences(Context& op, Value rows);
  /// `lengths` may be absent, and then those that travel with the rows count.
  Sequences(Context& op, Value rows, Value lengths);

  Value rows() const { return rows_; }
  Value lengths() const { return lengths_; }
  /// The first row of each sequence.
  Value starts() const;
  /// The sequence that each row is in.
  Value owners() const;
  /// Which steps of `padded` are real, as [sequences, steps].
  Value mask() const;

  /// The rows as [sequences, steps, ...].
  Value padded(Term fill = 0) const;
  /// The inverse, for any tensor with those two axes.
  Value unpadded(Value padded) const;
  /// Reverses the order within each sequence, for any tensor with these rows.
  Value reversed(Value rows) const;

 private:
  bool is_single() const { return lengths_.dim(0) == 1; }

  Value rows_;
  Value lengths_;
};

/// A copy of `rows` that later operators will see as sequences of these lengths.
Value with_lengths(Context& op, Value rows, Value lengths);

}  // namespace graphferry::frontends::paddle
