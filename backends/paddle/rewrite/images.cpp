#include <cmath>

#include "backends/paddle/rewrite/rules.h"
#include "ir/build/boxes.h"

namespace graphferry::backends::paddle {
namespace {

constexpr const char* kPlacement = "coordinate_transformation_mode";

Value real(Value x) { return cast(x, DType::Float32); }

/// Whether Paddle has an operator for this interpolation.
bool paddle_interpolates(Value x, const std::string& mode, const std::string& placement) {
  if (!is_float(x.dtype()) || x.rank() < 3 || x.rank() > 5) return false;
  if (mode == "nearest")
    return x.rank() > 3 && (placement == "asymmetric" || placement == "align_corners");
  if (mode == "cubic" && (x.rank() != 4 || placement == "asymmetric")) return false;
  return placement != "half_pixel";
}

Values simplify_interpolate(const Use& use) {
  const bool fits = paddle_interpolates(use.input(0), use["mode"].text(), use[kPlacement].text());
  return fits ? Values() : use.decomposed();
}

/// A Resize, axis by axis.
class Resizing {
 public:
  explicit Resizing(const Use& use)
      : use_(use), x_(use.input(0)), scales_(use.input(1)), sizes_(use.input(2)) {}

  /// As one of Paddle's interpolations, if one reads the same cells.
  Value by_interpolation() const {
    if (x_.rank() < 3 || !keeps(0) || !keeps(1)) return {};
    const std::string& mode = use_["mode"].text();
    std::string placement = use_[kPlacement].text();
    const auto everywhere = [&](bool (Resizing::*holds)(int64_t) const) {
      return std::ranges::all_of(iota(2, x_.rank()), std::bind_front(holds, this));
    };
    if (placement == "half_pixel" && everywhere(&Resizing::gives_several))
      placement = "pytorch_half_pixel";
    if (mode == "cubic" && use_["cubic_coeff_a"].real() != -0.75) return {};
    if (mode == "nearest") {
      const std::string& rounding = use_["nearest_mode"].text();
      // Scaled up by a whole number, the nearest centre is that of the cell that one lies in.
      const bool repeats = placement == "asymmetric"
                               ? rounding == "floor"
                               : placement.ends_with("half_pixel") && rounding.starts_with("round");
      if (!repeats || !everywhere(&Resizing::scales_by_power_of_two)) return {};
      placement = "asymmetric";
    }
    if (!paddle_interpolates(x_, mode, placement)) return {};
    const auto spatial = [](Value all) { return all ? slice(all, 0, 2, kToEnd) : all; };
    return emit(Op::Interpolate, {x_, spatial(scales_), spatial(sizes_)},
                {{"mode", mode}, {kPlacement, placement}});
  }

  Value by_gathering() const {
    const bool blends = use_["mode"].text() != "nearest";
    Value y = blends && x_.dtype() != DType::Float64 ? real(x_) : x_;
    for (int64_t axis = x_.rank() - 1; axis >= 0; --axis) {
      if (keeps(axis)) continue;
      const Value at = coordinates(axis);
      y = blends ? blend(y, axis, at) : cells(y, axis, nearest(at));
    }
    return cast(y, x_.dtype());
  }

