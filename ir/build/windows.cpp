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

}  // namespace graphferry::ir
