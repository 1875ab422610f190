#include <cfloat>
#include <cmath>

#include "ir/build/boxes.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

/// The boxes that enter NMS, with a row for each class of each image, sorted by descending score.
struct Candidates {
  bool are_polygons() const { return provably_differ(boxes.dim(2), 4); }

  Value boxes;     ///< [rows, count, coordinates]
  Value eligible;  ///< [rows, count]
};

/// Returns each box with its far edges included, if it is in pixels.
Value outlines(Value boxes, const Attributes& attributes) {
  boxes = cast(boxes, DType::Float32);
  if (!attributes["pixels"].flag()) return boxes;
  return boxes + boxes.builder().constant(Tensor::of(std::vector<float>{0, 0, 1, 1}));
}

/// Runs ONNX's own operator, for which runtimes have a fast kernel. Returns a row (row, 0,
/// candidate) for each kept box.
Value select_boxes(const Candidates& all, const Attributes& attributes, Value max_kept) {
  // Ranks replace the scores, so that the runtime has no ties to break.
  const Value size = dim_size(all.boxes, 1), ranks = cast(size - positions(size), DType::Float32);
  const auto setting = [&](double number) { return unsqueeze(scalar_like(ranks, number), {0}); };
  return emit(Op::NonMaxSuppression,
              {all.boxes, unsqueeze(where(all.eligible, ranks, 0), {1}), unsqueeze(max_kept, {0}),
               setting(std::min(attributes["iou_threshold"].real(), 1.0)), setting(0.5)});
}

Value native_nms(const Candidates& all, const Attributes& attributes, Value max_kept) {
  Builder& builder = all.boxes.builder();
  const Value selected =
      select_boxes({outlines(all.boxes, attributes), all.eligible}, attributes, max_kept);
  const Value indices = gather(selected, builder.integers({0, 2}), 1);
  const Value yes = builder.scalar(DType::Bool, 1);
  return scatter_nd(filled_like(all.eligible, 0), indices, expand(yes, {dim_size(indices, 0)}));
}

/// Returns a mask of the candidates that standard NMS keeps. No tensor in it is ever empty, since
/// the best candidate of each row always enters; if that one isn't eligible, none of its row is.
Value standard_nms(const Candidates& all, const Attributes& attributes, Value max_kept) {
  const Values corners = split(outlines(all.boxes, attributes), {2, 2}, 2);
  const Value boxes = concat({corners[0], maximum(corners[0], corners[1])}, 2);
  const Value enters = all.eligible | (positions_along(all.eligible, 1) < 1);
  // MNN fills the result up with rows of -1. They become the first box, which is always selected.
  const Value found = maximum(select_boxes({boxes, enters}, attributes, max_kept), 0);
  // Elsewhere such rows are added, since MNN's scatter needs a static number of updates.
  const Value most = dim_size(boxes, 0) * max_kept;
  const Value filled = concat({found, expand(scalar_like(found, 0), {most, 3})}, 0);
  const Value selected = reshape(slice(filled, 0, 0, most), {most, 3});
  const Value places = slice(selected, 1, 0, 1) * dim_size(boxes, 1) + slice(selected, 1, 2, 3);
  const Value zeros = expand(scalar_like(boxes, 0), {num_elements(enters)});
  const Value ones = cast(flatten(places) >= 0, DType::Float32);
  return (reshape(scatter_nd(zeros, places, ones), {shape_of(enters)}) > 0) & all.eligible;
}

/// Returns the box at one index of each row, as [rows, 1, coordinates].
Value of_each_row(Value boxes, Value index) {
  return gather_elements(boxes, expand(unsqueeze(index, {2}), {1, 1, dim_size(boxes, 2)}), 1);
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
    const Value overlaps = all.are_polygons()
                               ? polygon_overlap(all.boxes, of_each_row(all.boxes, next))
                               : overlap(boxes, winner, attributes["pixels"].flag());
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
  if (all.are_polygons() || attributes["eta"].real() < 1 || threshold <= 0 || threshold > 1)
    return exactly()[0];
  // Disjoint boxes that are w pixels wide get a false IoU of less than 1 / (2 * w - 1).
  const double min_side = attributes["pixels"].flag() ? (1 / threshold - 1) / 2 : 0;
  const Value sides = slice(all.boxes, 2, 2, 4) - slice(all.boxes, 2, 0, 2);
  return max_kept.builder().if_else(
      any(unsqueeze(all.eligible, {2}) & ~(sides > min_side)), exactly,
      [&] { return Values{native_nms(all, attributes, max_kept)}; })[0];
}

Value at_most(Value count, int64_t limit) { return limit < 0 ? count : minimum(count, limit); }

/// Returns the results of MulticlassNms for the `kept` ones of the `best` candidates, without
/// NonZero. `kept` is [images, classes * candidates].
Values list_in_fixed_sizes(Value boxes, const Ranked& best, Value kept, int64_t survivors) {
  const Value size = dim_size(kept, 1), most = at_most(size, survivors);
  const Value scores = flatten(best.values, 1);
  const Value top = top_k(where(kept, scores, -FLT_MAX), most, 1).indices;
  const Value is_kept = gather_elements(kept, top, 1), counts = count(is_kept, {1});
  // Sorting the places orders the boxes by class and score. Not every runtime sorts integers.
  const bool fits_float = kept.dim(1).is_constant() && kept.dim(1).value() < (1 << 24);
  const Value keys =
      cast(where(is_kept, top, size - 1), fits_float ? DType::Float32 : DType::Int64);
  const Value places = cast(-top_k(-keys, most, 1).values, DType::Int64);
  const Value classes = places / dim_size(best.values, 2);
  const Value indices = gather_elements(flatten(best.indices, 1), places, 1);
  const Value owners = expand(positions_along(places, 0), {shape_of(places)});
  const Value corners = gather(flatten(boxes, 0, 2), owners * dim_size(boxes, 1) + indices);
  return {
      leading_rows(stack({owners, classes, indices}, 2), counts),
      leading_rows(detection_rows(classes, gather_elements(scores, places, 1), corners), counts),
      cast(counts, DType::Int32)};
}

}  // namespace

Values decompose_multiclass_nms(Value boxes, Value scores, const Attributes& attributes) {
  // A dynamic number of coordinates must be 4. With this, any other fails at run time.
  if (!boxes.dim(2).is_constant()) boxes = reshape(boxes, {shape_of(boxes, 0, 2), 4});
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
  const Value max_kept = at_most(count, survivors);
  if (attributes["standard"].flag()) {
    const Value kept = reshape(standard_nms(all, attributes, max_kept), by_image);
    return list_in_fixed_sizes(boxes, best, kept, survivors);
  }
  Value kept = reshape(run_nms(all, attributes, max_kept), by_image);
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
