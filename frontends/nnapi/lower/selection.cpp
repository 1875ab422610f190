#include "frontends/android/sparse.h"
#include "frontends/nnapi/lowerings.h"

namespace graphferry::frontends::nnapi {
namespace {

Values lower_gather(const Context& op) {
  return {gather(op.in_output_type("x"), op.stored("indices"), op.integer_or("axis", 0))};
}

Values lower_strided_slice(const Context& op) {
  Value x = op.in_output_type("x");
  const Ints begin = op.integers("begin");
  const Ints end = op.integers("end");
  const Ints strides = op.integers("strides");
  require(all_equal({std::ssize(begin), std::ssize(end), std::ssize(strides)}, x.rank()),
          "begin, end and strides need an entry for each of {} axes", x.rank());
  Ints shrunk;
  for (int64_t axis = 0; axis < std::ssize(strides); ++axis) {
    const auto is_masked = [&](const char* mask) { return (op.integer(mask) >> axis & 1) != 0; };
    const int64_t step = strides[axis];
    const int64_t first = !is_masked("begin_mask") ? begin[axis] : step > 0 ? 0 : -1;
    const int64_t last = !is_masked("end_mask") ? end[axis] : step > 0 ? kToEnd : kToStart;
    // A backward slice that starts before the first element is empty, while ONNX would return the
    // first element.
    const bool misses = step < 0 && x.dim(axis).is_constant() && first < -x.dim(axis).value();
    x = misses ? slice(x, axis, 0, 0) : slice(x, axis, first, last, step);
    if (!is_masked("shrink_mask")) continue;
    require(step > 0 && !provably_differ(x.dim(axis), 1),
            "axis {} is to be dropped, so its slice must go forwards over one element", axis);
    shrunk.push_back(axis);
  }
  return {squeeze(x, shrunk)};
}

/// Lowers TOPK_V2. Among equal elements, Android returns the later one first.
Values lower_top_k(const Context& op) {
  const Value x = op.in_output_type("x");
  const Ranked best = top_k(reverse(x, -1), op.positive("k"), -1);
  return {best.values, cast(dim_size(x, -1) - 1 - best.indices, DType::Int32)};
}

SparseLayout sparse_layout(const Context& op) {
  const Ints sizes = op.integers("dimensions"), formats = op.integers("formats");
  require(formats.size() == sizes.size() && op.count("arrays") == 2 * formats.size(),
          "each dimension needs a format, segments and indices");
  SparseLayout layout = {op.integers("order"), op.integers("block_map"), {}};
  for (size_t i = 0; i < sizes.size(); ++i)
    layout.levels.push_back({formats[i] == 0, sizes[i], op.integers("arrays", 2 * i),
                             op.integers("arrays", 2 * i + 1)});
  return layout;
}

Values lower_densify(const Context& op) {
  const Value values = flatten(op.in_output_type("values"));
  if (!values.dim(0).is_constant()) refuse("the number of values must be known");
  const DensePositions dense = dense_positions(sparse_layout(op), values.dim(0).value());
  const Value indices = values.builder().integers(dense.indices);
  const Value zeros =
      expand(scalar_like(values, op.output_type().zero_point), {product(dense.shape)});
  return {reshape(scatter_elements(zeros, indices, values, 0), to_terms(dense.shape))};
}

}  // namespace

Lowerings selection_lowerings() {
  return {
      {"densify", lower_densify},
      {"gather", lower_gather},
      {"strided_slice", lower_strided_slice},
      {"top_k", lower_top_k},
  };
}

}  // namespace graphferry::frontends::nnapi
