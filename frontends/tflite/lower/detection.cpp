#include <cfloat>
#include <cmath>

#include "frontends/tflite/lowerings.h"
#include "ir/build/boxes.h"

namespace graphferry::frontends::tflite {
namespace {

/// Returns the float32 just below a threshold, which turns ONNX's "above" into "at least".
double just_below(double threshold) {
  return std::nextafter(static_cast<float>(threshold), -HUGE_VALF);
}

/// Returns a row (image, class, box) for each kept box. The scores are [classes, boxes].
Value suppress(Value boxes, Value scores, Term max_per_class, Term overlap, Term score) {
  const auto vector = [&](Term term, DType dtype) {
    return reshape(term.as(boxes.builder(), dtype), {1});
  };
  return emit(Op::NonMaxSuppression,
              {unsqueeze(boxes, {0}), unsqueeze(scores, {0}), vector(max_per_class, DType::Int64),
               vector(overlap, DType::Float32), vector(score, DType::Float32)});
}

/// Pads a vector whose length depends on the data to `size` elements.
Value padded_to(Value x, Value size, Term fill) {
  return reshape(slice(concat({x, expand(scalar_like(x, fill), {size})}, 0), 0, 0, size), {size});
}

/// Gathers rows of `x`. The index one past its end gives zeros.
Value rows_or_zeros(Value x, Value indices) { return gather(pad_axis(x, 0, 0, 1), indices); }

/// A fixed number of detections. An unused one has the box index that gives zeros.
struct Detections {
  Value box_indices, classes, scores, count;
};

Value kept_rows(const Context& op, Value boxes, Value scores, int64_t max_per_class) {
  const double overlap = op.number("iou_threshold");
  require(overlap > 0 && overlap <= 1, "nms_iou_threshold is {}, but must be above 0 and at most 1",
          overlap);
  return suppress(boxes, scores, max_per_class, overlap, just_below(op.number("score_threshold")));
}

/// Runs one NMS on the best score of each box, and reports each kept box for its top classes.
Detections detect_by_box(const Context& op, Value boxes, Value scores, int64_t max_boxes,
                         int64_t per_box) {
  const Value best = unsqueeze(reduce(Op::ReduceMax, scores, {1}), {0});
  const Value kept = gather(kept_rows(op, boxes, best, max_boxes), 2, 1);
  const Value indices = padded_to(kept, scalar_like(kept, max_boxes), dim_size(boxes, 0));
  const Value listed = minimum(dim_size(scores, 1), per_box);
  const Ranked top = top_k(rows_or_zeros(scores, indices), listed, 1);
  const Value is_used = (unsqueeze(indices, {1}) < dim_size(boxes, 0)) &
                        (positions(scalar_like(listed, per_box)) < listed);
  const auto laid_out = [&](Value x) {
    return flatten(where(is_used, pad_axis(x, 1, 0, per_box - listed), 0));
  };
  return {flatten(where(is_used, unsqueeze(indices, {1}), dim_size(boxes, 0))),
          laid_out(top.indices), laid_out(top.values), dim_size(kept, 0)};
}

/// Runs NMS for each class, and keeps the best detections of all.
Detections detect_by_class(const Context& op, Value boxes, Value scores, int64_t max_boxes,
                           int64_t per_box) {
  const Value by_class = transpose(scores, {1, 0}), box_count = dim_size(boxes, 0);
  const int64_t per_class = std::min(op.positive("max_boxes_per_class"), max_boxes);
  const Value rows = kept_rows(op, boxes, by_class, per_class);
  // Each detection is now an index into all the scores. One past their end stands for none.
  const Value none = num_elements(scores);
  const Value found = padded_to(gather(rows, 1, 1) * box_count + gather(rows, 2, 1),
                                maximum(dim_size(scores, 1) * per_class, max_boxes), none);
  const Value order =
      top_k(gather(pad_axis(flatten(by_class), 0, 0, 1, -FLT_MAX), found), max_boxes, 0).indices;
  const Value best = pad_axis(gather(found, order), 0, 0, max_boxes * (per_box - 1), none);
  const Value classes = best / box_count;
  return {where(best < none, best - classes * box_count, box_count), where(best < none, classes, 0),
          rows_or_zeros(flatten(by_class), best), minimum(dim_size(rows, 0), max_boxes)};
}

/// Lowers TFLite_Detection_PostProcess, for one image. A first column of scores beyond the number
/// of classes is the background.
Values lower_detection_postprocess(const Context& op) {
  const Value all_scores = dequantize(op.stored("scores", 3), op.type("scores"));
  const Value scores = slice(all_scores, 2, -op.positive("class_count"), kToEnd),
              decoded = decoded_boxes(op);
  require(!provably_differ(scores.dim(2), op.positive("class_count")),
          "it has scores for fewer than {} classes", op.positive("class_count"));
  if (op.translator().options().nms == common::Nms::None) return {decoded, scores};

  op.skip("max_boxes_per_class");
  const Value boxes = squeeze(decoded, {0});
  const Detections found = (op.flag("by_class") ? detect_by_class : detect_by_box)(
      op, boxes, squeeze(scores, {0}), op.positive("max_boxes"), op.positive("classes_per_box"));
  return map(
      Values{rows_or_zeros(boxes, found.box_indices), found.classes, found.scores, found.count},
      [](Value x) { return unsqueeze(cast(x, DType::Float32), {0}); });
}

/// The operands of NON_MAX_SUPPRESSION_V4 and V5.
struct NmsOperands {
  explicit NmsOperands(const Context& op)
      : boxes(op.as_float32("boxes", 2)),
        scores(op.as_float32("scores", 1)),
        max_boxes(scalar_in(op, "max_boxes", DType::Int64)),
        max_overlap(scalar_in(op, "iou_threshold", DType::Float32)),
        min_score(scalar_in(op, "score_threshold", DType::Float32)),
        sigma(op.has_operand("sigma") ? scalar_in(op, "sigma", DType::Float32)
                                      : scalar_like(scores, 0)) {}

