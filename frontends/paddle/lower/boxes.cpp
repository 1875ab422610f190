#include <cmath>

#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns the width and height of an image or a feature map, in the element type of `model`.
Value size_of_image(Value image, Value model) {
  return cast(reverse(shape_of(image, 2), 0), model.dtype());
}

/// Returns the (x, y) coordinates of each cell of a feature map, as [rows, columns, 2].
Value cell_grid(Value features) {
  const Value area = shape_of(features, 2);
  const Value rows = unsqueeze(positions(dim_size(features, 2)), {1});
  return cast(stack({expand(positions(dim_size(features, 3)), {area}), expand(rows, {area})}, -1),
              features.dtype());
}

Value corners(Value centre, Value half_size) {
  return concat({centre - half_size, centre + half_size}, -1);
}

Value pairs_like(Value model, const Floats& values) {
  return constant_like(model, values, {std::ssize(values) / 2, 2});
}

Values with_variances(Context& op, Value boxes) {
  return {boxes, expand(constant_like(boxes, op["variances"].reals(), {4}), {shape_of(boxes)})};
}

/// Holds the image coordinates of each cell's centre, for prior_box and density_prior_box.
struct PriorGrid {
  explicit PriorGrid(Context& op)
      : features(op.input("Input")), image_size(size_of_image(op.input("Image"), features)) {
    const Floats given = {op["step_w"].real(), op["step_h"].real()};
    step = contains(given, 0) ? image_size / size_of_image(features, features)
                              : constant_like(features, given, {2});
    centres = unsqueeze((cell_grid(features) + op["offset"].real()) * step, {2});
  }

  Value features;
  Value image_size;
  Value step;
  Value centres;
};

