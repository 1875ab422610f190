#include <cfloat>
#include <cmath>

#include "frontends/paddle/lower/detections.h"
#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"
#include "ir/build/boxes.h"

namespace graphferry::frontends::paddle {
namespace {

/// The rows of all images, concatenated, and the number of rows for each image.
struct PerImage {
  Values rows;
  Value counts;
};

/// Returns the `limit` highest scores along the last axis, highest first. A negative limit means
/// all.
Ranked best_of(Value scores, int64_t limit) {
  const Value total = dim_size(scores, -1);
  return top_k(scores, limit < 0 ? total : minimum(total, limit), scores.rank() - 1);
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
  const Values found = suppress(op, boxes, scores, suppression);
  const Value index = gather(found[0], 0, 1) * dim_size(boxes, 1) + gather(found[0], 2, 1);
  return {{found[1], unsqueeze(index, {1})}, found[2]};
}

/// Runs NMS on per-class boxes. Boxes are [regions, classes, 4] and scores are [regions, classes],
/// with the regions of all images concatenated. Within a class, kept boxes stay in region order.
PerImage suppress_class_boxes(Context& op, const Sequences& boxes, Value scores) {
  const Value classes = dim_size(scores, 1), images = dim_size(boxes.lengths(), 0);
  Value by_class = move_axis(Sequences(op, scores, boxes.lengths()).padded(-HUGE_VAL), 2, 1);
  by_class = where(equal(positions_along(by_class, 1), op["background_label"].integer()), -HUGE_VAL,
                   by_class);
  const Value regions = dim_size(by_class, 2);
  // Each class is passed as a separate image, because it has its own boxes.
  const Value found = suppress(op, flatten(move_axis(boxes.padded(), 2, 1), 0, 2),
                               unsqueeze(flatten(by_class, 0, 2), {1}), suppression_of(op))[0];
  const auto sorted = [](Value keys) { return top_k(keys, dim_size(keys, 0), 0, false); };
  const Value per_image = maximum(classes * regions, 1);
  Value places = sorted(gather(found, 0, 1) * regions + gather(found, 2, 1)).values;
  if (const int64_t survivors = op["keep_top_k"].integer(); survivors >= 0) {
    // Order the boxes by image and then by score, to find the rank of each in its image.
    places = gather(places, best_of(gather(flatten(by_class), places), -1).indices);
    const Ranked owners = sorted(places / per_image);
    const Value counts = cast(count_by_image(owners.values, images), DType::Int64);
    const Value ranks =
        positions(dim_size(places, 0)) - gather(cumulative_sum(counts, 0, true), owners.values);
    places =
        sorted(gather(places, gather(owners.indices, true_positions(ranks < survivors)))).values;
  }
  const Value owners = places / per_image, rows = places / maximum(regions, 1);
  const Value labels = rows - owners * classes;
  const Value index = (gather(boxes.starts(), owners) + places - rows * regions) * classes + labels;
  return {{detection_rows(labels, gather(flatten(scores), index),
                          gather(flatten(boxes.rows(), 0, 2), index)),
           unsqueeze(index, {1})},
          count_by_image(owners, images)};
}

bool is_polygon_size(int64_t coordinates) { return contains(Ints{8, 16, 24, 32}, coordinates); }

/// Returns the boxes. If their number of coordinates is dynamic, it is taken to be 4, unless the
/// declared result shows that they are polygons.
Value boxes_or_polygons(Context& op) {
  const Value boxes = op.input("BBoxes");
  if (boxes.dim(-1).is_constant() || op.output_count("Out") != 1) return boxes;
  const Type* rows = op.translator().declared_type(op.source().outputs.at("Out")[0]);
  if (rows == nullptr || rows->rank() != 2 || !rows->shape()[1].is_constant()) return boxes;
  const int64_t coordinates = rows->shape()[1].value() - 2;
  return is_polygon_size(coordinates) ? reshape(boxes, {shape_of(boxes, 0, 2), coordinates})
                                      : boxes;
}

Values lower_multiclass_nms(Context& op) {
  const Value boxes = boxes_or_polygons(op);
  const Value scores = op.input("Scores");
  const Value regions = op.optional_input("RoisNum");
  const int64_t coordinates = boxes.dim(-1).is_constant() ? boxes.dim(-1).value() : 4;
  if (coordinates != 4 && (scores.rank() != 3 || !is_polygon_size(coordinates))) {
    refuse(
        "its boxes have {} coordinates. Polygons must have 4, 8, 12 or 16 corners, and be shared "
        "by all classes",
        coordinates);
  }
  const PerImage found = scores.rank() == 3
                             ? suppress_shared_boxes(op, boxes, scores)
                             : suppress_class_boxes(op, Sequences(op, boxes, regions), scores);
  const Value index = cast(found.rows[1], DType::Int32);
  if (op.output_count("Index") > 0)
    return {with_lengths(op, found.rows[0], found.counts), index, found.counts};
  // Without the Index output, Paddle returns a single -1 if there are no detections, and counts it
  // as a row of the first image.
  const Value rows = found.rows[0], size = dim_size(rows, 0);
  const Value is_empty = cast(equal(size, 0), DType::Int64);
  const Value is_first = cast(equal(positions_along(found.counts, 0), 0), DType::Int64);
  const Value counts = found.counts + cast(is_first * is_empty, DType::Int32);
  // Runtimes that take only standard NMS have no If, and Paddle Lite can't read empty rows.
  if (op.translator().options().nms == common::Nms::Standard) {
    const int64_t width = coordinates + 2;
    const Value padded = concat({rows, constant_like(boxes, Floats(width, -1), {1, width})}, 0);
    const Value said =
        slice(slice(padded, 0, 0, size + is_empty), 1, 0, width - is_empty * (width - 1));
    return {with_lengths(op, said, counts), {}, counts};
  }
  const Values said = op.builder().if_else(
      size > 0, [&] { return Values{rows}; },
      [&] {
        return Values{constant_like(boxes, {-1}, {1, 1})};
      });
  return {with_lengths(op, said[0], counts), {}, counts};
}

/// Applies Matrix NMS decay: lowers each score by its worst overlap with a higher-scoring box, but
/// less if that box is itself overlapped. The last axis of the scores must be in descending order.
Value decayed_scores(Context& op, Value boxes, Value scores) {
  const int64_t last = scores.rank();
  const Value overlaps =
      overlap(Boxes::unpack(unsqueeze(boxes, {last})), Boxes::unpack(unsqueeze(boxes, {last - 1})),
              !op["normalized"].flag());
  const Value is_better = positions_along(overlaps, last) < positions_along(overlaps, last - 1);
  // These comparisons skip NaN, as Paddle's do. The padding column keeps the reductions from being
  // empty.
  const Value with_better = pad_axis(where(is_better & (overlaps > 0), overlaps, 0), last, 0, 1);
  const Value worst = unsqueeze(reduce(Op::ReduceMax, with_better, {last}), {last - 1});
  const double sigma = op["gaussian_sigma"].real();
  const Value decay = op["use_gaussian"].flag() ? exp((worst * worst - overlaps * overlaps) * sigma)
                                                : (1 - overlaps) / (1 - worst);
  return scores * reduce(Op::ReduceMin,
                         pad_axis(where(is_better & (decay < 1), decay, 1), last, 0, 1, 1), {last});
}

/// Concatenates the rows that `rows_of` returns for each number below `count`. `empty` holds
/// tensors of the same types with no rows.
PerImage for_each(Value count, const Values& empty, const std::function<Values(Value)>& rows_of) {
  if (number_in(count) == 1) {
    const Values rows = rows_of(scalar_like(count, 0));
    return {rows, cast(shape_of(rows[0], 0, 1), DType::Int32)};
  }
  Values results =
      count.builder().loop(count, {}, empty, [&](Value number, Values joined) -> Iteration {
        const Values rows = rows_of(number);
        for (size_t i = 0; i < rows.size(); ++i) joined[i] = concat({joined[i], rows[i]}, 0);
        return {joined, {dim_size(rows[0], 0)}};
      });
  return {sublist(results, 0, std::ssize(empty)), cast(results.back(), DType::Int32)};
}

/// Runs Matrix NMS on one class after another, which needs the least memory.
PerImage matrix_nms_in_loops(Context& op, Value all_boxes, Value all_scores) {
  const Value box_count = dim_size(all_boxes, 1);
  const Values empty = {constant_like(all_boxes, {}, {0, 6}), constant_like(box_count, {}, {0, 1})};
  return for_each(dim_size(all_boxes, 0), empty, [&](Value image) -> Values {
    const Value boxes = gather(all_boxes, image);
    const Value by_class = gather(all_scores, image);
    const PerImage classes = for_each(dim_size(by_class, 0), empty, [&](Value label) -> Values {
      const Value scores = gather(by_class, label);
      Value index = true_positions((scores > op["score_threshold"].real()) &
                                   ~equal(label, op["background_label"].integer()));
      index = gather(index, best_of(gather(scores, index), op["nms_top_k"].integer()).indices);
      const Value decayed = decayed_scores(op, gather(boxes, index), gather(scores, index));
      const Value kept = true_positions(decayed > op["post_threshold"].real());
      index = gather(index, kept);
      return {detection_rows(expand(label, {dim_size(kept, 0)}), gather(decayed, kept),
                             gather(boxes, index)),
              unsqueeze(index + image * box_count, {1})};
    });
    const Value order = best_of(gather(classes.rows[0], 1, 1), op["keep_top_k"].integer()).indices;
    return {gather(classes.rows[0], order), gather(classes.rows[1], order)};
  });
}

/// Runs Matrix NMS on all classes of all images at once. The results are the same.
PerImage matrix_nms_at_once(Context& op, Value all_boxes, Value scores) {
  constexpr int64_t kSmallMatrices = 4 << 20;
  Ranked best = best_of(scores, op["nms_top_k"].integer());
  const auto passes = [&](Value ranked) {
    return (ranked > op["score_threshold"].real()) &
           ~equal(positions_along(scores, 1), op["background_label"].integer());
  };
  const Dim cells = element_count(best.values.shape()) * best.values.dim(2);
  if (!cells.is_constant() || cells.value() > kSmallMatrices) {
    const Value needed = maximum(reduce(Op::ReduceMax, count(passes(best.values), {2})), 1);
    best = {slice(best.values, 2, 0, needed), slice(best.indices, 2, 0, needed)};
  }
  const Value boxes = flatten(all_boxes, 0, 2);
  const Value index = best.indices + positions_along(scores, 0) * dim_size(scores, 2);
  const Value decayed = decayed_scores(op, gather(boxes, index), best.values);
  const Value kept = flatten(passes(best.values) & (decayed > op["post_threshold"].real()), 1);
  const Ranked top =
      best_of(where(kept, flatten(decayed, 1), -FLT_MAX), op["keep_top_k"].integer());
  const Value counts = count(gather_elements(kept, top.indices, 1), {1});
  const Value chosen = gather_elements(flatten(index, 1), top.indices, 1);
  const Value rows =
      detection_rows(top.indices / dim_size(index, 2), top.values, gather(boxes, chosen));
  return {{leading_rows(rows, counts), leading_rows(unsqueeze(chosen, {2}), counts)},
          cast(counts, DType::Int32)};
}

Values lower_matrix_nms(Context& op) {
  const bool is_exact = op.translator().options().nms == common::Nms::Exact;
  const PerImage found = (is_exact ? matrix_nms_in_loops : matrix_nms_at_once)(
      op, op.input("BBoxes"), op.input("Scores"));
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