  Value boxes, scores, max_boxes, max_overlap, min_score, sigma;
};

/// Returns boxes whose first corner is the lower one.
Boxes ordered(Value boxes) {
  const Boxes given = Boxes::unpack(boxes);
  return {minimum(given.x1, given.x2), minimum(given.y1, given.y2), maximum(given.x1, given.x2),
          maximum(given.y1, given.y2)};
}

/// Keeps the best remaining box in each iteration, and decays the scores of those that it overlaps.
/// Returns the indices and the scores of the kept boxes, and how many there are.
Values nms_in_a_loop(const NmsOperands& in) {
  // A last box that can't be kept saves the loop from empty tensors.
  const Value boxes = pad_axis(in.boxes, 0, 0, 1), scores = pad_axis(in.scores, 0, 0, 1, -HUGE_VAL);
  const Boxes all = ordered(boxes);
  const Value decay = where(in.sigma > 0, -0.5 / in.sigma, 0), slots = positions(in.max_boxes);
  const auto has_candidate = [&](Value remaining) {
    return reduce(Op::ReduceMax, remaining) > in.min_score;
  };
  const auto iteration = [&](Value i, const Values& state) -> Iteration {
    const Value best = argmax(state[3], 0), is_slot = equal(slots, i);
    const Value ratio = overlap(all, ordered(gather(boxes, best)), false);
    const Value overlaps = where(ratio > 0, ratio, 0);  // Two boxes without area give NaN.
    const Value is_out = (overlaps >= in.max_overlap) | equal(positions_along(scores, 0), best) |
                         (state[3] <= in.min_score);
    const Value remaining = where(is_out, -HUGE_VAL, state[3] * exp(decay * overlaps * overlaps));
    return {{where(is_slot, best, state[0]), where(is_slot, gather(state[3], best), state[1]),
             i + 1, remaining},
            {},
            has_candidate(remaining)};
  };
  const Value zeros = filled_like(slots, 0);
  return in.scores.builder().loop(
      in.max_boxes, has_candidate(scores),
      {zeros, cast(zeros, DType::Float32), scalar_like(slots, 0), scores}, iteration);
}

Values nms_in_one_node(const NmsOperands& in) {
  const Value kept = gather(suppress(in.boxes, unsqueeze(in.scores, {0}), in.max_boxes,
                                     just_below(*number_in(in.max_overlap)), in.min_score),
                            2, 1);
  return {padded_to(kept, in.max_boxes, 0),
          rows_or_zeros(in.scores, padded_to(kept, in.max_boxes, dim_size(in.scores, 0))),
          dim_size(kept, 0)};
}

/// Lowers NON_MAX_SUPPRESSION_V4 and V5, which pad their results with zeros. An overlap that equals
/// the threshold suppresses a box.
Values lower_nms(const Context& op) {
  const NmsOperands in(op);
  const bool is_plain =
      number_in(in.sigma) == 0 && number_in(in.max_overlap) > 0 && number_in(in.max_overlap) <= 1;
  if (!is_plain && op.translator().options().nms == common::Nms::Standard)
    refuse(
        "only with a sigma of 0 and a constant IoU threshold is it a standard NMS; use --nms none");
  const Values kept = is_plain ? nms_in_one_node(in) : nms_in_a_loop(in);
  const Value indices = cast(kept[0], DType::Int32), count = cast(kept[2], DType::Int32);
  return op.has_operand("sigma") ? Values{indices, kept[1], count} : Values{indices, count};
}

}  // namespace

Lowerings detection_lowerings() {
  return {
      {"detection_postprocess", lower_detection_postprocess},
      {"nms", lower_nms},
  };
}

}  // namespace graphferry::frontends::tflite
