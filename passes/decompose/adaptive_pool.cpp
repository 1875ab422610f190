#include "ir/build/windows.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

/// Pools one axis by gathering its windows, which may differ in length and overlap.
Value pool_axis(Value x, int64_t axis, int64_t size, bool average) {
  const Windows windows = Windows::adaptive(dim_size(x, axis), size);
  const Value cells = gather(x, windows.indices, axis);
  if (!average) return reduce(Op::ReduceMax, cells, {axis + 1});
  const Value inside = cast(windows.inside, x.dtype());
  const Value weights = inside / sum(inside, {1}, true);
  return sum(cells * unsqueeze_back(weights, cells.rank() - axis), {axis + 1});
}

}  // namespace

Value decompose_adaptive_pool(Value x, const Attributes& attributes) {
  const bool average = attributes["kind"].text() == "average";
  const Ints sizes = attributes["sizes"].ints();
  if (all_equal(sizes, 1)) return emit(average ? Op::GlobalAveragePool : Op::GlobalMaxPool, {x});

  // An axis that divides evenly uses ordinary pooling. The others are pooled first, one by one.
  Ints kernel(sizes.size(), 1);
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const Dim input = x.dim(i + 2);
    if (input.is_constant() && input.value() % sizes[i] == 0) {
      kernel[i] = input.value() / sizes[i];
    } else if (sizes[i] == 1) {
      x = reduce(average ? Op::ReduceMean : Op::ReduceMax, x, {i + 2}, true);
    } else {
      x = pool_axis(x, i + 2, sizes[i], average);
    }
  }
  if (all_equal(kernel, 1)) return x;
  return emit(average ? Op::AveragePool : Op::MaxPool, {x},
              {{"kernel_shape", kernel}, {"strides", kernel}});
}

}  // namespace graphferry::passes
