#include "ir/build/windows.h"

namespace graphferry::ir {

Windows Windows::between(Value starts, Value ends) {
  const Value indices = unsqueeze(starts, {1}) + positions(reduce(Op::ReduceMax, ends - starts));
  const Value limits = unsqueeze(ends, {1});
  const Value inside = indices < limits;
  return {where(inside, indices, limits - 1), inside};
}

Windows Windows::adaptive(Value input_size, int64_t size) {
  const Value cells = positions(scalar_like(input_size, size));
  return between(cells * input_size / size, ((cells + 1) * input_size + (size - 1)) / size);
}

Value pool_bins(Value image, int64_t axis, Value first, Value last, int64_t bins) {
  const Value size = dim_size(image, axis);
  const Value bin_size = maximum(last - first + 1, 1) / bins;
  const Value bin = cast(positions(scalar_like(size, bins)), bin_size.dtype());
  const auto bound = [&](Value offset) {
    return clip(cast(offset + first, DType::Int64), 0, size);
  };
  const Value starts = bound(floor(bin * bin_size));
  const Value ends = bound(ceil((bin + 1) * bin_size));
  const Value safe_starts = minimum(starts, size - 1);
  const Windows windows = Windows::between(safe_starts, maximum(ends, safe_starts + 1));
  const Value pooled = reduce(Op::ReduceMax, gather(image, windows.indices, axis), {axis + 1});
  return where(unsqueeze_back(ends > starts, pooled.rank() - axis), pooled, 0);
}

Value padding_for(Value image, const Window& window) {
  Terms before = {0, 0}, after = {0, 0};
  for (int64_t axis = 0; axis < std::ssize(window.kernel); ++axis) {
    if (!window.pads_to_same) {
      before.emplace_back(window.before[axis]);
      after.emplace_back(window.after[axis]);
      continue;
    }
    const int64_t stride = window.strides[axis];
    const Value size =
        stride == 1 ? image.builder().scalar(DType::Int64, 1) : dim_size(image, axis + 2);
    const Value total = maximum(window.span(axis) - 1 - floored_remainder(size - 1, stride), 0);
    before.emplace_back(total / 2);
    after.emplace_back(total - total / 2);
  }
  return index_vector(image.builder(), concatenated(before, after));
}

Value unfold(Value image, const Window& window, Term fill) {
  Value cells = pad(image, {padding_for(image, window)}, fill);
  for (int64_t i = 0; i < std::ssize(window.kernel); ++i) {
    const Value count = (dim_size(cells, 2 + i) - window.span(i)) / window.strides[i] + 1;
    const Value offsets = positions(scalar_like(count, window.kernel[i])) * window.dilations[i];
    const Value indices = unsqueeze(positions(count), {1}) * window.strides[i] + offsets;
    cells = move_axis(gather(cells, indices, 2 + i), 3 + i, -1);
  }
  return flatten(cells, image.rank());
}

}  // namespace graphferry::ir
