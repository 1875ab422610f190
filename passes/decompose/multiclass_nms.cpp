#include <cmath>

#include "ir/build/boxes.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

/// The boxes that compete, with a row for each class of each image, best first.
struct Candidates {
  Value boxes;     ///< [rows, count, 4]
  Value eligible;  ///< [rows, count]
};

/// By ONNX's own operator, which runtimes have a fast kernel for.
Value suppress_natively(const Candidates& all, const Attributes& attributes, Value most) {
  Builder& builder = all.boxes.builder();
  Value boxes = cast(all.boxes, DType::Float32);
  if (attributes["pixels"].flag()) {
    boxes = boxes + builder.constant(Tensor::of(std::vector<float>{0, 0, 1, 1}));
  }
  // Ranks stand in for the scores, which leaves no ties to the runtime.
  const Value ranks = cast(dim_size(boxes, 1) - positions(dim_size(boxes, 1)), DType::Float32);
  const Value selected =
      emit(Op::NonMaxSuppression,
           {boxes, unsqueeze(where(all.eligible, ranks, 0), {1}), unsqueeze(most, {0}),
            unsqueeze(scalar_like(boxes, attributes["iou_threshold"].real()), {0}),
            unsqueeze(scalar_like(boxes, 0.5), {0})});
  const Value cells = gather(selected, builder.integers({0, 2}), 1);
  const Value yes = builder.scalar(DType::Bool, 1);
  return scatter_nd(filled_like(all.eligible, 0), cells, expand(yes, {dim_size(cells, 0)}));
}

/// By the definition. Each trip keeps the next box of every row that no kept box overlaps too much.
Value suppress_exactly(const Candidates& all, const Attributes& attributes, Value most) {
  const Boxes boxes = Boxes::unpack(all.boxes);
  const Value position = positions(dim_size(all.boxes, 1));
  const double eta = attributes["eta"].real();
  const auto keep_next = [&](Value /*trip*/, const Values& state) -> Iteration {
    const Value kept = state[0], waiting = state[1], worst = state[2], threshold = state[3];
    const Value fitting = waiting & (worst <= threshold);
    const Value next = argmax(cast(fitting, DType::Int32), 1, true);
    const auto of_next = [&](Value x) { return gather_elements(x, next, 1); };
    const Boxes winner = {of_next(boxes.x1), of_next(boxes.y1), of_next(boxes.x2),
                          of_next(boxes.y2)};
    const Value overlaps = overlap(boxes, winner, attributes["pixels"].flag());
    // Two boxes without area overlap by NaN, which suppresses.
    const Value still_waiting =
        waiting & of_next(fitting) & (position > next) & ~emit(Op::IsNaN, {overlaps});
    return {.state = {kept | (fitting & equal(position, next)), still_waiting,
                      where(overlaps > worst, overlaps, worst),
                      eta < 1 ? where(threshold > 0.5, threshold * eta, threshold) : threshold},
            .condition = any(still_waiting)};
  };
  const Values initial = {filled_like(all.eligible, 0), all.eligible,
                          filled_like(boxes.x1, -HUGE_VAL),
                          scalar_like(all.boxes, attributes["iou_threshold"].real())};
  return most.builder().loop(most, any(all.eligible), initial, keep_next)[0];
}

/// Which candidates survive. ONNX's operator flips inverted boxes, never suppresses one without
/// area, and can't tell pixel boxes that touch from those less than a pixel apart. So it runs only
/// if every box is large enough that none of this matters.
Value suppress(const Candidates& all, const Attributes& attributes, Value most) {
  const double threshold = attributes["iou_threshold"].real();
  const auto exactly = [&] { return Values{suppress_exactly(all, attributes, most)}; };
  if (attributes["eta"].real() < 1 || threshold <= 0 || threshold > 1) return exactly()[0];
  // Boxes that are w pixels wide, and apart, seem to overlap by less than 1 / (2 * w - 1).
  const double least = attributes["pixels"].flag() ? (1 / threshold - 1) / 2 : 0;
  const Value sides = slice(all.boxes, 2, 2, 4) - slice(all.boxes, 2, 0, 2);
  return most.builder().if_else(any(unsqueeze(all.eligible, {2}) & ~(sides > least)), exactly, [&] {
    return Values{suppress_natively(all, attributes, most)};
  })[0];
}

Value at_most(Value count, int64_t limit) { return limit < 0 ? count : minimum(count, limit); }

}  // namespace

Value decompose_multiclass_nms(Value boxes, Value scores, const Attributes& attributes) {
  const Value images = dim_size(scores, 0);
  const Value count = at_most(dim_size(scores, 2), attributes["candidates"].integer());
  const Ranked best = top_k(scores, count, 2);
  Value eligible = best.values > attributes["score_threshold"].real();
  if (attributes["background"].integer() >= 0) {
    eligible = eligible & ~equal(positions_along(scores, 1), attributes["background"].integer());
  }
  const Value rows = best.indices + positions_along(scores, 0) * dim_size(scores, 2);
  const Candidates all = {gather(flatten(boxes, 0, 2), flatten(rows, 0, 2)),
                          flatten(eligible, 0, 2)};

  const int64_t survivors = attributes["survivors"].integer();
  const Terms by_image = {images, dim_size(scores, 1) * count};
  Value kept = reshape(suppress(all, attributes, at_most(count, survivors)), by_image);
  if (survivors >= 0) {
    const Value merit = where(kept, reshape(best.values, by_image), -HUGE_VAL);
    const Value top = top_k(merit, at_most(dim_size(merit, 1), survivors), 1).indices;
    kept = scatter_elements(filled_like(kept, 0), top, gather_elements(kept, top, 1), 1);
  }
  const Value cells = true_indices(reshape(kept, {shape_of(best.indices)}));
  return concat({slice(cells, 1, 0, 2), unsqueeze(gather_nd(best.indices, cells), {1})}, 1);
}

}  // namespace graphferry::passes
