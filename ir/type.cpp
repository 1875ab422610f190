#include "ir/type.h"

#include "support/error.h"
#include "support/limits.h"

namespace graphferry::ir {

Shape to_shape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

std::optional<Ints> static_shape(const Shape& shape) {
  if (!std::ranges::all_of(shape, &Dim::is_constant)) return std::nullopt;
  return map(shape, [](const Dim& dim) { return dim.value(); });
}

Shape unknown_shape(int64_t rank) {
  require(rank <= limits::kRank, "a tensor has rank {}; the limit is {}", rank, limits::kRank);
  Shape shape(rank);
  std::ranges::generate(shape, Dim::unknown);
  return shape;
}

Shape without_symbols(Shape shape) {
  for (Dim& dim : shape) {
    if (!dim.is_constant()) dim = Dim::unknown();
  }
  return shape;
}

Dim element_count(const Shape& shape) {
  Dim count = 1;
  for (const Dim& dim : shape) count = count * dim;
  return count;
}

std::string to_string(const Shape& shape) {
  return "[" + join(map(shape, [](const Dim& dim) { return dim.to_string(); })) + "]";
}

Type::Type(DType dtype, Shape shape) : dtype_(dtype), largest_rank_(shape.size()) {
  require(std::ssize(shape) <= limits::kRank, "a tensor has rank {}; the limit is {}", shape.size(),
          limits::kRank);
  int64_t room = limits::kElements;
  for (const Dim& dim : shape) {
    if (!dim.is_constant()) continue;
    if (dim.value() < 0) fail("the shape {} has a negative dimension", to_string(shape));
    room /= std::max<int64_t>(dim.value(), 1);
  }
  if (room == 0) fail("the shape {} exceeds the limit of 2^48 elements", to_string(shape));
  shape_ = std::move(shape);
}

Type Type::unranked(DType dtype, std::optional<int64_t> largest_rank) {
  Type type(dtype, {});
  type.shape_.reset();
  type.largest_rank_ = largest_rank;
  return type;
}

Type Type::sequence_of(const Type& element) {
  Type type = element;
  type.kind_ = Kind::Sequence;
  return type;
}

Type Type::empty_sequence(DType dtype) {
  Type type = unranked(dtype);
  type.kind_ = Kind::EmptySequence;
  return type;
}

const Shape& Type::shape() const {
  if (!shape_) refuse("the operator needs a static rank, but a tensor's rank depends on the data");
  return *shape_;
}

Type Type::with_dtype(DType dtype) const {
  Type type = *this;
  type.dtype_ = dtype;
  return type;
}

Type Type::element() const {
  // An unknown dimension may differ from one element to the next.
  return shape_ ? Type(dtype_, without_symbols(*shape_)) : unranked(dtype_, largest_rank_);
}

Type common_type(const Type& a, const Type& b) {
  if (a.is_sequence() == b.is_sequence()) {
    if (a.kind() == Type::Kind::EmptySequence) return b;
    if (b.kind() == Type::Kind::EmptySequence) return a;
  }
  if (a.dtype() != b.dtype() || a.kind() != b.kind()) {
    refuse("a value is {} on one path and {} on another", to_string(a), to_string(b));
  }
  const bool bounded = a.largest_rank() && b.largest_rank();
  Type common = Type::unranked(
      a.dtype(), bounded ? std::max(a.largest_rank(), b.largest_rank()) : std::nullopt);
  if (a.has_rank() && b.has_rank() && a.rank() == b.rank()) {
    Shape shape = a.shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != b.shape()[axis]) shape[axis] = Dim::unknown();
    }
    common = Type(a.dtype(), shape);
  }
  return a.is_sequence() ? Type::sequence_of(common) : common;
}

bool fits(const Tensor& tensor, const Type& type) {
  const auto agree = [](int64_t size, const Dim& dim) { return !provably_differ(size, dim); };
  return tensor.dtype() == type.dtype() &&
         (!type.has_rank() || std::ranges::equal(tensor.shape(), type.shape(), agree));
}

std::string to_string(const Type& type) {
  const std::string tensor =
      std::string(name_of(type.dtype())) + (type.has_rank() ? to_string(type.shape()) : "[...]");
  return type.is_sequence() ? "sequence<" + tensor + ">" : tensor;
}

Facts::Facts(Tensor tensor)
    : type(tensor.dtype(), to_shape(tensor.shape())), constant(std::move(tensor)) {}

}  // namespace graphferry::ir
