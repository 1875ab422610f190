#include <cmath>

#include "frontends/paddle/lower/detections.h"
#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"
#include "ir/build/boxes.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns the indices of the `limit` highest scores, highest first. A negative limit means all.
Value best_of(Value scores, int64_t limit) {
  const Value total = dim_size(scores, 0);
  return top_k(scores, limit < 0 ? total : minimum(total, limit), 0).indices;
}

Attributes suppression_of(Context& op) {
  return {{"score_threshold", op["score_threshold"]},
          {"iou_threshold", op["nms_threshold"]},
          {"eta", op["nms_eta"]},
          {"candidates", op["nms_top_k"]},
          {"pixels", !op["normalized"].flag()}};
}

/// Runs NMS on boxes that all classes share. Boxes are [images, boxes, 4], and scores are [images,
/// classes, boxes].
PerImage suppress_shared_boxes(Context& op, Value boxes, Value scores) {
  Attributes suppression = suppression_of(op);
  suppression.set("survivors", op["keep_top_k"]);
  suppression.set("background", op["background_label"]);
  const Values found = op.builder().emit(Op::MulticlassNms, {boxes, scores}, suppression);
  const Value index = gather(found[0], 0, 1) * dim_size(boxes, 1) + gather(found[0], 2, 1);
  return {{found[1], unsqueeze(index, {1})}, found[2]};
}

/// Runs NMS on per-class boxes. Boxes are [regions, classes, 4] and scores are [regions, classes],
/// with the regions of all images concatenated. Within a class, kept boxes stay in region order.
PerImage suppress_class_boxes(Context& op, const Sequences& boxes, Value scores) {
  const Attributes suppression = suppression_of(op);
  const int64_t background = op["background_label"].integer();
  const int64_t survivors = op["keep_top_k"].integer();
  const Value classes = dim_size(scores, 1);
  const Value starts = boxes.starts();
  return for_each_image(
      dim_size(starts, 0), {no_rows(scores, 6), no_rows(classes, 1)}, [&](Value image) -> Values {
        const Value first = gather(starts, image);
        const Value regions = gather(boxes.lengths(), image);
        const auto by_class = [&](Value all) {
          return move_axis(slice(all, 0, first, first + regions), 1, 0);
        };
        // Each class is passed as a separate image, because it has its own boxes.
        Value found = emit(Op::MulticlassNms,
                           {by_class(boxes.rows()), unsqueeze(by_class(scores), {1})}, suppression);
        found = gather(found, true_positions(~equal(gather(found, 0, 1), background)));
        const auto sorted = [](Value keys) {
          return top_k(keys, dim_size(keys, 0), 0, false).values;
        };
        Value places = sorted(gather(found, 0, 1) * regions + gather(found, 2, 1));
        if (survivors >= 0)
          places =
              sorted(gather(places, best_of(gather(flatten(by_class(scores)), places), survivors)));
        const Value labels = places / maximum(regions, 1);
        const Value index = (first + places - labels * regions) * classes + labels;
        return {detection_rows(labels, gather(flatten(scores), index),
                               gather(flatten(boxes.rows(), 0, 2), index)),
                unsqueeze(index, {1})};
      });
}

Values lower_multiclass_nms(Context& op) {
  const Value boxes = op.input("BBoxes");
  const Value scores = op.input("Scores");
  const Value regions = op.optional_input("RoisNum");
  if (provably_differ(boxes.dim(-1), 4))
    refuse("polygons are not supported, only boxes of 4 coordinates");
  const PerImage found = scores.rank() == 3
                             ? suppress_shared_boxes(op, boxes, scores)
                             : suppress_class_boxes(op, Sequences(op, boxes, regions), scores);
  const Value index = cast(found.rows[1], DType::Int32);
  if (op.output_count("Index") > 0)
    return {with_lengths(op, found.rows[0], found.counts), index, found.counts};
  // Without the Index output, Paddle returns a single -1 if there are no detections, and counts it
  // as a row of the first image.
  const auto nothing = [&] {
    return Values{constant_like(boxes, {-1}, {1, 1}),
                  cast(equal(positions_along(found.counts, 0), 0), DType::Int32)};
  };
  const Values said = op.builder().if_else(
      dim_size(found.rows[0], 0) > 0,
      [&] {
        return Values{found.rows[0], found.counts};
      },
      nothing);
  return {with_lengths(op, said[0], said[1]), {}, said[1]};
}

