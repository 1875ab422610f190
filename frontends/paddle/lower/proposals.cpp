#include <cfloat>
#include <cmath>

#include "frontends/paddle/lower/detections.h"
#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/lower/sequences.h"
#include "ir/build/windows.h"

namespace graphferry::frontends::paddle {
namespace {

/// Applies the deltas to the anchors, and clips the boxes to `image_size`, which is (width,
/// height). All are [images, boxes, coordinates].
Values decode_proposals(Value anchors, Value deltas, Value image_size, double edge) {
  const Values anchor = split(anchors, {2, 2}, 2);
  const Values delta = split(deltas, {2, 2}, 2);
  const Value size = anchor[1] - anchor[0] + edge;
  const Value centre = delta[0] * size + (anchor[0] + size * 0.5);
  const Value half = exp(minimum(delta[1], std::log(1000.0 / 16))) * size / 2;
  const auto clipped = [&](Value corner) { return maximum(minimum(corner, image_size - edge), 0); };
  return {clipped(centre - half), clipped(centre + half - edge)};
}

Values lower_generate_proposals(Context& op) {
  const Value all_scores = flatten(move_axis(op.input("Scores"), 1, -1), 1);
  const Value all_deltas =
      reshape(move_axis(op.input("BboxDeltas"), 1, -1), {shape_of(all_scores), 4});
  const Value anchors = reshape(op.input("Anchors"), {-1, 4});
  const Value variances = reshape(op.input("Variances"), {-1, 4});
  const Value infos = op.input(op["unscales"].flag() ? "ImInfo" : "ImShape");
  const bool pixels = op["pixel_offset"].flag();
  const double edge = pixels ? 1 : 0;
  const int64_t candidates = op["pre_nms_top_n"].integer();
  const int64_t survivors = op["post_nms_top_n"].integer();
  const Attributes suppression = {{"iou_threshold", op["nms_thresh"]},
                                  {"eta", op["eta"]},
                                  {"pixels", pixels},
                                  {"survivors", survivors > 0 ? survivors : -1}};
  // Without NMS, Paddle never sorts the candidates that std::nth_element selects
  // (phi/kernels/cpu/generate_proposals_kernel.cc).
  const Dim& anchor_count = all_scores.dim(1);
  const bool takes_all =
      candidates <= 0 || (anchor_count.is_constant() && anchor_count.value() <= candidates);
  if (op["nms_thresh"].real() <= 0 && !takes_all)
    refuse("with nms_thresh 0 and a pre_nms_top_n, Paddle's order of the proposals is arbitrary");

  const Value images = dim_size(all_scores, 0), total = dim_size(all_scores, 1);
  const Ranked best = top_k(all_scores, candidates > 0 ? minimum(total, candidates) : total, 1);
  const Value info = unsqueeze(infos, {1});
  const Value image_size = gather(info, op.builder().integers({1, 0}), 2);
  const Value deltas =
      gather(variances, best.indices) *
      gather(flatten(all_deltas, 0, 2), best.indices + positions_along(all_scores, 0) * total);
  const Values box = decode_proposals(gather(anchors, best.indices), deltas, image_size, edge);

  // Version 1 of the operator measures a box at the image's scale before resizing.
  const Value sides =
      (op["unscales"].flag() ? (box[1] - box[0]) / slice(info, 2, 2, 3) : box[1] - box[0]) + edge;
  Value fits = sides >= std::max(op["min_size"].real(), 1.0);
  if (pixels) fits = fits & (box[0] + (box[1] - box[0] + edge) / 2 <= image_size);
  fits = ~any(~fits, {2});
  const auto results = [&](Value boxes, Value scores, Value counts) -> Values {
    return {with_lengths(op, boxes, counts), with_lengths(op, scores, counts), counts,
            cumulative_sum(cast(counts, DType::Int64), 0)};
  };
  if (op.translator().options().nms == common::Nms::None) {
    return results(flatten(concat(box, 2), 0, 2),
                   reshape(where(fits, best.values, -FLT_MAX), {-1, 1}),
                   expand(cast(dim_size(fits, 1), DType::Int32), {images}));
  }

  // An image without proposals gets one all-zero proposal.
  const Value is_filler = ~any(fits, {1}, true) & (positions_along(fits, 1) < 1);
  const Value boxes = where(unsqueeze(is_filler, {2}), 0, concat(box, 2));
  const Value scores = where(is_filler, 0, where(fits, best.values, -HUGE_VAL));
  if (op["nms_thresh"].real() > 0) {
    const Values found = suppress(op, boxes, unsqueeze(scores, {1}), suppression);
    return results(slice(found[1], 1, 2, 6), slice(found[1], 1, 1, 2), found[2]);
  }
  const Value kept = true_positions(flatten(fits | is_filler));
  return results(gather(flatten(boxes, 0, 2), kept), unsqueeze(gather(flatten(scores), kept), {1}),
                 cast(count(fits | is_filler, {1}), DType::Int32));
}

/// Assigns each region to a level of the feature pyramid, according to its size.
Values lower_distribute_proposals(Context& op) {
  const Sequences regions(op, op.input("FpnRois"), op.optional_input("RoisNum"));
  const int64_t lowest = op["min_level"].integer();
  const int64_t levels = op.output_count("MultiFpnRois");
  require(op["max_level"].integer() == checked_add(lowest, levels - 1),
          "it has {} outputs for its levels", levels);
  const Value sides = slice(regions.rows(), 1, 2, 4) - slice(regions.rows(), 1, 0, 2);
  const Value area =
      where(any(sides < 0, {1}), 0,
            reduce(Op::ReduceProd, sides + (op["pixel_offset"].flag() ? 1 : 0), {1}));
  const Value ratio = sqrt(area) / op["refer_scale"].real() + 1e-6;
  // We compare with powers of two, which is exact, instead of taking a logarithm, which isn't.
  const double first = static_cast<double>(lowest) - op["refer_level"].real();
  const Floats bounds = map(iota(1, levels), [&](int64_t level) {
    return std::exp2(first + static_cast<double>(level));
  });
  const Value level_of =
      count(unsqueeze(ratio, {1}) >= constant_like(ratio, bounds, {levels - 1}), {1});

  Values rows, counts, order;
  for (int64_t level = 0; level < levels; ++level) {
    order.push_back(true_positions(equal(level_of, level)));
    counts.push_back(
        count_by_image(gather(regions.owners(), order.back()), dim_size(regions.lengths(), 0)));
    rows.push_back(with_lengths(op, gather(regions.rows(), order.back()), counts.back()));
  }
  const Value restore = top_k(concat(order, 0), dim_size(level_of, 0), 0, false).indices;
  return concatenated(concatenated(rows, {cast(unsqueeze(restore, {1}), DType::Int32)}), counts);
}

/// Selects the highest-scoring regions across all levels and images, and orders them by image.
Values lower_collect_proposals(Context& op) {
  const Values levels = op.inputs("MultiLevelRois");
  const Values counts = op.inputs("MultiLevelRoIsNum");
  const Values scores = op.inputs("MultiLevelScores");
  require(!levels.empty() && scores.size() == levels.size() &&
              (counts.empty() || counts.size() == levels.size()),
          "its inputs differ in their number of levels");
  const auto level = [&](int64_t i) {
    return Sequences(op, levels[i], counts.empty() ? Value() : counts[i]);
  };
  const Value all_owners =
      concat(map(iota(0, std::ssize(levels)), [&](int64_t i) { return level(i).owners(); }), 0);
  const Value all_scores = flatten(concat(scores, 0));
  const Value kept = minimum(dim_size(all_scores, 0), op["post_nms_top_n"].integer());
  const Value best = top_k(all_scores, kept, 0).indices;
  const Ranked owners = top_k(gather(all_owners, best), kept, 0, false);
  const Value per_image = count_by_image(owners.values, dim_size(level(0).lengths(), 0));
  return {with_lengths(op, gather(concat(levels, 0), gather(best, owners.indices)), per_image),
          per_image};
}

/// Returns the regions grouped by image, using a count for each image or, in 1.8, offsets.
Sequences regions_of(Context& op) {
  Value counts = op.optional_input("RoisNum");
  if (const Value offsets = op.optional_input("RoisLod"))
    counts = slice(offsets, 0, 1, kToEnd) - slice(offsets, 0, 0, -1);
  return {op, op.input("ROIs"), counts};
}

Values lower_roi_align(Context& op) {
  const Sequences regions = regions_of(op);
  const Value y = emit(Op::RoiAlign, {op.input("X"), regions.rows(), regions.owners()},
                       {{"output_height", op["pooled_height"]},
                        {"output_width", op["pooled_width"]},
                        {"sampling_ratio", std::max<int64_t>(op["sampling_ratio"].integer(), 0)},
                        {"spatial_scale", op["spatial_scale"]},
                        {"sorted_by_image", 1},
                        {"coordinate_transformation_mode",
                         op["aligned"].flag() ? "half_pixel" : "output_half_pixel"}});
  return {with_lengths(op, y, regions.lengths())};
}

/// Lowers psroi_pool, in which each bin of each output channel averages its own input channel.
Values lower_position_sensitive_pool(Context& op) {
  const Value x = op.input("X");
  const Sequences regions = regions_of(op);
  const Value owners = regions.owners();
  const Value ends_included = constant_like(x, {0, 0, 1, 1}, {4});
  const Value boxes =
      (round_half_away(regions.rows()) + ends_included) * op["spatial_scale"].real();
  const Ints bins = {positive(op, "pooled_height"), positive(op, "pooled_width")};
  const Terms shape = {positive(op, "output_channels"), bins[0], bins[1]};
  const auto pool = [&](Value region, const Values& /*state*/) -> Iteration {
    const Values box = unstack(gather(boxes, region), 4, 0);
    const auto weights = [&](int64_t axis) {  // [bins, cells]
      const Value step = maximum(box[3 - axis] - box[1 - axis], 0.1) / bins[axis];
      const Value bin = unsqueeze(cast(positions(scalar_like(region, bins[axis])), x.dtype()), {1});
      const Value cell = cast(positions(dim_size(x, 2 + axis)), x.dtype());
      const Value inside = cast((cell >= floor(bin * step + box[1 - axis])) &
                                    (cell < ceil((bin + 1) * step + box[1 - axis])),
                                x.dtype());
      return inside / maximum(sum(inside, {1}, true), 1);
    };
    const Value planes =
        reshape(gather(x, gather(owners, region)), concatenated(shape, {shape_of(x, 2)}));
    return {{}, {einsum("cijhw,ih,jw->cij", {planes, weights(0), weights(1)})}};
  };
  const Value pooled = op.builder().loop(dim_size(boxes, 0), {}, {}, pool)[0];
  return {with_lengths(op, reshape(pooled, concatenated({dim_size(boxes, 0)}, shape)),
                       regions.lengths())};
}

Values lower_roi_pool(Context& op) {
  const Value x = op.input("X");
  const Sequences regions = regions_of(op);
  const Value owners = regions.owners();
  const Value boxes = round_half_away(regions.rows() * op["spatial_scale"].real());
  const int64_t height = positive(op, "pooled_height");
  const int64_t width = positive(op, "pooled_width");
  const auto pool = [&](Value region, const Values& /*state*/) -> Iteration {
    const Values box = unstack(gather(boxes, region), 4, 0);
    const Value rows = pool_bins(gather(x, gather(owners, region)), 1, box[1], box[3], height);
    return {{}, {pool_bins(rows, 2, box[0], box[2], width)}};
  };
  const Value pooled = op.builder().loop(dim_size(boxes, 0), {}, {}, pool)[0];
  return {with_lengths(op, reshape(pooled, {dim_size(boxes, 0), dim_size(x, 1), height, width}),
                       regions.lengths())};
}

}  // namespace

Lowerings proposal_lowerings() {
  return {
      {"collect_proposals", lower_collect_proposals},
      {"distribute_proposals", lower_distribute_proposals},
      {"generate_proposals", lower_generate_proposals},
      {"position_sensitive_pool", lower_position_sensitive_pool},
      {"roi_align", lower_roi_align},
      {"roi_pool", lower_roi_pool},
  };
}

}  // namespace graphferry::frontends::paddle
