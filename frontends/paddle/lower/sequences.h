#pragma once

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {

/// A tensor whose rows are concatenated sequences, which Fluid calls "level of detail" (LoD). A
/// model input is one sequence, but operators such as sequence_unpad and generate_proposals produce
/// several.
class Sequences {
 public:
  Sequences(Context& op, Value rows);
  /// If `lengths` is absent, the lengths in the notes of `rows` are used.
  Sequences(Context& op, Value rows, Value lengths);

  Value rows() const { return rows_; }
  Value lengths() const { return lengths_; }
  /// Returns the index of each sequence's first row.
  Value starts() const;
  /// Returns the index of the sequence that each row belongs to.
  Value owners() const;
  /// Returns a [sequences, steps] mask that is false where `padded` has padding.
  Value mask() const;

  /// Returns the rows padded to [sequences, steps, ...].
  Value padded(Term fill = 0) const;
  /// Undoes `padded`, for any tensor whose first axes are [sequences, steps].
  Value unpadded(Value padded) const;
  /// Reverses the order within each sequence, for any tensor with these rows.
  Value reversed(Value rows) const;

 private:
  bool is_single() const { return lengths_.dim(0) == 1; }

  Value rows_;
  Value lengths_;
};

/// Returns a copy of `rows` that later operators treat as sequences of these lengths.
Value with_lengths(Context& op, Value rows, Value lengths);

}  // namespace graphferry::frontends::paddle