/// Applies Matrix NMS decay: lowers each score by its worst overlap with a higher-scoring box, but
/// less if that box is itself overlapped. The boxes must be sorted by descending score.
Value decayed_scores(Context& op, Value boxes, Value scores) {
  const Value overlaps =
      overlap(Boxes::unpack(unsqueeze(boxes, {1})), Boxes::unpack(boxes), !op["normalized"].flag());
  const Value is_better = positions_along(overlaps, 1) < positions_along(overlaps, 0);
  // These comparisons skip NaN, as Paddle's do. The padding column keeps the reductions from being
  // empty.
  const Value worst =
      reduce(Op::ReduceMax, pad_axis(where(is_better & (overlaps > 0), overlaps, 0), 1, 0, 1), {1});
  const double sigma = op["gaussian_sigma"].real();
  const Value decay = op["use_gaussian"].flag() ? exp((worst * worst - overlaps * overlaps) * sigma)
                                                : (1 - overlaps) / (1 - worst);
  return scores *
         reduce(Op::ReduceMin, pad_axis(where(is_better & (decay < 1), decay, 1), 1, 0, 1, 1), {1});
}

Values lower_matrix_nms(Context& op) {
  const Value all_boxes = op.input("BBoxes");
  const Value all_scores = op.input("Scores");
  const Value box_count = dim_size(all_boxes, 1);
  const Values empty = {no_rows(all_boxes, 6), no_rows(box_count, 1)};
  const PerImage found = for_each_image(dim_size(all_boxes, 0), empty, [&](Value image) -> Values {
    const Value boxes = gather(all_boxes, image);
    const Value by_class = gather(all_scores, image);
    const PerImage classes =
        for_each_image(dim_size(by_class, 0), empty, [&](Value label) -> Values {
          const Value scores = gather(by_class, label);
          Value index = true_positions((scores > op["score_threshold"].real()) &
                                       ~equal(label, op["background_label"].integer()));
          index = gather(index, best_of(gather(scores, index), op["nms_top_k"].integer()));
          const Value decayed = decayed_scores(op, gather(boxes, index), gather(scores, index));
          const Value kept = true_positions(decayed > op["post_threshold"].real());
          index = gather(index, kept);
          return {detection_rows(expand(label, {dim_size(kept, 0)}), gather(decayed, kept),
                                 gather(boxes, index)),
                  unsqueeze(index + image * box_count, {1})};
        });
    const Value order = best_of(gather(classes.rows[0], 1, 1), op["keep_top_k"].integer());
    return {gather(classes.rows[0], order), gather(classes.rows[1], order)};
  });
  return {with_lengths(op, found.rows[0], found.counts), cast(found.rows[1], DType::Int32),
          found.counts};
}

/// Lowers `nms`, whose boxes are sorted by descending score. Unlike in multiclass_nms, an inverted
/// or zero-area box neither suppresses another nor is suppressed (phi/kernels/nms_kernel.h). ONNX's
/// operator treats zero-area boxes that way, so we collapse inverted boxes to zero area.
Values lower_nms(Context& op) {
  const double threshold = op["threshold"].real();
  if (threshold < 0) refuse("the threshold is {}, and only 0 or more is supported", threshold);
  const Values corners = split(op.input("Boxes"), {2, 2}, 1);
  const Value boxes = concat({corners[0], maximum(corners[0], corners[1])}, 1);
  const Value total = shape_of(boxes, 0, 1);
  const Value scores = cast(-positions(dim_size(boxes, 0)), boxes.dtype());
  const Value found =
      emit(Op::NonMaxSuppression, {unsqueeze(boxes, {0}), unsqueeze(scores, {0, 1}), total,
                                   constant_like(boxes, {std::min(threshold, 1.0)}, {1})});
  return {gather(found, 2, 1)};
}

}  // namespace

Lowerings suppression_lowerings() {
  return {
      {"matrix_nms", lower_matrix_nms},
      {"multiclass_nms", lower_multiclass_nms},
      {"nms", lower_nms},
  };
}

}  // namespace graphferry::frontends::paddle
