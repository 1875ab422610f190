#include "evaluator/kernel.h"
#include "ir/lazy_tensor.h"
#include "ir/ops/geometry.h"

// Constant folding. A large result is a lazy tensor if the operator only moves or maps elements.
namespace graphferry::evaluator {
namespace {

int64_t total_size(const Tensors& tensors) {
  int64_t size = 0;
  for (const Tensor& tensor : tensors) size += tensor ? tensor.size() : 0;
  return size;
}

Tensors compute(Op op, const Attributes& attributes, const Tensors& inputs,
                double max_work = limits::kWork) {
  Options options = {.max_work = max_work, .threads = 1};
  // A converted file must not depend on the processor that wrote it.
  options.instructions =
      total_size(inputs) <= Folding::kSmall ? Instructions::Plain : Instructions::Baseline;
  return evaluate(op, attributes, inputs, options);
}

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

/// Returns the operator's results as lazy tensors, or no tensors if it has no lazy form.
Tensors fold_lazily(Op op, const Attributes& attributes, const Tensors& inputs, int64_t depth) {
  const Type type = infer_from(op, attributes, inputs)[0].type;
  const Tensor& x = inputs[0];
  const auto axis = [&] { return normalize_axis(attributes["axis"].integer(), x.rank()); };
  if (is_lazy_elementwise(op, inputs)) {
    return {lazy_tensor(
        type.dtype(), *static_shape(type.shape()), depth, [=](const TensorSlice& slice) {
          const auto part = [&](const Tensor& input) { return broadcast_part(input, slice); };
          return compute(op, attributes, map(inputs, part))[0];
        })};
  }
  if (op == Op::Transpose) {
    return {lazy_tensor(
        type.dtype(), *static_shape(type.shape()), depth, [=](const TensorSlice& slice) {
          const Ints back = inverse_permutation(attributes["perm"].ints());
          const TensorSlice source = {map(back, [&](int64_t a) { return slice.starts[a]; }),
                                      map(back, [&](int64_t a) { return slice.sizes[a]; })};
          return compute(op, attributes, {read_slice(x, source)})[0];
        })};
  }
  if (op == Op::Concat) return {lazy_concat(inputs, axis())};
  if (op == Op::Split) return split_parts(x, inputs[1].to_ints(), axis());
  const std::optional<TensorSlice> slice =
      op == Op::Slice ? to_tensor_slice(attributes, inputs) : std::nullopt;
  return slice ? Tensors{lazy_slice(x, *slice)} : Tensors();
}

Tensors fold(Op op, const Attributes& attributes, const Tensors& inputs) {
  const int64_t size = total_size(inputs);
  int64_t depth = 1;
  bool has_empty = false;
  for (const Tensor& input : inputs) {
    depth += depth_of(input);
    has_empty |= input.size() == 0;
  }
  const bool is_lazy = size > Folding::kSmall && !has_empty && depth <= LazyTensor::kMaxDepth;
  Tensors results = is_lazy ? fold_lazily(op, attributes, inputs, depth) : Tensors();
  // A node that would take much longer than reading its operands is left to the runtime.
  if (results.empty())
    return compute(op, attributes, inputs, 1e7 + 256 * static_cast<double>(size));
  for (Tensor& result : results) {  // Compute small results now: passes read them freely.
    if (result.size() <= Folding::kSmall)
      result = read_slice(result, TensorSlice::whole(result.shape()));
  }
  return results;
}

}  // namespace

Folding folding(int64_t limit) { return {fold, limit}; }

}  // namespace graphferry::evaluator
