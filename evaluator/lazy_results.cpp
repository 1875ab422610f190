#include "evaluator/lazy_results.h"

#include "evaluator/walk.h"
#include "ir/lazy_tensor.h"
#include "ir/ops/geometry.h"

namespace graphferry::evaluator {
namespace {

/// Whether the operator is elementwise and safe to evaluate lazily: it can't fail on any data, and
/// an element's value doesn't depend on the chunk that it is computed in.
bool is_lazy_elementwise(Op op, const Tensors& inputs) {
  if (inputs[0].dtype() == DType::UInt64) return false;
  if (op == Op::Div && !is_float(inputs[0].dtype())) return false;
  return has_trait(op, Trait::Elementwise) && has_trait(op, Trait::ExactlyRounded);
}

/// Reads the part of a broadcast operand that a slice of the result needs.
Tensor broadcast_part(const Tensor& operand, const TensorSlice& slice) {
  if (!operand) return operand;
  TensorSlice own = TensorSlice::whole(operand.shape());
  const int64_t skipped = std::ssize(slice.starts) - operand.rank();
  for (int64_t axis = 0; axis < operand.rank(); ++axis) {
    if (own.sizes[axis] == 1) continue;
    own.starts[axis] = slice.starts[skipped + axis];
    own.sizes[axis] = slice.sizes[skipped + axis];
  }
  return read_slice(operand, own);
}

/// Returns the region that a Slice operator selects, or nothing if a step is not 1.
std::optional<TensorSlice> to_tensor_slice(const Attributes& attributes, const Tensors& inputs) {
  if (inputs.size() > 3 && inputs[3] && !all_equal(inputs[3].to_ints(), 1)) return std::nullopt;
  const Ints axes = normalize_axes(attributes["axes"].ints(), inputs[0].rank());
  const Ints starts = inputs[1].to_ints(), ends = inputs[2].to_ints();
  TensorSlice slice = TensorSlice::whole(inputs[0].shape());
  for (size_t i = 0; i < axes.size(); ++i) {
    const SliceRange range = slice_range(starts[i], ends[i], 1, inputs[0].dim(axes[i]));
    slice.starts[axes[i]] = range.first;
    slice.sizes[axes[i]] = range.count;
  }
  return slice;
}

Tensors split_parts(const Tensor& x, const Ints& sizes, int64_t axis) {
  TensorSlice slice = TensorSlice::whole(x.shape());
  slice.sizes[axis] = 0;
  return map(sizes, [&](int64_t size) {
    slice.starts[axis] += std::exchange(slice.sizes[axis], size);
    return lazy_slice(x, slice);
  });
}

/// Whether the indices are a vector that repeats consecutive positions, as 0, 0, 1, 1 does. That is
/// how scales are spread over their blocks.
bool repeats_in_order(const Tensor& indices, int64_t axis_size) {
  if (indices.rank() != 1) return false;
  const Ints positions = indices.to_ints();
  const auto jumps = [](int64_t a, int64_t b) { return b < a || b > a + 1; };
  const auto is_inside = [&](int64_t position) { return 0 <= position && position < axis_size; };
  return std::ranges::all_of(positions, is_inside) &&
         std::ranges::adjacent_find(positions, jumps) == positions.end();
}

Tensor repeated_part(const Tensor& x, const Ints& indices, int64_t axis, TensorSlice slice) {
  Ints own = sublist(indices, slice.starts[axis], slice.starts[axis] + slice.sizes[axis]);
  slice.starts[axis] = own.front();
  slice.sizes[axis] = own.back() - own.front() + 1;
  for (int64_t& index : own) index -= slice.starts[axis];
  return take(read_slice(x, slice), own, axis);
}

/// Reads the scales or the zero points that a slice of a quantized tensor needs.
Tensor part_along(const Tensor& parameter, int64_t axis, const TensorSlice& slice) {
  if (!parameter || parameter.rank() == 0) return parameter;
  axis = normalize_axis(axis, std::ssize(slice.starts));
  return read_slice(parameter, {{slice.starts[axis]}, {slice.sizes[axis]}});
}

}  // namespace

Tensors lazy_results(Op op, const Attributes& attributes, const Tensors& inputs, const Type& type,
                     Instructions instructions) {
  int64_t depth = 1;
  for (const Tensor& input : inputs) {
    if (input.size() == 0) return {};
    depth += depth_of(input);
  }
  if (depth > LazyTensor::kMaxDepth) return {};
  const Tensor& x = inputs[0];
  const auto axis = [&] { return normalize_axis(attributes["axis"].integer(), x.rank()); };
  const auto by_slices = [&](std::function<Tensor(const TensorSlice&)> compute) {
    return Tensors{
        lazy_tensor(type.dtype(), *static_shape(type.shape()), depth, std::move(compute))};
  };
  const auto run = [=](const Tensors& parts) {
    return evaluate(op, attributes, parts, {.instructions = instructions, .threads = 1})[0];
  };
  if (op == Op::DequantizeLinear) {
    return by_slices([=](const TensorSlice& slice) {
      Tensors parts = {read_slice(x, slice)};
      for (const Tensor& parameter : sublist(inputs, 1))
        parts.push_back(part_along(parameter, attributes["axis"].integer(), slice));
      return run(parts);
    });
  }
  if (is_lazy_elementwise(op, inputs)) {
    return by_slices([=](const TensorSlice& slice) {
      return run(map(inputs, [&](const Tensor& input) { return broadcast_part(input, slice); }));
    });
  }
  if (op == Op::Transpose) {
    const Ints back = inverse_permutation(attributes["perm"].ints());
    return by_slices([=](const TensorSlice& slice) {
      return run({read_slice(x, {map(back, [&](int64_t a) { return slice.starts[a]; }),
                                 map(back, [&](int64_t a) { return slice.sizes[a]; })})});
    });
  }
  if (op == Op::Gather && repeats_in_order(inputs[1], x.dim(axis())))
    return by_slices(std::bind_front(repeated_part, x, inputs[1].to_ints(), axis()));
  if (op == Op::Concat) return {lazy_concat(inputs, axis())};
  if (op == Op::Split) return split_parts(x, inputs[1].to_ints(), axis());
  const std::optional<TensorSlice> slice =
      op == Op::Slice ? to_tensor_slice(attributes, inputs) : std::nullopt;
  return slice ? Tensors{lazy_slice(x, *slice)} : Tensors();
}

Tensor kept_resident(const Tensor& tensor) {
  if (!tensor || tensor.lazy() != nullptr) return tensor;
  // A mapping is recognized by the deleter of its pointer.
  const auto owner = std::make_shared<const Tensor>(tensor);
  return Tensor::view(tensor.dtype(), tensor.shape(), {owner, tensor.storage().get()});
}

}  // namespace graphferry::evaluator
