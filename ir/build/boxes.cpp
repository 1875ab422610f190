#include "ir/build/boxes.h"

namespace graphferry::ir {

Boxes Boxes::unpack(Value boxes) {
  return {gather(boxes, 0, -1), gather(boxes, 1, -1), gather(boxes, 2, -1), gather(boxes, 3, -1)};
}

Value overlap(const Boxes& a, const Boxes& b, bool pixels) {
  const double edge = pixels ? 1 : 0;
  const auto area = [&](const Boxes& box) {
    return where((box.x2 < box.x1) | (box.y2 < box.y1), 0,
                 (box.x2 - box.x1 + edge) * (box.y2 - box.y1 + edge));
  };
  const Value disjoint = (b.x1 > a.x2) | (b.x2 < a.x1) | (b.y1 > a.y2) | (b.y2 < a.y1);
  const Value shared = (minimum(a.x2, b.x2) - maximum(a.x1, b.x1) + edge) *
                       (minimum(a.y2, b.y2) - maximum(a.y1, b.y1) + edge);
  return where(disjoint, 0, shared / (area(a) + area(b) - shared));
}

Value detection_rows(Value classes, Value scores, Value boxes) {
  return concat({unsqueeze(cast(classes, boxes.dtype()), {1}), unsqueeze(scores, {1}), boxes}, 1);
}

Value count_by_image(Value owners, Value images) {
  return cast(count(equal(unsqueeze(positions(images), {1}), owners), {1}), DType::Int32);
}

}  // namespace graphferry::ir
