#include <cmath>

#include "ir/build/boxes.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

/// The boxes that enter NMS, with a row for each class of each image, sorted by descending score.
struct Candidates {
  Value boxes;     ///< [rows, count, 4]
  Value eligible;  ///< [rows, count]
};

/// Runs NMS with ONNX's own operator, for which runtimes have a fast kernel.
Value native_nms(const Candidates& all, const Attributes& attributes, Value max_kept) {
  Builder& builder = all.boxes.builder();
  Value boxes = cast(all.boxes, DType::Float32);
  if (attributes["pixels"].flag()) {
    boxes = boxes + builder.constant(Tensor::of(std::vector<float>{0, 0, 1, 1}));
  }
  // Ranks replace the scores, so that the runtime has no ties to break.
  const Value ranks = cast(dim_size(boxes, 1) - positions(dim_size(boxes, 1)), DType::Float32);
  const Value selected =
      emit(Op::NonMaxSuppression,
           {boxes, unsqueeze(where(all.eligible, ranks, 0), {1}), unsqueeze(max_kept, {0}),
            unsqueeze(scalar_like(boxes, attributes["iou_threshold"].real()), {0}),
            unsqueeze(scalar_like(boxes, 0.5), {0})});
  const Value indices = gather(selected, builder.integers({0, 2}), 1);
  const Value yes = builder.scalar(DType::Bool, 1);
  return scatter_nd(filled_like(all.eligible, 0), indices, expand(yes, {dim_size(indices, 0)}));
}

/// Runs NMS as a loop. Each iteration keeps, in every row, the next box that no kept box overlaps
/// too much.
Value exact_nms(const Candidates& all, const Attributes& attributes, Value max_kept) {
  const Boxes boxes = Boxes::unpack(all.boxes);
  const Value position = positions(dim_size(all.boxes, 1));
  const double eta = attributes["eta"].real();
  const auto keep_next = [&](Value /*iteration*/, const Values& state) -> Iteration {
    const Value kept = state[0], remaining = state[1], max_overlap = state[2], threshold = state[3];
    const Value fitting = remaining & (max_overlap <= threshold);
    const Value next = argmax(cast(fitting, DType::Int32), 1, true);
    const auto of_next = [&](Value x) { return gather_elements(x, next, 1); };
    const Boxes winner = {of_next(boxes.x1), of_next(boxes.y1), of_next(boxes.x2),
                          of_next(boxes.y2)};
    const Value overlaps = overlap(boxes, winner, attributes["pixels"].flag());
    // Two boxes without area have an IoU of NaN, which suppresses the later one.
    const Value still_remaining =
        remaining & of_next(fitting) & (position > next) & ~emit(Op::IsNaN, {overlaps});
    return {.state = {kept | (fitting & equal(position, next)), still_remaining,
                      where(overlaps > max_overlap, overlaps, max_overlap),
                      eta < 1 ? where(threshold > 0.5, threshold * eta, threshold) : threshold},
            .condition = any(still_remaining)};
  };
  const Values initial = {filled_like(all.eligible, 0), all.eligible,
                          filled_like(boxes.x1, -HUGE_VAL),
                          scalar_like(all.boxes, attributes["iou_threshold"].real())};
  return max_kept.builder().loop(max_kept, any(all.eligible), initial, keep_next)[0];
}

/// Returns a mask of the kept candidates. ONNX's operator flips inverted boxes, never suppresses
/// one without area, and can't tell pixel boxes that touch from those less than a pixel apart. So
/// it runs only if every box is large enough that none of this matters.
Value run_nms(const Candidates& all, const Attributes& attributes, Value max_kept) {
  const double threshold = attributes["iou_threshold"].real();
  const auto exactly = [&] { return Values{exact_nms(all, attributes, max_kept)}; };
  if (attributes["eta"].real() < 1 || threshold <= 0 || threshold > 1) return exactly()[0];
  // Disjoint boxes that are w pixels wide get a false IoU of less than 1 / (2 * w - 1).
  const double min_side = attributes["pixels"].flag() ? (1 / threshold - 1) / 2 : 0;
  const Value sides = slice(all.boxes, 2, 2, 4) - slice(all.boxes, 2, 0, 2);
  return max_kept.builder().if_else(
      any(unsqueeze(all.eligible, {2}) & ~(sides > min_side)), exactly,
      [&] { return Values{native_nms(all, attributes, max_kept)}; })[0];
}

Value at_most(Value count, int64_t limit) { return limit < 0 ? count : minimum(count, limit); }

}  // namespace

Values decompose_multiclass_nms(Value boxes, Value scores, const Attributes& attributes) {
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
  Value kept = reshape(run_nms(all, attributes, at_most(count, survivors)), by_image);
  if (survivors >= 0) {
    const Value kept_scores = where(kept, reshape(best.values, by_image), -HUGE_VAL);
    const Value top = top_k(kept_scores, at_most(dim_size(kept_scores, 1), survivors), 1).indices;
    kept = scatter_elements(filled_like(kept, 0), top, gather_elements(kept, top, 1), 1);
  }
  const Value indices = true_indices(reshape(kept, {shape_of(best.indices)}));
  const Value kept_boxes = gather_nd(best.indices, indices);
  const Value found = concat({slice(indices, 1, 0, 2), unsqueeze(kept_boxes, {1})}, 1);
  const Value owners = gather(indices, 0, 1);
  const Value corners = gather(flatten(boxes, 0, 2), owners * dim_size(boxes, 1) + kept_boxes);
  return {found, detection_rows(gather(indices, 1, 1), gather_nd(best.values, indices), corners),
          count_by_image(owners, images)};
}

}  // namespace graphferry::passes
