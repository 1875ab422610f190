#pragma once

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/boxes.h"

// Helpers shared by the NMS and region proposal lowerings.
namespace graphferry::frontends::paddle {

/// The rows of all images, concatenated, and the number of rows for each image.
struct PerImage {
  Values rows;
  Value counts;
};

/// Concatenates the rows that `rows_of` returns for each image. `empty` holds tensors of the same
/// types with no rows.
PerImage for_each_image(Value images, const Values& empty,
                        const std::function<Values(Value image)>& rows_of);
/// Returns a [0, width] tensor with the element type of `model`.
Value no_rows(Value model, int64_t width);
/// Runs NMS on one list of boxes. Returns the indices of the kept boxes, highest score first.
Value surviving_boxes(Value boxes, Value scores, const Attributes& suppression);

}  // namespace graphferry::frontends::paddle
