#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {

Value decoded_boxes(const Context& op) {
  const Values anchor = unstack(op.as_float32("anchors", 2), 4, -1);
  const Values delta = unstack(slice(op.as_float32("deltas", 3), 2, 0, 4), 4, -1);
  const Value y = anchor[0] + anchor[2] * delta[0] / op.number("scale_y");
  const Value x = anchor[1] + anchor[3] * delta[1] / op.number("scale_x");
  const Value half_height = anchor[2] * exp(delta[2] / op.number("scale_h")) * 0.5;
  const Value half_width = anchor[3] * exp(delta[3] / op.number("scale_w")) * 0.5;
  return stack({y - half_height, x - half_width, y + half_height, x + half_width}, -1);
}

}  // namespace graphferry::frontends::android
