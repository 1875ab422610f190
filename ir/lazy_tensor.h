#pragma once

#include <functional>
#include <mutex>

#include "ir/tensor.h"

// Lazy tensors let weights stream through a conversion in chunks, so that none has to be in memory
// all at once.
namespace graphferry::ir {

/// A rectangular slice of a tensor.
struct TensorSlice {
  static TensorSlice whole(const Ints& shape) { return {Ints(shape.size(), 0), shape}; }

  Ints starts;
  Ints sizes;
};

/// Computes any slice of a lazy tensor on demand. It must not fail, since it runs long after its
/// node was folded.
class LazyTensor {
 public:
  /// A result that would exceed this depth is computed eagerly. The limit bounds both the recursion
  /// and how often an operand that is used twice is recomputed.
  static constexpr int64_t kMaxDepth = 64;

  /// `depth` counts the lazy tensors that one call of `compute` evaluates, including this one.
  LazyTensor(int64_t depth, std::function<Tensor(const TensorSlice&)> compute)
      : depth(depth), compute(std::move(compute)) {}

  /// Computes all elements on the first call, and caches them.
  const Tensor& kept(const Ints& shape) const;

  const int64_t depth;
  const std::function<Tensor(const TensorSlice&)> compute;

 private:
  mutable std::once_flag once_;
  mutable Tensor kept_;
};

/// The distance in elements between neighbours on each axis of a row-major tensor.
Ints strides_of(const Ints& shape);

/// Creates a lazy tensor. `compute` must return any non-empty slice as a stored, aligned tensor.
Tensor lazy_tensor(DType dtype, const Ints& shape, int64_t depth,
                   std::function<Tensor(const TensorSlice&)> compute);
/// Returns how many lazy tensors a read of this tensor evaluates, or 0 if it is stored.
int64_t depth_of(const Tensor& tensor);
/// Returns a slice as a stored, aligned tensor. File pages that it reads don't stay resident.
Tensor read_slice(const Tensor& tensor, const TensorSlice& slice);
/// Calls `visit` on all elements in order, in chunks of a few megabytes. A chunk may have any shape
/// and may be unaligned.
void for_each_chunk(const Tensor& tensor, const std::function<void(const Tensor&)>& visit);
/// Whether `test` is true for every chunk. Stops at the first chunk that fails.
bool all_chunks(const Tensor& tensor, const std::function<bool(const Tensor&)>& test);
/// Whether every element keeps its value in that type.
bool casts_exactly(const Tensor& tensor, DType dtype);

/// Like `Tensor::cast`, but a large result is lazy.
Tensor lazy_cast(const Tensor& tensor, DType dtype);
/// Implements `Tensor::reshaped` for a lazy tensor. The number of elements must not change.
Tensor lazy_reshape(const Tensor& tensor, const Ints& shape);
/// Lazily concatenates non-empty tensors along an axis.
Tensor lazy_concat(const Tensors& parts, int64_t axis);
/// Returns a non-empty slice as a lazy tensor.
Tensor lazy_slice(const Tensor& tensor, const TensorSlice& slice);

}  // namespace graphferry::ir
