#pragma once

#include "backends/common/target.h"
#include "backends/paddle/emptiness.h"
#include "backends/paddle/forms.h"
#include "ir/analysis/sign.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "ir/lazy_tensor.h"
#include "ir/schema.h"

// Legalization patterns that the export table can't express, because they depend on shapes, on
// constants, or on how Paddle's kernels differ from the IR.
namespace graphferry::backends::paddle {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

struct PatternFamily {
  /// These run until no node changes, so they may build any operator.
  common::Patterns rewrites;
  /// These handle cases that are known only at run time, such as a negative index. They run once,
  /// after the rewrites, so they may build only operators that need no further rewriting.
  common::Patterns adaptations;
};

PatternFamily arithmetic_patterns();
PatternFamily image_patterns();
PatternFamily indexing_patterns();
PatternFamily layer_patterns();
PatternFamily layout_patterns();
PatternFamily quantization_patterns();
PatternFamily sequence_patterns();

/// For Paddle Lite, the first of these join the rewrites, and the others follow the adaptations.
common::Patterns lite_patterns();
common::Patterns lite_final_patterns();
common::Patterns lite_broadcasts();

/// Keeps from oneDNN the operators that it gets wrong. These run last.
common::Patterns onednn_patterns();
/// Removes the casts to float32 and back that those patterns put between operators that move data.
Graph merge_float64_casts(const Graph& graph, const Folding& folding);

/// Pads operands that may be empty, for kernels that fail on them. Runs once, after the
/// adaptations.
Values guard_against_empty(const Match& match);
/// The cases of `guard_against_empty` for Reshape and Expand in Paddle 2.
Values guard_reshape(const Match& match);
Values guard_expand(const Match& match);

/// The versions of the targets. Lite has a part of Paddle 2's operators.
inline constexpr int64_t kLite = 1, kPaddle2 = 2, kPaddle3 = 3;

inline bool is_paddle_2(const Match& match) { return match.version <= kPaddle2; }

/// Returns the axes of a value of the old graph that may be empty and need a guard.
inline const Ints& empty_axes(const Match& match, Value value) {
  return match.analysis<Emptiness>().axes(value);
}

/// Returns an operand as int64 indices, with `size` added to negative ones. Adaptations may use it.
Value nonnegative_indices(const Match& match, size_t operand, Value size);
/// Returns, as a vector, the position in the flattened data of each element that a GatherElements
/// or a ScatterElements accesses.
Value flat_positions(const Match& match);
/// Returns, as a vector, the row that each index of a ScatterND selects once the indexed axes are
/// merged.
Value flat_rows(const Match& match);
/// Rewrites a GatherElements as a Gather from the flattened data.
Values gather_flattened(const Match& match);
/// Casts indices to int64, and adds `size` to the negative ones.
Value from_front(Value indices, Value size);
/// Pads one axis by repeating its ends, or by reflecting it. A negative amount crops.
Value pad_by_gathering(Value x, int64_t axis, Value before, Value after, bool reflects);
/// Expands all operands to their common broadcast shape, except in their last `kept` axes.
/// Adaptations may use it.
Values broadcast_together(const Values& operands, int64_t kept = 0);

/// Whether a scalar is a constant that Paddle's float32 attributes hold exactly.
inline bool fits_float32(Value scalar) {
  const ir::Tensor& value = scalar.constant();
  return value && value.cast(DType::Float32).cast(value.dtype()).bytes() == value.bytes() &&
         (is_float(value.dtype()) || value.to_floats()[0] < 0x1p30);
}

/// Whether the value is a constant with this number in every element.
inline bool is_all(Value value, double number) {
  return value.constant() && all_chunks(value.constant(), [&](const ir::Tensor& chunk) {
           return std::ranges::count(chunk.to_floats(), number) == chunk.size();
         });
}

}  // namespace graphferry::backends::paddle
