#include "ir/build/depth_to_space.h"

#include "ir/build/layout.h"

namespace graphferry::ir {

Value depth_to_space(Value x, int64_t block, BlockLayout layout) {
  if (layout == BlockLayout::NhwcDcr) {
    const Value depth = dim_size(x, 3) / (block * block);
    const Terms split = {shape_of(x, 0, 3), block, block, depth};
    const Terms merged = {dim_size(x, 0), dim_size(x, 1) * block, dim_size(x, 2) * block, depth};
    return reshape(transpose(reshape(x, split), {0, 1, 3, 2, 4, 5}), merged);
  }
  const Value batch = dim_size(x, 0);
  const Value depth = dim_size(x, 1) / (block * block);
  const Value plane = shape_of(x, 2);
  const Value blocks =
      layout == BlockLayout::NchwCrd
          ? transpose(reshape(x, {batch, depth, block, block, plane}), {0, 1, 4, 2, 5, 3})
          : transpose(reshape(x, {batch, block, block, depth, plane}), {0, 3, 4, 1, 5, 2});
  return reshape(blocks, {batch, depth, plane * block});
}

}  // namespace graphferry::ir
