#pragma once

#include <functional>
#include <mutex>

#include "ir/tensor.h"

// Weights pass through a conversion in parts, so that none has to be in memory whole.
namespace graphferry::ir {

/// A part of a tensor: on each axis, `extents` elements from `corner` on.
struct TensorSlice {
  static TensorSlice whole(const Ints& shape) { return {Ints(shape.size(), 0), shape}; }

  Ints corner;
  Ints extents;
};

/// How to compute any part of a deferred tensor. It must not fail, since it runs long after the
/// node that it stands for was folded.
class LazyTensor {
 public:
  /// Whoever would pass this computes the result at once. It bounds both the depth of the calls,
  /// and how often an operand that is used twice is computed again.
  static constexpr int64_t kMaxSteps = 64;

  /// `steps` counts the recipes that one call of `compute` runs, this one included.
  LazyTensor(int64_t steps, std::function<Tensor(const TensorSlice&)> compute)
      : steps(steps), compute(std::move(compute)) {}

  /// All the elements, computed once and kept.
  const Tensor& kept(const Ints& shape) const;

  const int64_t steps;
  const std::function<Tensor(const TensorSlice&)> compute;

 private:
  mutable std::once_flag once_;
  mutable Tensor kept_;
};

/// The distance in elements between neighbours on each axis of a row-major tensor.
Ints strides_of(const Ints& shape);

/// A tensor of which `compute` gives any box that is not empty, stored and aligned.
Tensor lazy_tensor(DType dtype, const Ints& shape, int64_t steps,
                   std::function<Tensor(const TensorSlice&)> compute);
/// The steps of a tensor's recipe, or 0 if it is stored.
int64_t depth_of(const Tensor& tensor);
/// Those elements, stored and aligned. The pages of a file that they came from don't stay resident.
Tensor read_slice(const Tensor& tensor, const TensorSlice& box);
/// Gives `visit` all the elements in order, a few megabytes at a time, in tensors of any shape
/// that may be unaligned.
void for_each_chunk(const Tensor& tensor, const std::function<void(const Tensor&)>& visit);
/// Whether `test` holds of every piece. It stops at the first of which it doesn't.
bool all_chunks(const Tensor& tensor, const std::function<bool(const Tensor&)>& test);
/// Whether every element keeps its value in that type.
bool casts_exactly(const Tensor& tensor, DType dtype);

/// Like `cast`, but a large result is deferred.
Tensor lazy_cast(const Tensor& tensor, DType dtype);
/// What `reshaped` does with a deferred tensor. The shapes have the same number of elements.
Tensor lazy_reshape(const Tensor& tensor, const Ints& shape);
/// The tensors, which are not empty, joined along an axis.
Tensor lazy_concat(const Tensors& parts, int64_t axis);
/// The elements of a box, which is not empty.
Tensor lazy_slice(const Tensor& tensor, const TensorSlice& box);

}  // namespace graphferry::ir
