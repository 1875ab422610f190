#include "frontends/nnapi/lowerings.h"
#include "ir/build/boxes.h"
#include "ir/build/windows.h"

namespace graphferry::frontends::nnapi {
namespace {

Value real(Value x) { return cast(x, DType::Float32); }

Value to_int64(Value x) { return cast(x, DType::Int64); }

/// The operands of ROI_ALIGN and ROI_POOLING.
struct Regions {
  explicit Regions(const Context& op)
      : images(op.channels_first(op.as_float32("input"))),
        batches(to_int64(op.stored("batches", 1))),
        height(op.positive("height")),
        width(op.positive("width")) {
    require(op.number("stride_w") > 0 && op.number("stride_h") > 0, "the strides must be positive");
    const float across = 1 / static_cast<float>(op.number("stride_w"));
    const float down = 1 / static_cast<float>(op.number("stride_h"));
    boxes = op.as_float32("boxes", 2) *
            images.builder().constant(Tensor::of(std::vector{across, down, across, down}));
  }

  /// Calls `pool` on each box and its [channels, height, width] image, and stacks the results.
  Value each(const std::function<Value(Value image, const Boxes& box)>& pool) const {
    const auto iteration = [&](Value i, const Values&) -> Iteration {
      return {{}, {pool(gather(images, gather(batches, i)), Boxes::unpack(gather(boxes, i)))}};
    };
    const Value pooled = images.builder().loop(dim_size(boxes, 0), {}, {}, iteration)[0];
    return reshape(pooled, {dim_size(boxes, 0), dim_size(images, 1), height, width});
  }

