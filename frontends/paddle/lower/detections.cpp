#include "frontends/paddle/lower/detections.h"

namespace graphferry::frontends::paddle {

PerImage for_each_image(Value images, const Values& empty,
                        const std::function<Values(Value)>& rows_of) {
  if (images.constant() && images.constant().to_ints()[0] == 1) {
    const Values rows = rows_of(scalar_like(images, 0));
    return {rows, cast(shape_of(rows[0], 0, 1), DType::Int32)};
  }
  Values results =
      images.builder().loop(images, {}, empty, [&](Value image, Values joined) -> Iteration {
        const Values rows = rows_of(image);
        for (size_t i = 0; i < rows.size(); ++i) joined[i] = concat({joined[i], rows[i]}, 0);
        return {joined, {dim_size(rows[0], 0)}};
      });
  return {sublist(results, 0, std::ssize(empty)), cast(results.back(), DType::Int32)};
}

Value no_rows(Value model, int64_t width) { return constant_like(model, {}, {0, width}); }

Value surviving_boxes(Value boxes, Value scores, const Attributes& suppression) {
  return gather(
      emit(Op::MulticlassNms, {unsqueeze(boxes, {0}), unsqueeze(scores, {0, 1})}, suppression), 2,
      1);
}

}  // namespace graphferry::frontends::paddle
