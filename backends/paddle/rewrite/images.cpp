#include <cmath>

#include "backends/paddle/rewrite/patterns.h"

namespace graphferry::backends::paddle {
namespace {

constexpr const char* kCoordinateMode = "coordinate_transformation_mode";

/// Whether the resized axis is certain to have more than one element.
bool output_size_exceeds_one(const Match& match, int64_t axis) {
  const Value result = match.node.outputs[0], scales = match.input(1);
  if (result.dim(axis).lower_bound() > 1) return true;
  return scales && scales.constant() &&
         scales.constant().to_floats()[scales.constant().size() - result.rank() + axis] >= 2;
}

/// Whether all Paddle releases compute the same output size. Paddle 3.3 multiplies a size by its
/// scale in float64, and earlier releases in float32. They agree if the scale has few binary
/// digits.
bool scales_alike_in_all_releases(Value scales) {
  const auto is_short = [](double scale) { return std::trunc(scale * 64) == scale * 64; };
  return !scales ||
         (scales.constant() && std::ranges::all_of(scales.constant().to_floats(), is_short));
}

/// Whether each resized axis grows by a power of two, which both kinds of kernel divide by exactly.
bool repeats_pixels(const Match& match) {
  const Value x = match.node.inputs[0], y = match.node.outputs[0], scales = match.input(1);
  return std::ranges::all_of(iota(2, x.rank()), [&](int64_t axis) {
    for (int64_t factor = 1; factor <= 64; factor *= 2) {
      if (scales ? scales.constant().to_floats()[scales.constant().size() - x.rank() + axis] ==
                       static_cast<double>(factor)
                 : y.dim(axis) == x.dim(axis) * factor)
        return true;
    }
    return false;
  });
}

/// Whether Paddle 2.6 and 3.3 both have an operator for this Resize or Interpolate.
bool paddle_interpolates(const Match& match, const std::string& coordinate_mode) {
  const Value x = match.input(0);
  const std::string& mode = match["mode"].text();
  if (!is_float(x.dtype()) || x.rank() < 3 || x.rank() > 5) return false;
  if (!scales_alike_in_all_releases(match.input(1))) return false;
  // oneDNN's kernel picks other pixels than Paddle's, unless each is repeated equally often.
  if (mode == "nearest")
    return x.rank() > 3 && coordinate_mode == "asymmetric" && repeats_pixels(match);
  if (mode == "cubic" && (x.rank() != 4 || coordinate_mode == "asymmetric")) return false;
  if (!coordinate_mode.ends_with("half_pixel")) return true;
  // The half-pixel modes differ only in where an output of size 1 samples. For a 2-D image, Paddle
  // samples the start of the axis, though its cubic mode starts half a pixel before Resize's. For
  // other ranks, it depends on the release.
  const bool agrees_on_one = coordinate_mode == "pytorch_half_pixel" && x.rank() == 4 &&
                             (mode == "linear" || match.node.op == Op::Interpolate);
  return agrees_on_one ||
         std::ranges::all_of(iota(2, x.rank()), std::bind_front(output_size_exceeds_one, match));
}

Values rewrite_interpolate(const Match& match) {
  return paddle_interpolates(match, match[kCoordinateMode].text()) ? Values() : match.decomposed();
}

/// Matches a Resize with Paddle's interpolations.
class ResizeMatcher {
 public:
  explicit ResizeMatcher(const Match& match)
      : match_(match), x_(match.input(0)), scales_(match.input(1)), sizes_(match.input(2)) {}

  /// Builds an Interpolate that Paddle supports, or returns an absent value if none is equivalent.
  Value by_interpolation() const {
    if (x_.rank() < 3 || !keeps(0) || !keeps(1)) return {};
    const std::string& mode = match_["mode"].text();
    std::string coordinate_mode = match_[kCoordinateMode].text();
    if (mode == "cubic" && match_["cubic_coeff_a"].real() != -0.75) return {};
    if (mode == "nearest") {
      const std::string& rounding = match_["nearest_mode"].text();
      // When upscaling by an integer, the nearest input pixel is the one that contains the sample.
      const bool repeats =
          coordinate_mode == "asymmetric"
              ? rounding == "floor"
              : coordinate_mode.ends_with("half_pixel") && rounding.starts_with("round");
      if (!repeats) return {};
      coordinate_mode = "asymmetric";
    }
    if (!paddle_interpolates(match_, coordinate_mode)) return {};
    const auto spatial = [](Value all) { return all ? slice(all, 0, 2, kToEnd) : all; };
    return emit(Op::Interpolate, {x_, spatial(scales_), spatial(sizes_)},
                {{"mode", mode}, {kCoordinateMode, coordinate_mode}});
  }