 private:
  std::optional<double> fixed_scale(int64_t axis) const {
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

  bool keeps(int64_t axis) const { return fixed_scale(axis) == 1; }

  bool gives_several(int64_t axis) const {
    const Dim& size = use_.node.outputs[0].dim(axis);
    return size.is_constant() ? size.value() > 1 : fixed_scale(axis) >= 2;
  }

  /// Then dividing by the scale and multiplying by its inverse are both exact.
  bool scales_by_power_of_two(int64_t axis) const {
    int exponent = 0;
    return fixed_scale(axis) >= 1 && std::frexp(*fixed_scale(axis), &exponent) == 0.5;
  }

  Value coordinates(int64_t axis) const {
    const std::string& placement = use_[kPlacement].text();
    const Value in = real(extent(x_, axis));
    const Value out = sizes_ ? real(gather(sizes_, axis)) : floor(in * real(gather(scales_, axis)));
    const Value scale = sizes_ ? out / in : real(gather(scales_, axis));
    const Value index = real(positions(out));
    if (placement == "asymmetric") return index / scale;
    if (placement == "align_corners") return index * (in - 1) / maximum(out - 1, 1);
    const Value centred = (index + 0.5) / scale - 0.5;
    return placement == "half_pixel" ? centred : centred * real(out > 1);
  }

  Value nearest(Value at) const {
    const std::string& rounding = use_["nearest_mode"].text();
    if (rounding == "floor") return floor(at);
    if (rounding == "ceil") return ceil(at);
    return rounding == "round_prefer_ceil" ? floor(at + 0.5) : ceil(at - 0.5);
  }

  /// The edge repeats beyond its ends.
  static Value cells(Value y, int64_t axis, Value at) {
    return gather(y, minimum(maximum(cast(at, DType::Int64), 0), extent(y, axis) - 1), axis);
  }

  Value blend(Value y, int64_t axis, Value at) const {
    const int reach = use_["mode"].text() == "cubic" ? 2 : 1;
    const double a = use_["cubic_coeff_a"].real();
    const Value whole = floor(at);
    Value total;
    for (int offset = 1 - reach; offset <= reach; ++offset) {
      const Value d = abs(at - whole - offset);
      const Value weight = reach == 1                   ? 1 - d
                           : offset == 0 || offset == 1 ? (d * (a + 2) - (a + 3)) * d * d + 1
                                                        : ((d * a - 5 * a) * d + 8 * a) * d - 4 * a;
      const Value term =
          cells(y, axis, whole + offset) * widen_back(cast(weight, y.dtype()), y.rank() - axis);
      total = total ? total + term : term;
    }
    return total;
  }

  const Use& use_;
  Value x_;
  Value scales_;
  Value sizes_;
};

Values simplify_resize(const Use& use) {
  if (use.node.outputs[0].shape() == use.node.inputs[0].shape()) return {use.input(0)};
  const Resizing resizing(use);
  const Value native = resizing.by_interpolation();
  return {native ? native : resizing.by_gathering()};
}

/// Paddle's releases disagree on which cell is nearest to a point between two. So the cells are
/// worked out here, and gathered.
Values simplify_grid_sample(const Use& use) {
  if (use["mode"].text() != "nearest" || use.came_from({"grid_sampler", "grid_sample"})) return {};
  const Value x = use.input(0), grid = use.input(1);
  const std::string& padding = use["padding_mode"].text();
  const double margin = use["align_corners"].flag() ? 0 : 0.5;
  const Value size = cast(index_vector(use.builder(), {extent(x, 3), extent(x, 2)}), grid.dtype());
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
  const Value flat = flatten(gather(index, 1, 3) * extent(x, 3) + gather(index, 0, 3), 1);
  const Value picked = gather_elements(
      flatten(x, 2), expand(unsqueeze(flat, {1}), {extents(x, 0, 2), extent(flat, 1)}), 2);
  return {
      where(unsqueeze(inside, {1}), reshape(picked, {extents(x, 0, 2), extents(grid, 1, 3)}), 0)};
}

/// Paddle takes the regions in the order of their images.
Values conform_roi_align(const Use& use) {
  const Value x = use.input(0), owners = cast(use.input(2), DType::Int64);
  if (x.dim(0) == 1 || use.came_from({"roi_align"})) return use.again({x, use.input(1), owners});
  const Value count = extent(owners, 0);
  const Ranked sorted = top_k(owners, count, 0, false);
  const Value pooled = use.again({x, gather(use.input(1), sorted.indices), sorted.values})[0];
  return {gather(pooled, top_k(sorted.indices, count, 0, false).indices)};
}

/// By the definition, since Paddle's operators take their thresholds as attributes, and treat boxes
/// without area differently. Each trip keeps the best remaining box of every class.
Values simplify_non_max_suppression(const Use& use) {
  const Value scores = use.input(1);
  const auto setting = [&](size_t input, DType dtype, double otherwise) {
    return use.input(input) ? cast(reshape(use.input(input), {}), dtype)
                            : use.builder().scalar(dtype, otherwise);
  };
  const Boxes given = Boxes::unpack(expand(unsqueeze(use.input(0), {1}), {extents(scores), 4}));
  const Boxes boxes = {minimum(given.x1, given.x2), minimum(given.y1, given.y2),
                       maximum(given.x1, given.x2), maximum(given.y1, given.y2)};
  const Value threshold = setting(3, scores.dtype(), 0);
  const auto keep_best = [&](Value /*trip*/, const Values& state) -> Trip {
    const Value waiting = state[0];
    const Value best = argmax(where(waiting, scores, -HUGE_VAL), 2, true);
    const auto of_best = [&](Value all) { return gather_elements(all, best, 2); };
    const Boxes winner = {of_best(boxes.x1), of_best(boxes.y1), of_best(boxes.x2),
                          of_best(boxes.y2)};
    const Value next = waiting & ~equal(positions_along(scores, 2), best) &
                       ~(overlap(boxes, winner, false) > threshold);
    return {{next}, {where(of_best(waiting), best, -1)}, any(next)};
  };
  const Value eligible = scores > setting(4, scores.dtype(), -HUGE_VAL);
  const Value trips =
      use.builder().loop(setting(2, DType::Int64, 0), any(eligible), {eligible}, keep_best)[1];
  const auto rows = [&] {
    const Value kept = move_axis(reshape(trips, {extent(trips, 0), extents(scores, 0, 2)}), 0, 2);
    const Value cells = true_indices(kept >= 0);
    return Values{concat({slice(cells, 1, 0, 2), unsqueeze(gather_nd(kept, cells), {1})}, 1)};
  };
  return use.builder().if_else(extent(trips, 0) > 0, rows, [&] {
    return Values{use.builder().constant(Tensor::zeros(DType::Int64, {0, 3}))};
  });
}

}  // namespace

RuleBook image_rules() {
  return {
      {Op::GridSample, {simplify_grid_sample}},
      {Op::Interpolate, {simplify_interpolate}},
      {Op::NonMaxSuppression, {simplify_non_max_suppression}},
      {Op::Resize, {simplify_resize}},
      {Op::RoiAlign, {nullptr, conform_roi_align}},
  };
}

}  // namespace graphferry::backends::paddle
