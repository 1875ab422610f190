#include "ir/tensor.h"

#include <fp16.h>

#include <cstring>

#include "ir/lazy_tensor.h"
#include "ir/tensor_memory.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::ir {
namespace {

// How the two element types that are not plain numbers are stored.
struct Half {
  uint16_t bits;
};
struct Boolean {
  uint8_t byte;
};

template <typename Visitor>
void visit_storage(DType dtype, Visitor visit) {
  // clang-format off
  switch (dtype) {
    case DType::Bool: return visit(Boolean{});
    case DType::Float16: return visit(Half{});
    case DType::Float32: return visit(float{});
    case DType::Float64: return visit(double{});
    case DType::Int8: return visit(int8_t{});
    case DType::Int16: return visit(int16_t{});
    case DType::Int32: return visit(int32_t{});
    case DType::Int64: return visit(int64_t{});
    case DType::UInt8: return visit(uint8_t{});
    case DType::UInt16: return visit(uint16_t{});
    case DType::UInt32: return visit(uint32_t{});
    case DType::UInt64: return visit(uint64_t{});
  }
  // clang-format on
}

template <typename To, typename From>
To convert_element(From value) {
  if constexpr (std::is_same_v<From, Half>) {
    return convert_element<To>(fp16_ieee_to_fp32_value(value.bits));
  } else if constexpr (std::is_same_v<From, Boolean>) {
    return convert_element<To>(static_cast<uint8_t>(value.byte != 0));
  } else if constexpr (std::is_same_v<To, Half>) {
    return {fp16_ieee_from_fp32_value(static_cast<float>(value))};
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {static_cast<uint8_t>(value != 0)};
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // C++ leaves the out-of-range case undefined; x86 gives the lowest integer.
    return static_cast<To>(value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value)
                                                              : INT64_MIN);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

int64_t byte_size(DType dtype, const Ints& shape) {
  require(std::ssize(shape) <= limits::kRank, "a tensor has rank {}; the limit is {}", shape.size(),
          limits::kRank);
  for (int64_t dim : shape) {
    if (dim < 0) fail("the shape {} has a negative dimension", to_string(shape));
  }
  return checked_multiply(product(shape), size_of(dtype));
}

Tensor::Tensor(DType dtype, Ints shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(byte_size(dtype, shape_) / size_of(dtype)) {}

Tensor Tensor::uninitialized(DType dtype, Ints shape) {
  Tensor tensor(dtype, std::move(shape));
  const int64_t size = tensor.size_ * size_of(dtype);
  if (size > limits::kTensorBytes) {
    refuse("a {} tensor exceeds the limit of {} GiB", describe(tensor), limits::kTensorBytes >> 30);
  }
  tensor.data_ = TensorMemory::allocate(size);
  return tensor;
}

Tensor Tensor::zeros(DType dtype, Ints shape) {
  Tensor tensor = uninitialized(dtype, std::move(shape));
  std::memset(tensor.mutable_data<char>(), 0, tensor.bytes().size());
  return tensor;
}

Tensor Tensor::view(DType dtype, Ints shape, std::shared_ptr<const void> bytes) {
  Tensor tensor(dtype, std::move(shape));
  tensor.data_ = std::move(bytes);
  return tensor;
}

Tensor Tensor::copy_of(DType dtype, Ints shape, std::string_view bytes) {
  if (byte_size(dtype, shape) != std::ssize(bytes)) {
    fail("{} bytes don't make a {}{} tensor", bytes.size(), name_of(dtype), to_string(shape));
  }
  Tensor tensor = uninitialized(dtype, std::move(shape));
  std::ranges::copy(bytes, tensor.mutable_data<char>());
  return tensor;
}

Tensor Tensor::from_lazy(DType dtype, Ints shape, std::shared_ptr<const LazyTensor> lazy) {
  Tensor tensor(dtype, std::move(shape));
  tensor.lazy_ = std::move(lazy);
  return tensor;
}

const void* Tensor::computed_data() const { return lazy_->kept(shape_).data_.get(); }

std::string_view Tensor::bytes() const {
  return {data<char>(), static_cast<size_t>(size_ * size_of(dtype_))};
}

Tensor Tensor::aligned() const {
  if (lazy_) return lazy_->compute(TensorSlice::whole(shape_));
  return reinterpret_cast<uintptr_t>(data_.get()) % size_of(dtype_) == 0 ? *this : clone();
}

Tensor Tensor::clone() const {
  return copy_of(dtype_, shape_, (lazy_ ? aligned() : *this).bytes());
}

Tensor Tensor::reshaped(Ints shape) const {
  Tensor tensor = view(dtype_, std::move(shape), data_);
  if (tensor.size_ != size_) fail("can't reshape {} to {}", describe(*this), describe(tensor));
  return lazy_ ? lazy_reshape(*this, tensor.shape_) : tensor;
}

Tensor Tensor::cast(DType dtype) const {
  if (dtype == dtype_) return aligned();
  const Tensor source = aligned();
  Tensor result = uninitialized(dtype, shape_);
  visit_storage(dtype_, [&]<typename From>(From) {
    visit_storage(dtype, [&]<typename To>(To) {
      std::ranges::transform(source.elements<From>(), result.mutable_data<To>(),
                             [](From value) { return convert_element<To>(value); });
    });
  });
  return result;
}

Ints Tensor::to_ints() const {
  const Tensor wide = cast(DType::Int64);
  return {wide.data<int64_t>(), wide.data<int64_t>() + size_};
}

Floats Tensor::to_floats() const {
  const Tensor wide = cast(DType::Float64);
  return {wide.data<double>(), wide.data<double>() + size_};
}

std::string describe(const Tensor& tensor) {
  return std::string(name_of(tensor.dtype())) + to_string(tensor.shape());
}

}  // namespace graphferry::ir