 private:
  std::optional<double> static_scale(int64_t axis) const {
    if (scales_) {
      if (!scales_.constant()) return std::nullopt;
      return scales_.constant().to_floats()[axis];
    }
    const std::optional<Contents> known = contents_of(sizes_.facts());
    const std::optional<Dim> size = known ? (*known)[axis] : std::nullopt;
    for (int64_t factor = 1; factor <= 64; factor *= 2) {
      if (size == x_.dim(axis) * factor) return factor;
    }
    return std::nullopt;
  }

  bool keeps(int64_t axis) const { return static_scale(axis) == 1; }

  const Match& match_;
  Value x_;
  Value scales_;
  Value sizes_;
};

Values rewrite_resize(const Match& match) {
  if (match.node.outputs[0].shape() == match.node.inputs[0].shape()) return {match.input(0)};
  // Paddle's interpolations fail where their result would be empty.
  const bool may_be_empty = std::ranges::any_of(empty_axes(match, match.node.outputs[0]),
                                                [](int64_t axis) { return axis > 0; });
  const Value native = may_be_empty ? Value() : ResizeMatcher(match).by_interpolation();
  return native ? Values{native} : match.emulated();
}

/// Computes the indices of a nearest GridSample explicitly, and gathers them. Paddle's releases
/// disagree on how a point halfway between two pixels is rounded.
Values rewrite_grid_sample(const Match& match) {
  if (match["mode"].text() != "nearest") return {};
  const Value x = match.input(0), grid = match.input(1);
  const std::string& padding = match["padding_mode"].text();
  const double margin = match["align_corners"].flag() ? 0 : 0.5;
  const Value size =
      cast(index_vector(match.builder(), {dim_size(x, 3), dim_size(x, 2)}), grid.dtype());
  const Value span = size - 1 + 2 * margin;
  Value at = (grid + 1) / 2 * span;
  if (padding == "reflection") {
    const Value period = maximum(span * 2, 1);
    at = abs(at - emit(Op::Round, {at / period}) * period);
  }
  at = at - margin;
  if (padding != "zeros") at = minimum(maximum(at, 0), size - 1);
  const Value cells = emit(Op::Round, {at});
  const Value inside = ~any((cells < 0) | (cells >= size), {3});
  const Value index = cast(minimum(maximum(cells, 0), size - 1), DType::Int64);
  const Value flat = flatten(gather(index, 1, 3) * dim_size(x, 3) + gather(index, 0, 3), 1);
  const Value picked = gather_elements(
      flatten(x, 2), expand(unsqueeze(flat, {1}), {shape_of(x, 0, 2), dim_size(flat, 1)}), 2);
  return {
      where(unsqueeze(inside, {1}), reshape(picked, {shape_of(x, 0, 2), shape_of(grid, 1, 3)}), 0)};
}

/// Sorts the regions by image, as Paddle requires, and restores their order afterwards.
Values adapt_roi_align(const Match& match) {
  const Value x = match.input(0), image_indices = cast(match.input(2), DType::Int64);
  if (x.dim(0) == 1 || match.node.attributes.find("sorted_by_image") != nullptr)
    return match.rebuilt({x, match.input(1), image_indices});
  const Value count = dim_size(image_indices, 0);
  const Ranked sorted = top_k(image_indices, count, 0, false);
  const Value pooled = match.rebuilt({x, gather(match.input(1), sorted.indices), sorted.values})[0];
  return {gather(pooled, top_k(sorted.indices, count, 0, false).indices)};
}

/// Emulates NonMaxSuppression. Paddle's NMS operators take their thresholds as attributes, and
/// treat boxes without area differently.
Values rewrite_non_max_suppression(const Match& match) { return match.emulated(); }

}  // namespace

PatternFamily image_patterns() {
  using enum Op;
  const common::Patterns rewrites = {
      {"nearest-grid-sample", {GridSample}, rewrite_grid_sample},
      {"interpolate-alike-in-all-releases", {Interpolate}, rewrite_interpolate},
      {"emulate-nms", {NonMaxSuppression}, rewrite_non_max_suppression},
      {"standard-nms",
       {MulticlassNms},
       [](const Match& match) { return match["standard"].flag() ? match.decomposed() : Values(); }},
      {"resize-by-interpolation", {Resize}, rewrite_resize},
  };
  const common::Patterns adaptations = {
      {"sort-regions-by-image", {RoiAlign}, adapt_roi_align},
  };
  return {rewrites, adaptations};
}

}  // namespace graphferry::backends::paddle
