#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

Tensors shape(const Call& call) { return {Tensor::of(call.input(0).shape())}; }

Tensors reshape_kernel(const Call& call) { return {call.input(0).reshaped(call.output_shape())}; }

Tensors transpose(const Call& call) {
  const Ints strides = strides_of(call.input(0).shape());
  const Ints permuted = map(call["perm"].ints(), [&](int64_t axis) { return strides[axis]; });
  return {strided_copy(call.input(0), call.output_shape(), permuted)};
}

Tensors expand(const Call& call) {
  const Ints shape = call.output_shape();
  const Tensor& x = call.input(0);
  return {strided_copy(x, shape, broadcast_strides(x.shape(), std::ssize(shape)))};
}

Tensors tile(const Call& call) {
  const Ints shape = call.output_shape();
  Tensor y = call.input(0);
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    const int64_t axis_size = y.dim(axis);
    if (shape[axis] == axis_size) continue;
    y = take(y, map(iota(0, shape[axis]), [&](int64_t i) { return i % axis_size; }), axis);
  }
  return {y};
}

Tensors concat(const Call& call) {
  Tensor y = call.output();
  const int64_t rows = Lanes(y.shape(), call.axis()).outer;
  char* to = y.mutable_data<char>();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : call.inputs()) {
      const int64_t length = std::ssize(part.bytes()) / rows;
      to = std::copy_n(part.data<char>() + row * length, length, to);
    }
  }
  return {y};
}

Tensors split(const Call& call) {
  const Tensor& x = call.input(0);
  const Ints strides = strides_of(x.shape());
  Tensors parts;
  int64_t offset = 0;
  for (int64_t size : call.input(1).to_ints()) {
    parts.push_back(strided_copy(x, call.output_shape(parts.size()), strides, offset));
    offset += size * strides[call.axis()];
  }
  return parts;
}

/// Returns the index that a padded position outside the axis copies its value from.
int64_t padding_source(int64_t position, int64_t axis_size, bool reflect) {
  require(axis_size > 0, "an empty axis can't be padded with its own elements");
  if (!reflect || axis_size == 1) return std::clamp<int64_t>(position, 0, axis_size - 1);
  position = std::abs(position) % (2 * axis_size - 2);
  return position < axis_size ? position : 2 * axis_size - 2 - position;
}

Tensors pad(const Call& call) {
  const Ints shape = call.output_shape();
  const Ints pads = call.input(1).to_ints();
  const std::string& mode = call["mode"].text();
  Tensor x = call.input(0);
  if (mode != "constant") {
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (pads[axis] == 0 && pads[x.rank() + axis] == 0) continue;
      const auto source = [&](int64_t i) {
        return padding_source(i, x.dim(axis), mode == "reflect");
      };
      x = take(x, map(iota(-pads[axis], shape[axis] - pads[axis]), source), axis);
    }
    return {x};
  }

  const Tensor fill = call.has(2) ? call.input(2) : Tensor::zeros(x.dtype(), {});
  Tensor y = strided_copy(fill, shape, Ints(shape.size(), 0));
  // Negative padding crops, so the part that is copied may start within either tensor.
  const std::vector<Ints> strides = {strides_of(x.shape()), strides_of(shape)};
  Ints copied;
  int64_t from = 0;
  int64_t to = 0;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t cropped = std::max<int64_t>(-pads[axis], 0);
    const int64_t added = std::max<int64_t>(pads[axis], 0);
    copied.push_back(std::max<int64_t>(std::min(x.dim(axis) - cropped, shape[axis] - added), 0));
    from += cropped * strides[0][axis];
    to += added * strides[1][axis];
  }
  with_storage_type(x.dtype(), [&]<typename T>(T) {
    const T* source = x.data<T>();
    T* target = y.mutable_data<T>();
    Walk(copied, strides).for_each([=](int64_t, const Walk::Offsets& at) {
      target[to + at[1]] = source[from + at[0]];
    });
  });
  return {y};
}

Tensors range(const Call& call) {
  Tensor y = call.output();
  with_number_type(y.dtype(), [&]<typename T>(T) {
    const T start = *call.input(0).data<T>();
    const T step = *call.input(2).data<T>();
    for (int64_t i = 0; i < y.size(); ++i)
      y.mutable_data<T>()[i] = start + static_cast<T>(i) * step;
  });
  return {y};
}

}  // namespace

Kernels layout_kernels() {
  return {
      {Op::Concat, Domain::Stored, concat},
      {Op::Expand, Domain::Stored, expand},
      {Op::Pad, Domain::Stored, pad},
      {Op::Range, Domain::Numbers, range},
      {Op::Reshape, Domain::Stored, reshape_kernel},
      {Op::Shape, Domain::Stored, shape, Reads::Lazy},
      {Op::Split, Domain::Stored, split},
      {Op::Squeeze, Domain::Stored, reshape_kernel},
      {Op::SqueezeOnes, Domain::Stored, reshape_kernel},
      {Op::Tile, Domain::Stored, tile},
      {Op::Transpose, Domain::Stored, transpose},
      {Op::Unsqueeze, Domain::Stored, reshape_kernel},
  };
}

}  // namespace graphferry::evaluator
