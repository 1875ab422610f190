#include "evaluator/kernel.h"
#include "ir/lazy_tensor.h"
#include "ir/ops/geometry.h"

// Constant folding. Where an operator only moves or maps elements, a large result is deferred.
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

/// Those that can't fail on any data, and that give an element the same value in any piece.
bool maps_elements(Op op, const Tensors& inputs) {
  using enum Op;
  if (inputs[0].dtype() == DType::UInt64) return false;
  if (op == Div) return is_float(inputs[0].dtype());
  return contains(std::array{Abs, Add, Cast, Ceil, Clip, Floor, Max, Min, Mul, Neg, Reciprocal,
                             Relu, Round, Sign, Sqrt, Sub},
                  op);
}

/// The part of an operand that a box of the result reads, where the operand is broadcast.
Tensor broadcast_part(const Tensor& operand, const TensorSlice& box) {
  if (!operand) return operand;
  TensorSlice own = TensorSlice::whole(operand.shape());
  const int64_t skipped = std::ssize(box.corner) - operand.rank();
  for (int64_t axis = 0; axis < operand.rank(); ++axis) {
    if (own.extents[axis] == 1) continue;
    own.corner[axis] = box.corner[skipped + axis];
    own.extents[axis] = box.extents[skipped + axis];
  }
  return read_slice(operand, own);
}

/// Nothing if the slice skips elements.
std::optional<TensorSlice> sliced_box(const Attributes& attributes, const Tensors& inputs) {
  if (inputs.size() > 3 && inputs[3] && !all_equal(inputs[3].to_ints(), 1)) return std::nullopt;
  const Ints axes = normalize_axes(attributes["axes"].ints(), inputs[0].rank());
  const Ints starts = inputs[1].to_ints(), ends = inputs[2].to_ints();
  TensorSlice box = TensorSlice::whole(inputs[0].shape());
  for (size_t i = 0; i < axes.size(); ++i) {
    const SliceRange range = slice_range(starts[i], ends[i], 1, inputs[0].dim(axes[i]));
    box.corner[axes[i]] = range.first;
    box.extents[axes[i]] = range.count;
  }
  return box;
}

Tensors split_parts(const Tensor& x, const Ints& sizes, int64_t axis) {
  TensorSlice box = TensorSlice::whole(x.shape());
  box.extents[axis] = 0;
  return map(sizes, [&](int64_t size) {
    box.corner[axis] += std::exchange(box.extents[axis], size);
    return lazy_slice(x, box);
  });
}

/// Empty if the operator has no recipe.
Tensors defer(Op op, const Attributes& attributes, const Tensors& inputs, int64_t steps) {
  const Type type = infer_from(op, attributes, inputs)[0].type;
  const Tensor& x = inputs[0];
  const auto axis = [&] { return normalize_axis(attributes["axis"].integer(), x.rank()); };
  if (maps_elements(op, inputs)) {
    return {
        lazy_tensor(type.dtype(), *static_shape(type.shape()), steps, [=](const TensorSlice& box) {
          const auto part = [&](const Tensor& input) { return broadcast_part(input, box); };
          return compute(op, attributes, map(inputs, part))[0];
        })};
  }
  if (op == Op::Transpose) {
    return {
        lazy_tensor(type.dtype(), *static_shape(type.shape()), steps, [=](const TensorSlice& box) {
          const Ints back = inverse_permutation(attributes["perm"].ints());
          const TensorSlice source = {map(back, [&](int64_t a) { return box.corner[a]; }),
                                      map(back, [&](int64_t a) { return box.extents[a]; })};
          return compute(op, attributes, {read_slice(x, source)})[0];
        })};
  }
  if (op == Op::Concat) return {lazy_concat(inputs, axis())};
  if (op == Op::Split) return split_parts(x, inputs[1].to_ints(), axis());
  const std::optional<TensorSlice> box =
      op == Op::Slice ? sliced_box(attributes, inputs) : std::nullopt;
  return box ? Tensors{lazy_slice(x, *box)} : Tensors();
}

Tensors fold(Op op, const Attributes& attributes, const Tensors& inputs) {
  const int64_t size = total_size(inputs);
  int64_t steps = 1;
  bool has_empty = false;
  for (const Tensor& input : inputs) {
    steps += depth_of(input);
    has_empty |= input.size() == 0;
  }
  const bool defers = size > Folding::kSmall && !has_empty && steps <= LazyTensor::kMaxSteps;
  Tensors results = defers ? defer(op, attributes, inputs, steps) : Tensors();
  // A node that would take much longer than reading its operands is left to the runtime.
  if (results.empty())
    return compute(op, attributes, inputs, 1e7 + 256 * static_cast<double>(size));
  for (Tensor& result : results) {  // Passes read small constants at will.
    if (result.size() <= Folding::kSmall)
      result = read_slice(result, TensorSlice::whole(result.shape()));
  }
  return results;
}

}  // namespace

Folding folding(int64_t limit) { return {fold, limit}; }

}  // namespace graphferry::evaluator
