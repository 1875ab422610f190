#include "evaluator/walk.h"

#include <cstring>

namespace graphferry::evaluator {
namespace {

/// Computes only the rows that are picked from a table, if those are few.
Tensor take_from_lazy(const Tensor& x, const Ints& indices, int64_t axis) {
  if (axis > 0 || std::ssize(indices) >= x.dim(0)) return take(x.aligned(), indices, axis);
  Tensor y =
      Tensor::uninitialized(x.dtype(), concatenated({std::ssize(indices)}, sublist(x.shape(), 1)));
  TensorSlice row = TensorSlice::whole(x.shape());
  row.sizes[0] = 1;
  char* to = y.mutable_data<char>();
  for (int64_t index : indices) {
    row.starts[0] = checked_index(index, x.dim(0));
    to = std::ranges::copy(read_slice(x, row).bytes(), to).out;
  }
  return y;
}

}  // namespace

Ints broadcast_strides(const Ints& shape, int64_t rank) {
  Ints strides = strides_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return concatenated(Ints(rank - std::ssize(shape), 0), strides);
}

Walk::Walk(const Ints& shape, const std::vector<Ints>& strides) : size_(product(shape)) {
  for (int64_t index = std::ssize(shape) - 1; index >= 0; --index) {
    if (shape[index] == 1) continue;
    Axis axis = {shape[index], {}};
    bool continues = !axes_.empty();
    for (size_t k = 0; k < strides.size(); ++k) {
      axis.strides.at(k) = strides[k][index];
      continues = continues && axis.strides[k] == axes_.back().strides[k] * axes_.back().size;
    }
    if (continues) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({1, {}});
}

Walk::Offsets Walk::seek(int64_t position, Ints& index) const {
  Offsets offsets = {};
  for (size_t a = 0; a < axes_.size(); position /= axes_[a++].size) {
    index[a] = position % axes_[a].size;
    for (size_t k = 0; a > 0 && k < offsets.size(); ++k)
      offsets[k] += index[a] * axes_[a].strides[k];
  }
  return offsets;
}

void Walk::advance(Ints& index, Offsets& offsets) const {
  for (size_t a = 1; a < axes_.size(); ++a) {
    const bool wraps = ++index[a] == axes_[a].size;
    for (size_t k = 0; k < offsets.size(); ++k) {
      offsets[k] += axes_[a].strides[k] * (wraps ? 1 - axes_[a].size : 1);
    }
    if (!wraps) return;
    index[a] = 0;
  }
}

Walk broadcast_walk(const Ints& shape, const Tensors& operands) {
  return {shape, map(operands, [&](const Tensor& operand) {
            return broadcast_strides(operand.shape(), std::ssize(shape));
          })};
}

Tensor strided_copy(const Tensor& x, const Ints& shape, const Ints& strides, int64_t offset) {
  Tensor y = Tensor::uninitialized(x.dtype(), shape);
  const Walk walk(shape, {strides});
  with_storage_type(x.dtype(), [&]<typename T>(T) {
    const int64_t length = walk.row_length();
    const int64_t row_stride = walk.row_strides()[0];
    walk.for_each_row([&](int64_t position, const Walk::Offsets& start) {
      const T* from = x.data<T>() + offset + start[0];
      T* to = y.mutable_data<T>() + position;
      if (row_stride == 0) return void(std::fill_n(to, length, *from));
      for (int64_t i = 0; i < length; ++i) to[i] = from[i * row_stride];
    });
  });
  return y;
}

int64_t checked_index(int64_t index, int64_t size) {
  require(-size <= index && index < size, "index {} is outside an axis of {}", index, size);
  return index < 0 ? index + size : index;
}

Tensor take(const Tensor& x, const Ints& indices, int64_t axis) {
  if (x.lazy() != nullptr) return take_from_lazy(x, indices, axis);
  const Lanes lanes(x.shape(), axis);
  const Ints starts =
      map(indices, [&](int64_t index) { return checked_index(index, lanes.length) * lanes.inner; });
  Ints shape = x.shape();
  shape[axis] = std::ssize(indices);
  Tensor y = Tensor::uninitialized(x.dtype(), shape);
  if (y.size() == 0) return y;
  with_storage_type(x.dtype(), [&]<typename T>(T) {
    T* to = y.mutable_data<T>();
    for (int64_t o = 0; o < lanes.outer; ++o) {
      const char* from = x.data<char>() + o * lanes.length * lanes.inner * sizeof(T);
      for (int64_t start : starts) {
        if (lanes.inner == 1) {
          std::memcpy(to, from + start * sizeof(T), sizeof(T));
        } else {
          std::memcpy(to, from + start * sizeof(T), lanes.inner * sizeof(T));
        }
        to += lanes.inner;
      }
    }
  });
  return y;
}

Lanes::Lanes(const Ints& shape, int64_t axis)
    : outer(product(sublist(shape, 0, axis))),
      length(shape[axis]),
      inner(product(sublist(shape, axis + 1))) {}

}  // namespace graphferry::evaluator
