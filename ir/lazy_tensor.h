#pragma once

#include <functional>
#include <mutex>

#include "ir/tensor.h"

// Weights pass through a conversion in parts, so that none has to be in memory whole.
namespace graphferry::ir {

/// A part of a tensor: on each axis, `extents` elements from `corner` on.
struct Box {
  static Box whole(const Ints& shape) { return {Ints(shape.size(), 0), shape}; }

  Ints corner;
  Ints extents;
};

/// How to compute any part of a deferred tensor. It must not fail, since it runs long after the
/// node that it stands for was folded.
class Recipe {
 public:
  /// Whoever would pass this computes the result at once. It bounds both the depth of the calls,
  /// and how often an operand that is used twice is computed again.
  static constexpr int64_t kMostSteps = 64;

  /// `steps` counts the recipes that one call of `compute` runs, this one included.
  Recipe(int64_t steps, std::function<Tensor(const Box&)> compute)
      : steps(steps), compute(std::move(compute)) {}

  /// All the elements, computed once and kept.
  const Tensor& kept(const Ints& shape) const;

  const int64_t steps;
  const std::function<Tensor(const Box&)> compute;

 private:
  mutable std::once_flag once_;
  mutable Tensor kept_;
};

/// The distance in elements between neighbours on each axis of a row-major tensor.
Ints strides_of(const Ints& shape);

/// A tensor of which `compute` gives any box that is not empty, stored and aligned.
Tensor deferred(DType dtype, const Ints& shape, int64_t steps,
                std::function<Tensor(const Box&)> compute);
/// The steps of a tensor's recipe, or 0 if it is stored.
int64_t steps_of(const Tensor& tensor);
/// Those elements, stored and aligned. The pages of a file that they came from don't stay resident.
Tensor part_of(const Tensor& tensor, const Box& box);
/// Gives `visit` all the elements in order, a few megabytes at a time, in tensors of any shape
/// that may be unaligned.
void for_each_piece(const Tensor& tensor, const std::function<void(const Tensor&)>& visit);
/// Whether `test` holds of every piece. It stops at the first of which it doesn't.
bool all_pieces(const Tensor& tensor, const std::function<bool(const Tensor&)>& test);
/// Whether every element keeps its value in that type.
bool casts_exactly(const Tensor& tensor, DType dtype);

/// Like `cast`, but a large result is deferred.
Tensor deferred_cast(const Tensor& tensor, DType dtype);
/// What `reshaped` does with a deferred tensor. The shapes have the same number of elements.
Tensor deferred_reshape(const Tensor& tensor, const Ints& shape);
/// The tensors, which are not empty, joined along an axis.
Tensor deferred_concatenation(const Tensors& parts, int64_t axis);
/// The elements of a box, which is not empty.
Tensor deferred_part(const Tensor& tensor, const Box& box);

}  // namespace graphferry::ir
