#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/dtype.h"
#include "support/lists.h"

namespace graphferry::ir {

class LazyTensor;

/// A dense, row-major tensor. Copies share the bytes, which only their creator may write.
///
/// A lazy tensor computes its bytes on demand (`ir/lazy_tensor.h`). Reading it through `bytes`,
/// `data` or `elements` computes and caches all of it, so read a large constant in chunks instead.
class Tensor {
 public:
  /// Creates an absent tensor, which stands for an omitted optional operand.
  Tensor() = default;

  static Tensor uninitialized(DType dtype, Ints shape);
  static Tensor zeros(DType dtype, Ints shape);
  /// A view of bytes that something else owns, typically a mapped file. They may be unaligned.
  static Tensor view(DType dtype, Ints shape, std::shared_ptr<const void> bytes);
  static Tensor copy_of(DType dtype, Ints shape, std::string_view bytes);
  static Tensor from_lazy(DType dtype, Ints shape, std::shared_ptr<const LazyTensor> lazy);

  template <typename T>
  static Tensor of(const std::vector<T>& values, Ints shape) {
    Tensor tensor = uninitialized(dtype_of<T>(), {std::ssize(values)});
    std::copy(values.begin(), values.end(), tensor.mutable_data<T>());
    return tensor.reshaped(std::move(shape));
  }
  template <typename T>
  static Tensor of(const std::vector<T>& values) {
    return of(values, {std::ssize(values)});
  }

  explicit operator bool() const { return size_ >= 0; }
  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t dim(int64_t axis) const { return shape_[normalize_axis(axis, rank())]; }
  /// The number of elements.
  int64_t size() const { return size_; }
  std::string_view bytes() const;

  /// Typed access needs aligned bytes: see `aligned`.
  template <typename T>
  const T* data() const {
    return static_cast<const T*>(lazy_ ? computed_data() : data_.get());
  }
  template <typename T>
  T* mutable_data() {
    return const_cast<T*>(data<T>());
  }
  template <typename T>
  std::span<const T> elements() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }

  /// Returns null unless the tensor is lazy.
  const LazyTensor* lazy() const { return lazy_.get(); }
  /// Returns an owning pointer to the first byte, or null if the tensor is lazy.
  const std::shared_ptr<const void>& storage() const { return data_; }

  /// Returns this tensor, or a stored copy if it is lazy or its bytes are unaligned.
  Tensor aligned() const;
  Tensor clone() const;
  Tensor reshaped(Ints shape) const;
  /// Floats become integers by truncation, and integers wrap. The result is aligned.
  Tensor cast(DType dtype) const;
  Ints to_ints() const;
  Floats to_floats() const;

 private:
  Tensor(DType dtype, Ints shape);
  const void* computed_data() const;

  DType dtype_ = DType::Float32;
  Ints shape_;
  int64_t size_ = -1;
  std::shared_ptr<const void> data_;
  std::shared_ptr<const LazyTensor> lazy_;
};

using Tensors = std::vector<Tensor>;

/// Returns the size of such a tensor in bytes. Fails on a negative dimension or an overflow.
int64_t byte_size(DType dtype, const Ints& shape);
/// Formats the element type and shape, such as "float32[2, 3]".
std::string describe(const Tensor& tensor);

}  // namespace graphferry::ir
