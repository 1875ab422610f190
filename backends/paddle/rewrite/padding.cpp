#include "backends/paddle/rewrite/padding.h"

#include "backends/paddle/rewrite/patterns.h"

namespace graphferry::backends::paddle {

Value append_padding(Value x, const Ints& amounts, Term fill) {
  if (all_equal(amounts, 0)) return x;
  const Value filler = scalar_like(x, fill);
  if (fits_float32(filler))
    return pad(x, to_terms(concatenated(Ints(amounts.size(), 0), amounts)), filler);
  // Concat is safe only if the other axes are not empty, so all axes are padded with zeros first.
  Value y = append_padding(x, amounts, 0);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (amounts[axis] == 0) continue;
    const Value margin =
        expand(filler, {shape_of(y, 0, axis), amounts[axis], shape_of(y, axis + 1)});
    y = concat({slice(y, axis, 0, -amounts[axis]), margin}, axis);
  }
  return y;
}

Value remove_padding(Value x, const Ints& amounts) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (amounts[axis] > 0) x = slice(x, axis, 0, -amounts[axis]);
  }
  return x;
}

Value pad_if_empty(Value x, const Ints& axes, double fill) {
  for (int64_t axis : axes) {
    if (x.dim(axis).is_constant() && x.dim(axis) != 0) continue;
    x = slice(pad_axis(x, axis, 0, 1, fill), axis, 0, maximum(dim_size(x, axis), 1));
  }
  return x;
}

Value crop_to(Value x, Value shape, const Ints& axes) {
  for (int64_t axis : axes) x = slice(x, axis, 0, gather(shape, axis));
  return x;
}

}  // namespace graphferry::backends::paddle
