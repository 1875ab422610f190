#pragma once

#include "frontends/paddle/lower/lowering.h"

// What suppression and proposals share.
namespace graphferry::frontends::paddle {

/// Rows that belong to images, with how many each image has.
struct PerImage {
  Values rows;
  Value counts;
};

/// Joins the rows that `rows_of` gives for each image. `empty` has their types, without any rows.
PerImage for_each_image(Value images, const Values& empty,
                        const std::function<Values(Value image)>& rows_of);
/// A tensor of no rows, with the element type of `model`.
Value no_rows(Value model, int64_t width);
/// How often each number below `images` occurs, as int32.
Value count_by_image(Value owners, Value images);
/// The survivors among one list of boxes, best first.
Value surviving_boxes(Value boxes, Value scores, const Attributes& suppression);

}  // namespace graphferry::frontends::paddle