Floats distinct_ratios(Context& op) {
  Floats ratios = {1};
  const bool flips = op["flip"].flag();
  for (double ratio : op["aspect_ratios"].reals()) {
    checked_count(std::ssize(ratios), "aspect ratios");
    if (std::ranges::any_of(ratios, [&](double seen) { return std::abs(seen - ratio) < 1e-6; }))
      continue;
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  return ratios;
}

Values lower_prior_box(Context& op) {
  const Floats least = op["min_sizes"].reals();
  const Floats most = op["max_sizes"].reals();
  const Floats ratios = distinct_ratios(op);
  const bool large_comes_second = op["min_max_aspect_ratios_order"].flag();
  require(most.empty() || most.size() == least.size(), "min_sizes and max_sizes differ in length");
  checked_count(std::ssize(least) * std::ssize(ratios), "boxes for each cell");
  Floats sizes;
  for (size_t i = 0; i < least.size(); ++i) {
    const int64_t first = std::ssize(sizes);
    for (double ratio : ratios)
      sizes.insert(sizes.end(), {least[i] * std::sqrt(ratio), least[i] / std::sqrt(ratio)});
    if (!most.empty())
      sizes.insert(large_comes_second ? sizes.begin() + first + 2 : sizes.end(), 2,
                   std::sqrt(least[i] * most[i]));
  }
  const PriorGrid grid(op);
  const Value boxes = corners(grid.centres / grid.image_size,
                              pairs_like(grid.features, sizes) / 2 / grid.image_size);
  return with_variances(op, op["clip"].flag() ? clip(boxes, 0, 1) : boxes);
}

/// Lowers density_prior_box, which repeats each box size on a small grid within each cell. The
/// grid's spacing is a whole number of pixels.
Values lower_density_prior_box(Context& op) {
  constexpr int64_t kDensest = 64;
  const Floats fixed = op["fixed_sizes"].reals();
  const Ints densities = ints_of(op, "densities", fixed.size());
  Floats sizes, lattice, divisions;
  for (size_t i = 0; i < fixed.size(); ++i) {
    const int64_t density = densities[i];
    require(0 < density && density <= kDensest, "a density of {} is out of range", density);
    for (double ratio : op["fixed_ratios"].reals()) {
      checked_count(std::ssize(sizes) / 2, "boxes for each cell");
      for (int64_t point = 0; point < density * density; ++point) {
        const std::ldiv_t location = std::ldiv(point, density);
        sizes.insert(sizes.end(), {fixed[i] * std::sqrt(ratio), fixed[i] / std::sqrt(ratio)});
        lattice.insert(lattice.end(), {static_cast<double>(location.rem) + 0.5,
                                       static_cast<double>(location.quot) + 0.5});
        divisions.insert(divisions.end(), 2, static_cast<double>(density));
      }
    }
  }
  const PriorGrid grid(op);
  const Value cell = floor(mean(grid.step));
  const Value centres = grid.centres - cell / 2 +
                        floor(cell / pairs_like(cell, divisions)) * pairs_like(cell, lattice);
  const Value half = pairs_like(cell, sizes) / 2;
  Value boxes = concat({maximum((centres - half) / grid.image_size, 0),
                        minimum((centres + half) / grid.image_size, 1)},
                       -1);
  if (op["clip"].flag()) boxes = clip(boxes, 0, 1);
  return with_variances(op, op["flatten_to_2d"].flag() ? flatten(boxes, 0, 3) : boxes);
}

Values lower_anchor_generator(Context& op) {
  const Value features = op.input("Input");
  const Floats stride = op["stride"].reals();
  require(stride.size() == 2, "stride must have 2 entries");
  Floats sizes;
  for (double ratio : op["aspect_ratios"].reals()) {
    const double width = std::round(std::sqrt(stride[0] * stride[1] / ratio));
    for (double size : op["anchor_sizes"].reals()) {
      sizes.insert(sizes.end(),
                   {size / stride[0] * width, size / stride[1] * std::round(width * ratio)});
    }
  }
  const Value step = constant_like(features, stride, {2});
  const Value centres =
      unsqueeze(cell_grid(features) * step + (step - 1) * op["offset"].real(), {2});
  return with_variances(op, corners(centres, (pairs_like(features, sizes) - 1) / 2));
}

Values lower_box_coder(Context& op) {
  const double edge = op["box_normalized"].flag() ? 0 : 1;
  const std::string code = op["code_type"].text();
  require(code == "encode_center_size" || code == "decode_center_size",
          "there is no code type '{}'", code);
  // The priors broadcast along the result's second axis, or its first when decoding with axis 1.
  const bool by_row = op["axis"].integer() == 1 && code == "decode_center_size";
  const auto halves = [](Value boxes) { return split(boxes, {2, 2}, -1); };
  const auto placed = [&](Value boxes) { return by_row ? unsqueeze(boxes, {1}) : boxes; };

  const Values prior = halves(placed(op.input("PriorBox")));
  const Value size = prior[1] - prior[0] + edge;
  const Value centre = prior[0] + size / 2;
  const Value per_box = op.optional_input("PriorBoxVar");
  const Floats listed = op["variance"].reals();
  const Value variance = per_box          ? placed(per_box)
                         : listed.empty() ? Value()
                                          : constant_like(size, listed, {4});

  const Value target = op.input("TargetBox");
  if (code == "encode_center_size") {
    const Values box = halves(unsqueeze(target, {1}));
    const Value deltas = concat(
        {((box[0] + box[1]) / 2 - centre) / size, log(abs((box[1] - box[0] + edge) / size))}, -1);
    return {variance ? deltas / variance : deltas};
  }
  const Values deltas = halves(variance ? target * variance : target);
  const Value middle = deltas[0] * size + centre;
  const Value half = exp(deltas[1]) * size / 2;
  return {concat({middle - half, middle + half - edge}, -1)};
}

/// Decodes a box for each class of each region. Also returns each region's box for its
/// highest-scoring class, excluding class 0.
Values lower_decode_and_assign(Context& op) {
  const Value scores = op.input("BoxScore");
  const Values prior = split(unsqueeze(op.input("PriorBox"), {1}), {2, 2}, -1);
  const Value variance = slice(flatten(op.input("PriorBoxVar")), 0, 0, 4);
  const Values deltas =
      split(reshape(op.input("TargetBox"), {shape_of(scores), 4}) * variance, {2, 2}, -1);
  const Value size = prior[1] - prior[0] + 1;
  const Value middle = deltas[0] * size + prior[0] + size / 2;
  const Value half = exp(minimum(deltas[1], op["box_clip"].real())) * size / 2;
  const Value boxes = concat({middle - half, middle + half - 1}, -1);
  const Value best = argmax(slice(scores, 1, 1, kToEnd), 1) + 1;
  return {flatten(boxes, 1), gather_nd(boxes, stack({positions(dim_size(best, 0)), best}, 1))};
}

Values lower_iou_similarity(Context& op) {
  const double edge = op["box_normalized"].flag() ? 0 : 1;
  const Values a = split(unsqueeze(op.input("X"), {1}), {2, 2}, -1);
  const Values b = split(op.input("Y"), {2, 2}, -1);
  const auto area = [](Value sides) { return reduce(Op::ReduceProd, sides, {-1}); };
  const Value shared = area(maximum(minimum(a[1], b[1]) - maximum(a[0], b[0]) + edge, 0));
  return {shared / (area(a[1] - a[0] + edge) + area(b[1] - b[0] + edge) - shared + 1e-10)};
}

/// Converts offsets to coordinates in an image four times as large. Channels alternate x and y.
Values lower_polygon_box_transform(Context& op) {
  const Value x = op.input("Input");
  const Value is_x = equal(floored_remainder(positions_along(x, 1), 2), 0);
  return {cast(where(is_x, positions_along(x, 3), positions_along(x, 2)), x.dtype()) * 4 - x};
}

/// Clips boxes to the original image. Each row of ImInfo holds the height, width and scale of a
/// resized image.
Values lower_box_clip(Context& op) {
  const Sequences boxes(op, op.input("Input"));
  const Value info = op.input("ImInfo");
  const Value sizes = gather(info, op.builder().integers({1, 0, 1, 0}), 1);
  const Value limits = gather(round_half_away(sizes / slice(info, 1, 2, 3)) - 1, boxes.owners());
  const Value quads =
      reshape(boxes.rows(), {dim_size(boxes.rows(), 0), num_elements(boxes.rows(), 1) / 4, 4});
  return {reshape(maximum(minimum(quads, unsqueeze(limits, {1})), 0), {shape_of(boxes.rows())})};
}

/// Decodes YOLO boxes and scores. Both are zero where the confidence is below the threshold.
Values lower_yolo_box(Context& op) {
  Value x = op.input("X");
  const Value anchors = pairs_like(x, op["anchors"].reals());
  const int64_t count = static_dim(anchors, 0);
  const int64_t classes = positive(op, "class_num");
  const double spread = op["scale_x_y"].real();
  const double iou_weight = op["iou_aware_factor"].real();
  const bool is_iou_aware = op["iou_aware"].flag();
  const Value cells = cell_grid(x);
  const Value grid_size = size_of_image(x, x);
  const Value image_size = unsqueeze(cast(reverse(op.input("ImgSize"), 1), x.dtype()), {1, 2, 3});

  const Value iou = is_iou_aware ? unsqueeze(slice(x, 1, 0, count), {4}) : Value();
  if (is_iou_aware) x = slice(x, 1, count, kToEnd);
  const Value entries =
      move_axis(reshape(x, {dim_size(x, 0), count, 5 + classes, shape_of(x, 2)}), 2, -1);
  const Values parts = split(entries, {2, 2, 1, classes}, -1);
  Value confidence = sigmoid(parts[2]);
  if (is_iou_aware)
    confidence = power(confidence, 1 - iou_weight) * power(sigmoid(iou), iou_weight);

  const Value centre =
      (cells + sigmoid(parts[0]) * spread - (spread - 1) / 2) * image_size / grid_size;
  const Value half = exp(parts[1]) * unsqueeze(anchors, {1, 2}) * image_size /
                     (grid_size * (2 * positive(op, "downsample_ratio")));
  const Value boxes =
      op["clip_bbox"].flag()
          ? concat({maximum(centre - half, 0), minimum(centre + half, image_size - 1)}, -1)
          : corners(centre, half);
  const Value doubtful = confidence < op["conf_thresh"].real();
  return {flatten(where(doubtful, 0, boxes), 1, 4),
          flatten(where(doubtful, 0, confidence * sigmoid(parts[3])), 1, 4)};
}

}  // namespace

Lowerings box_lowerings() {
  return {
      {"anchor_generator", lower_anchor_generator},
      {"box_clip", lower_box_clip},
      {"box_coder", lower_box_coder},
      {"decode_and_assign", lower_decode_and_assign},
      {"density_prior_box", lower_density_prior_box},
      {"iou_similarity", lower_iou_similarity},
      {"polygon_box_transform", lower_polygon_box_transform},
      {"prior_box", lower_prior_box},
      {"yolo_box", lower_yolo_box},
  };
}

}  // namespace graphferry::frontends::paddle
