#include "ir/build/windows.h"

namespace graphferry::ir {

Windows Windows::between(Value starts, Value ends) {
  const Value indices = unsqueeze(starts, {1}) + positions(reduce(Op::ReduceMax, ends - starts));
  const Value limits = unsqueeze(ends, {1});
  const Value inside = indices < limits;
  return {where(inside, indices, limits - 1), inside};
}

Windows Windows::adaptive(Value extent, int64_t size) {
  const Value cells = positions(scalar_like(extent, size));
  return between(cells * extent / size, ((cells + 1) * extent + (size - 1)) / size);
}

Value pool_bins(Value image, int64_t axis, Value first, Value last, int64_t bins) {
  const Value size = extent(image, axis);
  const Value step = maximum(last - first + 1, 1) / bins;
  const Value bin = cast(positions(scalar_like(size, bins)), step.dtype());
  const auto bound = [&](Value offset) {
    return clip(cast(offset + first, DType::Int64), 0, size);
  };
  const Value starts = bound(floor(bin * step));
  const Value ends = bound(ceil((bin + 1) * step));
  const Value safe_starts = minimum(starts, size - 1);
  const Windows windows = Windows::between(safe_starts, maximum(ends, safe_starts + 1));
  const Value pooled = reduce(Op::ReduceMax, gather(image, windows.indices, axis), {axis + 1});
  return where(widen_back(ends > starts, pooled.rank() - axis), pooled, 0);
}

}  // namespace graphferry::ir
