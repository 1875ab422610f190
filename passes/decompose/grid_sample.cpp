// GridSample as gathers from the flattened image.

#include "ir/build/layout.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {

Value decompose_grid_sample(Value x, Value grid, const Attributes& attributes) {
  const bool has_zeros = attributes["padding_mode"].text() == "zeros";
  const auto size = [&](int64_t axis) { return cast(dim_size(x, axis), x.dtype()); };
  // Returns the coordinates along an axis of the image, as [images, rows, columns].
  const auto coordinates = [&](int64_t axis) {
    const Value unit = gather(grid, 3 - axis, 3) + 1;
    const Value at = attributes["align_corners"].flag() ? unit / 2 * (size(axis) - 1)
                                                        : (unit * size(axis) - 1) / 2;
    return has_zeros ? at : minimum(maximum(at, 0), size(axis) - 1);
  };
  const Value pixels = flatten(move_axis(x, 1, 3), 0, 3);
  const auto sample = [&](Value row, Value column) {
    const auto clamped = [&](Value at, int64_t axis) {
      return minimum(maximum(at, 0), size(axis) - 1);
    };
    const Value y = clamped(row, 2), z = clamped(column, 3);
    const Value index =
        (positions_along(row, 0) * dim_size(x, 2) + cast(y, DType::Int64)) * dim_size(x, 3) +
        cast(z, DType::Int64);
    const Value found = gather(pixels, index);
    // The coordinates are whole, so one that was clamped has moved by 1 or more.
    return has_zeros ? found * unsqueeze(maximum(1 - abs(y - row) - abs(z - column), 0), {3})
                     : found;
  };
  const Value row = coordinates(2), column = coordinates(3);
  if (attributes["mode"].text() == "nearest")
    return move_axis(sample(emit(Op::Round, {row}), emit(Op::Round, {column})), 3, 1);
  const Value top = floor(row), left = floor(column);
  const Value down = unsqueeze(row - top, {3}), right = unsqueeze(column - left, {3});
  const auto along_row = [&](Value y) {
    return sample(y, left) * (1 - right) + sample(y, left + 1) * right;
  };
  return move_axis(along_row(top) * (1 - down) + along_row(top + 1) * down, 3, 1);
}

}  // namespace graphferry::passes
