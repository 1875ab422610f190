#include <cfloat>
#include <cmath>

#include "frontends/nnapi/lowerings.h"
#include "ir/build/boxes.h"

namespace graphferry::frontends::nnapi {
namespace {

/// The candidates for non-maximum suppression (NMS). Each tensor has one row per candidate.
struct Candidates {
  Value boxes;
  Value scores;
  Value images;
  /// The group of each box. Only boxes in the same group suppress each other, and a group lies
  /// within one image.
  Value groups;
};

struct NmsRule {
  /// Takes the scores and each box's overlap with a kept box. Returns the new scores and a mask of
  /// the boxes that remain.
  std::function<std::pair<Value, Value>(Value scores, Value overlaps)> decay;
  /// A negative value means no limit.
  int64_t max_per_image;
  int64_t max_per_group = -1;
};

/// The indices of the kept candidates, and their scores at the time when they were kept.
struct Kept {
  Value indices;
  Value scores;
};

NmsRule hard_nms(const Context& op, int64_t max_per_group = -1) {
  const auto decay = [threshold = op.number("iou_threshold")](Value scores, Value overlaps) {
    return std::pair(scores, ~(overlaps >= threshold));
  };
  return {decay, op.integer("max_boxes"), max_per_group};
}

Value intersection_over_union(const Boxes& a, const Boxes& b) {
  const auto area = [](const Boxes& box) { return (box.x2 - box.x1) * (box.y2 - box.y1); };
  const Value shared = maximum(minimum(a.x2, b.x2) - maximum(a.x1, b.x1), 0) *
                       maximum(minimum(a.y2, b.y2) - maximum(a.y1, b.y1), 0);
  return shared / (area(a) + area(b) - shared);
}

/// Runs NMS as a loop that keeps the best remaining box in each iteration. ONNX's NonMaxSuppression
/// can neither decay scores nor suppress a box whose overlap equals the threshold.
Kept nms(const Candidates& all, const NmsRule& rule) {
  Builder& builder = all.scores.builder();
  if (all.scores.dim(0) == 0 || rule.max_per_image == 0 || rule.max_per_group == 0)
    return {builder.integers({}), builder.constant(Tensor::zeros(DType::Float32, {0}))};
  const Boxes boxes = Boxes::unpack(all.boxes);
  const Value numbers = positions_along(all.scores, 0);
  const auto iteration = [&](Value, const Values& state) -> Iteration {
    const Value best = argmax(where(state[1], maximum(state[0], -FLT_MAX), -HUGE_VAL), 0);
    const auto shares = [&](Value keys) { return equal(keys, gather(keys, best)); };
    const Value same_group = shares(all.groups);
    const auto [scores, stays] = rule.decay(
        state[0], intersection_over_union(boxes, Boxes::unpack(gather(all.boxes, best))));
    const Value kept = state[2] | equal(numbers, best);
    Value remains = state[1] & ~kept & (stays | ~same_group);
    for (const auto& [peers, max_count] :
         {std::pair(shares(all.images), rule.max_per_image), {same_group, rule.max_per_group}}) {
      if (max_count > 0) remains = remains & (~peers | (count(kept & peers) < max_count));
    }
    return {{where(same_group, scores, state[0]), remains, kept},
            {best, gather(state[0], best)},
            any(remains)};
  };
  const Values results =
      builder.loop(dim_size(numbers, 0), {}, {all.scores, numbers >= 0, numbers < 0}, iteration);
  return {results[3], reshape(results[4], {dim_size(results[3], 0)})};
}

/// Runs NMS on the candidates that `is_eligible` marks. The result is sorted by `keys`, and then by
/// descending score.
Kept masked_nms(const Candidates& all, Value is_eligible, const NmsRule& rule, Value keys) {
  const Value chosen = true_positions(is_eligible);
  const Kept kept = nms({gather(all.boxes, chosen), gather(all.scores, chosen),
                         gather(all.images, chosen), gather(all.groups, chosen)},
                        rule);
  const Value indices = gather(chosen, kept.indices);
  const Value order = top_k(gather(keys, indices), dim_size(indices, 0), 0, false).indices;
  return {gather(indices, order), gather(kept.scores, order)};
}

/// Moves and scales boxes by (dx, dy, log dw, log dh), and clips them to images of (height, width).
Boxes transformed(const Boxes& from, Value deltas, Value image_sizes) {
  const Values delta = unstack(deltas, 4, -1);
  const Values size = unstack(image_sizes, 2, -1);
  const auto along = [](Value low, Value high, Value shift, Value growth, Value limit) {
    const Value centre = (low + high) / 2 + shift * (high - low);
    const Value half = exp(growth) * (high - low) / 2;
    return std::pair(minimum(maximum(centre - half, 0), limit),
                     minimum(maximum(centre + half, 0), limit));
  };
  const auto [x1, x2] = along(from.x1, from.x2, delta[0], delta[2], size[1]);
  const auto [y1, y2] = along(from.y1, from.y2, delta[1], delta[3], size[0]);
  return {x1, y1, x2, y2};
}

Values lower_bbox_transform(const Context& op) {
  const Value deltas = op.as_float32("deltas", 2);
  const Value sizes = gather(op.as_float32("image_sizes", 2), op.stored("batches", 1));
  const Boxes boxes = transformed(
      Boxes::unpack(unsqueeze(op.as_float32("boxes", 2), {1})),
      reshape(deltas, {dim_size(deltas, 0), dim_size(deltas, 1) / 4, 4}), unsqueeze(sizes, {1}));
  return {flatten(boxes.pack(), 1)};
}

/// Returns the soft NMS rule. Kernel 0 zeroes the scores of overlapping boxes, 1 decays them
/// linearly, and 2 decays them by a Gaussian.
NmsRule soft_nms(const Context& op) {
  const int64_t kernel = op.integer("kernel");
  require(kernel >= 0 && kernel <= 2, "there is no NMS kernel {}", kernel);
  const auto decay = [&op, kernel](Value scores, Value overlaps) {
    const Value factor = kernel == 2 ? exp(-overlaps * overlaps / op.number("sigma"))
                                     : where(overlaps < op.number("iou_threshold"), 1,
                                             kernel == 1 ? 1 - overlaps : scalar_like(overlaps, 0));
    const Value lowered = scores * factor;
    return std::pair(lowered, ~(lowered < op.number("decayed_threshold")));
  };
  return {decay, op.integer("max_boxes")};
}

/// Lowers BOX_WITH_NMS_LIMIT. Class 0 is the background. Consecutive boxes with the same batch
/// index belong to one image.
Values lower_box_with_nms_limit(const Context& op) {
  const Value scores = transpose(op.as_float32("scores", 2), {1, 0});
  const Value batches = op.stored("batches", 1);
  const Value class_count = dim_size(scores, 0);
  const auto for_each_score = [&](Value x) { return flatten(expand(x, {shape_of(scores)})); };
  const auto for_each_box = [&](Value boxes) {
    return flatten(transpose(reshape(boxes, {dim_size(scores, 1), class_count, 4}), {1, 0, 2}), 0,
                   2);
  };
  const Value starts_run = ~equal(batches, slice(pad_axis(batches, 0, 1, 0, -1), 0, 0, -1));
  const Value images = for_each_score(cumulative_sum(cast(starts_run, DType::Int64), 0));
  const Value classes = for_each_score(positions_along(scores, 0));
  const Candidates all = {for_each_box(op.as_float32("boxes", 2)), flatten(scores), images,
                          images * class_count + classes};
  const Kept kept = masked_nms(all, (classes > 0) & (all.scores > op.number("score_threshold")),
                               soft_nms(op), all.groups);
  return {kept.scores, gather(all.boxes, kept.indices),
          cast(gather(classes, kept.indices), DType::Int32),
          gather(for_each_score(batches), kept.indices)};
}

Values lower_generate_proposals(const Context& op) {
  const auto channels_last = [&](const char* name) {
    return transpose(op.channels_first(op.as_float32(name)), {0, 2, 3, 1});
  };
  const Value grid = channels_last("scores");
  const Value sizes = unsqueeze(op.as_float32("image_sizes", 2), {1, 2, 3});
  const Boxes anchors = Boxes::unpack(op.as_float32("anchors", 2));
  const Value down = cast(positions_along(grid, 1), DType::Float32) * op.number("stride_h");
  const Value across = cast(positions_along(grid, 2), DType::Float32) * op.number("stride_w");
  const Boxes proposals =
      transformed({anchors.x1 + across, anchors.y1 + down, anchors.x2 + across, anchors.y2 + down},
                  reshape(channels_last("deltas"), {shape_of(grid), 4}), sizes);
  const Value width = proposals.x2 - proposals.x1;
  const Value height = proposals.y2 - proposals.y1;
  const Values size = unstack(sizes, 2, -1);
  Value is_eligible =
      flatten((minimum(width, height) > op.number("min_size")) &
                  (proposals.x1 + width / 2 < size[1]) & (proposals.y1 + height / 2 < size[0]),
              1);

  const Value scores = flatten(grid, 1);
  if (const int64_t max_count = op.integer("max_candidates"); max_count > 0) {
    const Value best = top_k(scores, minimum(dim_size(scores, 1), max_count), 1).indices;
    is_eligible =
        is_eligible & (scatter_elements(filled_like(scores, 0), best,
                                        expand(scalar_like(scores, 1), {shape_of(best)}), 1) > 0);
  }
  const Value images = flatten(expand(positions_along(scores, 0), {shape_of(scores)}));
  const Candidates all = {flatten(proposals.pack(), 0, 4), flatten(scores), images, images};
  const Kept kept = masked_nms(all, flatten(is_eligible), hard_nms(op), images);
  return {kept.scores, gather(all.boxes, kept.indices),
          cast(gather(images, kept.indices), DType::Int32)};
}

/// Detections of all images, in their order.
struct Detections {
  Value images;
  Value scores;
  Value boxes;
  /// The class indices, not counting the background class.
  Value classes;
};

/// Runs NMS separately for each class. The scores are [images, anchors, classes].
Detections detect_by_class(const Context& op, Value scores, Value boxes) {
  scores = transpose(scores, {0, 2, 1});
  const auto for_each_score = [&](Value x) { return flatten(expand(x, {shape_of(scores)})); };
  const Value images = for_each_score(positions_along(scores, 0));
  const Value classes = for_each_score(positions_along(scores, 1));
  const Candidates all = {flatten(expand(unsqueeze(boxes, {1}), {shape_of(scores), 4}), 0, 3),
                          flatten(scores), images, images * dim_size(scores, 1) + classes};
  const Kept kept = masked_nms(all, all.scores > op.number("score_threshold"),
                               hard_nms(op, op.integer("max_boxes_per_class")), images);
  return {gather(images, kept.indices), kept.scores, gather(all.boxes, kept.indices),
          gather(classes, kept.indices)};
}

/// Runs NMS on each box's best score, and reports each kept box for its top classes.
Detections detect_by_box(const Context& op, Value scores, Value boxes) {
  const Value images =
      flatten(expand(unsqueeze(positions(dim_size(scores, 0)), {1}), {shape_of(scores, 0, 2)}));
  const Ranked best =
      top_k(flatten(scores, 0, 2), minimum(dim_size(scores, 2), op.positive("classes_per_box")), 1);
  const Candidates all = {flatten(boxes, 0, 2), gather(best.values, 0, 1), images, images};
  const Value kept =
      masked_nms(all, all.scores > op.number("score_threshold"), hard_nms(op), images).indices;
  const Value repeated = flatten(expand(unsqueeze(kept, {1}), {1, dim_size(best.values, 1)}));
  return {gather(images, repeated), flatten(gather(best.values, kept)), gather(all.boxes, repeated),
          flatten(gather(best.indices, kept))};
}

/// Lowers DETECTION_POSTPROCESSING. Each image has a constant number of output slots, and unused
/// slots hold zeros.
Values lower_detection_postprocessing(const Context& op) {
  const Value scores = slice(op.as_float32("scores", 3), 2, 1, kToEnd);
  const bool by_class = op.flag("by_class");
  const Detections found =
      (by_class ? detect_by_class : detect_by_box)(op, scores, decoded_boxes(op));
  const int64_t slot_count =
      op.positive("max_boxes") * (by_class ? 1 : op.positive("classes_per_box"));
  // A padding entry that belongs to no image keeps the sum's input from being empty, which runtimes
  // get wrong.
  const Value counts =
      count(one_hot(pad_axis(found.images, 0, 0, 1, -1), dim_size(scores, 0)), {0});
  const Value slot = positions(scalar_like(counts, slot_count));
  const Value rows = where(slot < unsqueeze(counts, {1}),
                           unsqueeze(cumulative_sum(counts, 0, true), {1}) + slot + 1, 0);
  const auto laid_out = [&](Value x) { return gather(pad_axis(x, 0, 1, 0), rows); };
  return {laid_out(found.scores), laid_out(found.boxes),
          cast(laid_out(found.classes + (op.flag("labels_background") ? 1 : 0)), DType::Int32),
          cast(counts, DType::Int32)};
}

}  // namespace

Lowerings detection_lowerings() {
  return {
      {"bbox_transform", lower_bbox_transform},
      {"box_with_nms_limit", lower_box_with_nms_limit},
      {"detection_postprocessing", lower_detection_postprocessing},
      {"generate_proposals", lower_generate_proposals},
  };
}

}  // namespace graphferry::frontends::nnapi
