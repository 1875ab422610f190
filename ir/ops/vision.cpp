#include <cmath>

#include "ir/ops/families.h"

namespace graphferry::ir {
namespace {

Dim scaled_dim(const Dim& dim, double scale) {
  require(scale > 0 && scale < 0x1p31, "the scale {} is out of range", scale);
  if (scale == std::trunc(scale)) return dim * static_cast<int64_t>(scale);
  if (!dim.is_constant() || dim.value() > INT32_MAX) return Dim::unknown();
  return static_cast<int64_t>(static_cast<float>(dim.value()) * static_cast<float>(scale));
}

/// Operands: (x, scales, sizes). Exactly one of the last two is given, for the axes from `first`
/// on.
Inferred resized(const Signature& in, size_t first) {
  in.choice("mode", {"nearest", "linear", "cubic"});
  in.choice("coordinate_transformation_mode",
            {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"});
  require(in.has(1) != in.has(2), "exactly one of scales and sizes must be given");
  Shape shape = in.shape(0);
  require(shape.size() > first, "a tensor of rank {} can't be resized", shape.size());
  const size_t count = shape.size() - first;
  in.require_shape(1, {static_cast<int64_t>(count)});
  for (size_t i = 0; i < count; ++i) {
    Dim& dim = shape[first + i];
    if (in.has(2)) {
      dim = dim_from(in.contents(2, count)[i]);
    } else {
      const Tensor& scales = in.facts(1).constant;
      dim = scales ? scaled_dim(dim, scales.to_floats()[i]) : Dim::unknown();
    }
  }
  return tensor_of(in.dtype(0), shape);
}

Inferred infer_resize(const Signature& in) {
  in.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  return resized(in, 0);
}

Inferred infer_interpolate(const Signature& in) { return resized(in, 2); }

Inferred infer_grid_sample(const Signature& in) {
  in.require_float();
  in.require_same_dtype();
  in.choice("mode", {"bilinear", "nearest"});
  in.choice("padding_mode", {"zeros", "border", "reflection"});
  if (in.type(0).rank() != 4) refuse("only two-dimensional images can be sampled on a grid");
  const Shape& x = in.shape(0);
  const Shape& grid = in.shape(1, 4);
  in.require_shape(1, {x[0], grid[1], grid[2], 2});
  return tensor_of(in.dtype(0), {x[0], x[1], grid[1], grid[2]});
}

Inferred infer_roi_align(const Signature& in) {
  in.require_float();
  in.require_same_dtype(0, 2);
  in.require_integer(2);
  in.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"});
  const Dim& regions = in.shape(1, 2)[0];
  in.require_shape(1, {regions, 4});
  in.require_shape(2, {regions});
  return tensor_of(in.dtype(0), {regions, in.shape(0, 4)[1], in["output_height"].integer(),
                                 in["output_width"].integer()});
}

/// Boxes are [images, boxes, 4], and scores [images, classes, boxes].
void check_boxes_and_scores(const Signature& in, int64_t coordinates = 4) {
  in.require_float();
  in.require_same_dtype(0, 2);
  const Shape& scores = in.shape(1, 3);
  in.require_shape(0, {scores[0], scores[2], coordinates});
}

Inferred infer_non_max_suppression(const Signature& in) {
  check_boxes_and_scores(in);
  for (size_t input = 2; input < in.input_count(); ++input) {
    require(!in.has(input) || !provably_differ(element_count(in.shape(input)), 1),
            "operand {} must be one number", input);
  }
  return tensor_of(DType::Int64, {Dim::unknown(), 3});
}

Inferred infer_multiclass_nms(const Signature& in) {
  const Dim& width = in.shape(0, 3)[2];
  const int64_t coordinates = width.is_constant() ? width.value() : 4;
  require(coordinates == 4 || (coordinates > 4 && coordinates % 2 == 0 && !in["standard"].flag()),
          "boxes can't have {} coordinates", coordinates);
  check_boxes_and_scores(in, coordinates);
  const Facts found = tensor_of(DType::Int64, {Dim::unknown(), 3})[0];
  require(!in["standard"].flag() || (in["eta"].real() >= 1 && in["iou_threshold"].real() >= 0),
          "standard NMS needs a fixed threshold that is not negative");
  return {found, Type(in.dtype(0), {found.type.shape()[0], coordinates + 2}),
          Type(DType::Int32, {in.shape(0)[0]})};
}

}  // namespace

Schemas vision_schemas() {
  using enum Op;
  using enum Trait;
  const Operands resized = {data("x"), optional(parameter("scales")), optional(parameter("sizes"))};
  const Operands scored_boxes = {data("boxes"), data("scores")};
  const Operands nms_limits = {optional(parameter("max_per_class")),
                               optional(parameter("iou_threshold")),
                               optional(parameter("score_threshold"))};

  using Specs = std::vector<AttributeSpec>;
  const AttributeSpec coordinates = {"coordinate_transformation_mode", "half_pixel"};
  const Specs interpolation = {{"mode", "nearest"}, coordinates};
  const Specs resize = {{"nearest_mode", "round_prefer_floor"}, {"cubic_coeff_a", -0.75}};
  const Specs grid = {{"mode", "bilinear"}, {"padding_mode", "zeros"}, {"align_corners", 0}};
  const Specs regions = {
      coordinates,           {"output_height", 1},   {"output_width", 1},
      {"sampling_ratio", 0}, {"spatial_scale", 1.0}, {"sorted_by_image", 0, kHint}};
  const Specs nms = {{"iou_threshold", 0.0, kRequired},
                     {"score_threshold", -HUGE_VAL},
                     {"eta", 1.0},
                     {"candidates", -1},
                     {"survivors", -1},
                     {"background", -1},
                     {"pixels", 0},
                     {"standard", 0}};
  // clang-format off
  return {
      {GridSample, "Samples x at the points of a grid, whose coordinates run from -1 to 1.",
       {data("x"), parameter("grid")}, {ChannelsFirst, Resamples}, infer_grid_sample, grid},
      {Interpolate, "Paddle's resizing of the spatial axes. Resize divides an output index by "
                    "the scale, whereas this multiplies it by a float32 ratio. The nearest index "
                    "is rounded down, or with aligned corners to nearest with ties up.",
       resized, {ChannelsFirst, Resamples, Fp16Safe}, infer_interpolate, interpolation},
      {MulticlassNms, "Paddle's NMS. It returns a row (image, class, box) for each kept box, "
                      "ordered by image, class and descending score; the same as rows (class, "
                      "score, x1, y1, x2, y2); and their count for each image. "
                      "The best `candidates` of "
                      "each class above `score_threshold` enter, and the best `survivors` of "
                      "each image are kept; -1 is no limit. Each kept box multiplies a threshold "
                      "above 0.5 by `eta`. With `pixels`, a box includes its far edges. "
                      "With `standard`, `eta` must be 1, overlaps are those of "
                      "NonMaxSuppression, and an inverted box has no area. Boxes with a static number of more than "
                      "4 coordinates are simple polygons, with x and y for each corner.",
       scored_boxes, {Filters, NonNegative}, infer_multiclass_nms, nms},
      {NonMaxSuppression, "Returns a row (image, class, box) for each box that no better one "
                          "overlaps too much.",
       concatenated(scored_boxes, nms_limits), {Filters, NonNegative}, infer_non_max_suppression},
      {Resize, "Resizes every axis, by either scales or sizes.",
       resized, {AlongAxes, Resamples, Fp16Safe}, infer_resize,
       concatenated(interpolation, resize)},
      {RoiAlign, "Averages bilinear samples in each bin of each box. `sorted_by_image` says that "
                 "the image indices never decrease.",
       {data("x"), parameter("boxes"), parameter("image_indices")}, {ChannelsFirst, Resamples},
       infer_roi_align, regions},
  };
  // clang-format on
}

}  // namespace graphferry::ir
