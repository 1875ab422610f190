#include "evaluator/reference/arithmetic.h"
#include "evaluator/walk.h"
#include "ir/ops/geometry.h"

namespace graphferry::evaluator {
namespace {

Tensors slice(const Call& call) {
  const Tensor& x = call.input(0);
  const Ints axes = normalize_axes(call["axes"].ints(), x.rank());
  const Ints starts = call.input(1).to_ints();
  const Ints ends = call.input(2).to_ints();
  const Ints steps = call.has(3) ? call.input(3).to_ints() : Ints(axes.size(), 1);
  Ints strides = strides_of(x.shape());
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const SliceRange range = slice_range(starts[i], ends[i], steps[i], x.dim(axes[i]));
    offset += range.first * strides[axes[i]];
    if (range.count > 1) strides[axes[i]] *= steps[i];
  }
  return {strided_copy(x, call.output_shape(), strides, offset)};
}

Tensors gather(const Call& call) {
  const Ints shape = call.output_shape();
  return {take(call.input(0), call.input(1).to_ints(), call.axis()).reshaped(shape)};
}

/// The data seen as rows, and the row that each index addresses.
struct Addresses {
  Ints rows;
  int64_t row_length;
};

Addresses element_addresses(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = call.axis();
  Ints strides = strides_of(x.shape());
  const int64_t stride = std::exchange(strides[axis], 0);
  Ints rows = call.input(1).to_ints();
  const int64_t axis_size = x.dim(axis);
  Walk(call.input(1).shape(), {strides}).for_each([&](int64_t i, const Walk::Offsets& at) {
    rows[i] = at[0] + checked_index(rows[i], axis_size) * stride;
  });
  return {rows, 1};
}

Addresses tuple_addresses(const Call& call) {
  const Ints& shape = call.input(0).shape();
  const Tensor& tuples = call.input(1);
  const int64_t depth = tuples.dim(-1);
  const Ints indices = tuples.to_ints();
  Ints rows(product(sublist(tuples.shape(), 0, tuples.rank() - 1)));
  for (int64_t i = 0; i < tuples.size(); ++i) {
    rows[i / depth] =
        rows[i / depth] * shape[i % depth] + checked_index(indices[i], shape[i % depth]);
  }
  return {rows, product(sublist(shape, depth))};
}

template <Addresses (*Locate)(const Call&)>
Tensors gather_rows(const Call& call) {
  const Ints shape = call.output_shape();
  const auto [rows, length] = Locate(call);
  if (length == 0) return {call.output()};
  const Tensor& x = call.input(0);
  return {take(x.reshaped({x.size() / length, length}), rows, 0).reshaped(shape)};
}

template <Addresses (*Locate)(const Call&)>
Tensors scatter_rows(const Call& call) {
  const Addresses addresses = Locate(call);
  const std::string& reduction = call["reduction"].text();
  Tensor y = call.input(0).clone();
  with_number_type(y.dtype(), [&]<typename T>(T) {
    T (*merge)(T, T) = [](T, T update) { return update; };
    if (reduction == "add") merge = kAdd;
    if (reduction == "mul") merge = kMultiply;
    if (reduction == "max") merge = kMaximum;
    if (reduction == "min") merge = kMinimum;
    const T* update = call.input(2).data<T>();
    for (int64_t row : addresses.rows) {
      T* to = y.mutable_data<T>() + row * addresses.row_length;
      for (int64_t i = 0; i < addresses.row_length; ++i) to[i] = merge(to[i], *update++);
    }
  });
  return {y};
}

Tensors non_zero(const Call& call) {
  const Tensor mask = call.input(0).cast(DType::Bool);
  Ints found;
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (mask.data<uint8_t>()[i] != 0) found.push_back(i);
  }
  const Ints strides = strides_of(mask.shape());
  Ints indices;
  for (int64_t axis = 0; axis < mask.rank(); ++axis) {
    for (int64_t i : found) indices.push_back(i / strides[axis] % mask.shape()[axis]);
  }
  return {Tensor::of(indices, {mask.rank(), std::ssize(found)})};
}

}  // namespace

Kernels indexing_kernels() {
  return {
      {Op::Gather, Domain::Stored, gather, Reads::Lazy},
      {Op::GatherElements, Domain::Stored, gather_rows<element_addresses>},
      {Op::GatherND, Domain::Stored, gather_rows<tuple_addresses>},
      {Op::NonZero, Domain::Stored, non_zero},
      {Op::ScatterElements, Domain::Numbers, scatter_rows<element_addresses>},
      {Op::ScatterND, Domain::Numbers, scatter_rows<tuple_addresses>},
      {Op::Slice, Domain::Stored, slice},
  };
}

}  // namespace graphferry::evaluator