  Value images;
  /// The boxes, in pixel coordinates of `images`.
  Value boxes;
  Value batches;
  int64_t height;
  int64_t width;
};

/// Returns the [bins, pixels] weights with which each pixel of an axis contributes to each bin
/// under linear interpolation.
Value bin_weights(Value start, Value end, int64_t bins, int64_t samples, Value pixels) {
  const Value bin = maximum(end - start, 1) / bins;
  const Value count = samples > 0 ? scalar_like(bin, samples) : ceil(bin);
  const Value offsets = unsqueeze(real(positions(scalar_like(pixels, bins))), {1}) +
                        (real(positions(count)) + 0.5) / count;
  const Value points = unsqueeze(minimum(start + offsets * bin, real(pixels) - 1), {2});
  return mean(maximum(1 - abs(points - real(positions(pixels))), 0), {1});
}

Values lower_roi_align(const Context& op) {
  const Regions regions(op);
  const int64_t down = op.integer("samples_h");
  const int64_t across = op.integer("samples_w");
  require(down >= 0 && across >= 0, "a sampling ratio is negative");
  if (down != across) {
    return {op.in_own_layout(regions.each([&](Value image, const Boxes& box) {
      const Value rows = bin_weights(box.y1, box.y2, regions.height, down, dim_size(image, 1));
      const Value columns = bin_weights(box.x1, box.x2, regions.width, across, dim_size(image, 2));
      return matmul(matmul(rows, image), transpose(columns, {1, 0}));
    }))};
  }
  // A thin box at the far edge is extended past the image. There, ONNX reads 0 and Android reads
  // the last pixel.
  const Value images = pad(regions.images, {0, 0, 0, 0, 0, 0, 1, 1}, 0, "edge");
  return {op.in_own_layout(emit(Op::RoiAlign, {images, regions.boxes, regions.batches},
                                {{"coordinate_transformation_mode", "output_half_pixel"},
                                 {"output_height", regions.height},
                                 {"output_width", regions.width},
                                 {"sampling_ratio", down}}))};
}

/// Max-pools one axis between integer bounds, with the end included. A bin outside the image gives
/// 0. Unlike `pool_bins`, this adds the start before rounding, which can move a bound by one pixel.
Value max_over_bins(Value x, int64_t axis, Value start, Value end, int64_t bins) {
  start = round_half_away(start);
  const Value bin = maximum(round_half_away(end) - start + 1, 1) / bins;
  const Value pixels = dim_size(x, axis);
  const Value index = real(positions(scalar_like(pixels, bins)));
  const Value first = to_int64(floor(index * bin + start));
  const Value last = minimum(to_int64(ceil((index + 1) * bin + start)), pixels);
  const Value inside = minimum(first, pixels - 1);
  const Value largest = reduce(
      Op::ReduceMax, gather(x, Windows::between(inside, maximum(last, inside + 1)).indices, axis),
      {axis + 1});
  return where(unsqueeze_back(first < last, x.rank() - axis), largest, 0);
}

Values lower_roi_pooling(const Context& op) {
  const Regions regions(op);
  return {op.in_own_layout(regions.each([&](Value image, const Boxes& box) {
    return max_over_bins(max_over_bins(image, 1, box.y1, box.y2, regions.height), 2, box.x1, box.x2,
                         regions.width);
  }))};
}

/// Refines each heatmap's maximum by one Newton iteration on the quadratic through its neighbours.
Values lower_heatmap_max_keypoint(const Context& op) {
  const Value heatmaps = op.channels_first(op.as_float32("heatmaps"));
  require(!provably_differ(heatmaps.dim(2), heatmaps.dim(3)) && heatmaps.dim(2) != 1,
          "the heatmaps must be square and at least 2x2");
  const Value size = dim_size(heatmaps, 2);
  const Value best = argmax(flatten(heatmaps, 2), 2, true);
  const Value row = best / size;
  const Value column = best - row * size;
  const Value mirrored = flatten(pad(heatmaps, {0, 0, 1, 1, 0, 0, 1, 1}, 0, "reflect"), 2);
  const auto near = [&](int64_t down, int64_t across) {
    return gather_elements(mirrored, (row + (1 + down)) * (size + 2) + column + (1 + across), 2);
  };
  const Value peak = near(0, 0);
  const Value gx = (near(0, 1) - near(0, -1)) / 2;
  const Value gy = (near(1, 0) - near(-1, 0)) / 2;
  const Value hxx = near(0, -1) - peak * 2 + near(0, 1);
  const Value hyy = near(-1, 0) - peak * 2 + near(1, 0);
  const Value hxy = (near(1, 1) - near(1, -1) - near(-1, 1) + near(-1, -1)) / 4;
  const Value determinant = hxx * hyy - hxy * hxy;
  const double tolerance = op.type("heatmaps").dtype == DType::Float16 ? 1e-3 : 1e-5;
  const Value is_flat = abs(determinant) < hxx * hyy * tolerance + tolerance;
  const Value x_shift = where(is_flat, 0, (hxy * gy - hyy * gx) / determinant);
  const Value y_shift = where(is_flat, 0, (hxy * gx - hxx * gy) / determinant);
  constexpr double kMaxShift = 1.5;
  const Value shortening = kMaxShift / maximum(maximum(abs(x_shift), abs(y_shift)), kMaxShift);
  const Value dx = x_shift * shortening;
  const Value dy = y_shift * shortening;
  const Value scores =
      peak + gx * dx + gy * dy + ((hxx * dx + hxy * dy) * dx + (hxy * dx + hyy * dy) * dy) / 2;

  const Boxes box = Boxes::unpack(unsqueeze(op.as_float32("boxes", 2), {1, 2}));
  const Value x = (real(column) + dx + 0.5) / real(size) * (box.x2 - box.x1) + box.x1;
  const Value y = (real(row) + dy + 0.5) / real(size) * (box.y2 - box.y1) + box.y1;
  return {squeeze(scores, {2}), concat({x, y}, 2)};
}

Values lower_instance_normalization(const Context& op) {
  const Value x = op.channels_first(op.as_float32("x"));
  const auto per_channel = [&](const char* name) {
    return expand(scalar_like(x, op.number(name)), {dim_size(x, 1)});
  };
  return {op.in_own_layout(emit(Op::InstanceNormalization,
                                {x, per_channel("gamma"), per_channel("beta")},
                                {{"epsilon", op.number("epsilon")}}))};
}

}  // namespace

Lowerings image_lowerings() {
  return {
      {"heatmap_max_keypoint", lower_heatmap_max_keypoint},
      {"instance_normalization", lower_instance_normalization},
      {"roi_align", lower_roi_align},
      {"roi_pooling", lower_roi_pooling},
  };
}

}  // namespace graphferry::frontends::nnapi
