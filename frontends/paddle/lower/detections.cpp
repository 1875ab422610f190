#include "frontends/paddle/lower/detections.h"

namespace graphferry::frontends::paddle {

Values suppress(Context& op, Value boxes, Value scores, Attributes suppression) {
  if (op.translator().options().nms == common::Nms::Standard) {
    if (provably_differ(boxes.dim(-1), 4)) refuse("its boxes are polygons, which need --nms exact");
    const double threshold = suppression["iou_threshold"].real();
    if (threshold < 0 || (threshold > 0.5 && suppression["eta"].real() < 1))
      refuse("its threshold is negative or shrinks with each box, which needs --nms exact");
    suppression.set("eta", 1.0);
    suppression.set("standard", 1);
    op.translator().warn(
        "standard NMS may keep other boxes than Paddle's where boxes are inverted or have no area, "
        "or are in pixels and only a few pixels wide");
  }
  return op.builder().emit(Op::MulticlassNms, {boxes, scores}, suppression);
}

}  // namespace graphferry::frontends::paddle
