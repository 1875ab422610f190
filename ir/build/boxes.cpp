#include "ir/build/boxes.h"

namespace graphferry::ir {
namespace {

/// The edges of polygons, along a last axis, in float64.
struct Edges {
  static Edges of(Value polygons) {
    const Value numbers = cast(polygons, DType::Float64), count = dim_size(polygons, -1);
    const Value first = positions(count / 2) * 2, second = floored_remainder(first + 2, count);
    return {gather(numbers, first, -1), gather(numbers, first + 1, -1), gather(numbers, second, -1),
            gather(numbers, second + 1, -1)};
  }

  Edges with_new_axis(int64_t axis) const {
    return {unsqueeze(x1, {axis}), unsqueeze(y1, {axis}), unsqueeze(x2, {axis}),
            unsqueeze(y2, {axis})};
  }

  Value area() const { return abs(sum((x2 - x1) * (y1 + y2), {-1})) / 2; }
  Value height_at(Value x) const {
    return y1 + (x - x1) * ((y2 - y1) / where(equal(x1, x2), 1, x2 - x1));
  }

  Value x1, y1, x2, y2;
};

/// A polygon is a signed sum of the regions below its edges, so an intersection is a signed sum
/// over pairs of edges. Only the area between the two edges of a pair doesn't cancel in that sum.
Value shared_area(const Edges& a, const Edges& b) {
  const Value left = maximum(minimum(a.x1, a.x2), minimum(b.x1, b.x2));
  const Value right = minimum(maximum(a.x1, a.x2), maximum(b.x1, b.x2));
  const Value first = a.height_at(left) - b.height_at(left);
  const Value last = a.height_at(right) - b.height_at(right);
  // Edges that cross enclose two triangles, and others a trapezoid.
  const Value gaps = abs(first) + abs(last);
  const Value mean_gap = where(first * last < 0, (first * first + last * last) / gaps, gaps) / 2;
  const Value signs = emit(Op::Sign, {a.x2 - a.x1}) * emit(Op::Sign, {b.x2 - b.x1});
  return abs(sum(where(right > left, signs * (right - left) * mean_gap, 0), {-2, -1})) / 2;
}

}  // namespace

Boxes Boxes::unpack(Value boxes) {
  return {gather(boxes, 0, -1), gather(boxes, 1, -1), gather(boxes, 2, -1), gather(boxes, 3, -1)};
}

Value overlap(const Boxes& a, const Boxes& b, bool pixels) {
  const double edge = pixels ? 1 : 0;
  const auto area = [&](const Boxes& box) {
    return where((box.x2 < box.x1) | (box.y2 < box.y1), 0,
                 (box.x2 - box.x1 + edge) * (box.y2 - box.y1 + edge));
  };
  const Value disjoint = (b.x1 > a.x2) | (b.x2 < a.x1) | (b.y1 > a.y2) | (b.y2 < a.y1);
  const Value shared = (minimum(a.x2, b.x2) - maximum(a.x1, b.x1) + edge) *
                       (minimum(a.y2, b.y2) - maximum(a.y1, b.y1) + edge);
  return where(disjoint, 0, shared / (area(a) + area(b) - shared));
}

Value polygon_overlap(Value a, Value b) {
  constexpr double kRoundingError = 1e-12;
  const Edges first = Edges::of(a), second = Edges::of(b);
  const Value shared = shared_area(first.with_new_axis(-1), second.with_new_axis(-2));
  const Value first_area = first.area(), second_area = second.area();
  const Value total = first_area + second_area;
  const Value overlaps = (first_area > 0) & (second_area > 0) & (shared > total * kRoundingError);
  return cast(where(overlaps, shared / (total - shared), 0), a.dtype());
}

Value detection_rows(Value classes, Value scores, Value boxes) {
  return concat({unsqueeze(cast(classes, boxes.dtype()), {scores.rank()}),
                 unsqueeze(scores, {scores.rank()}), boxes},
                scores.rank());
}

Value count_by_image(Value owners, Value images) {
  return cast(count(equal(unsqueeze(positions(images), {1}), owners), {1}), DType::Int32);
}

Value leading_rows(Value rows, Value counts) {
  counts = cast(counts, DType::Int64);
  if (rows.dim(0) == 1) return slice(squeeze(rows, {0}), 0, 0, counts);
  // Each image that ends before a place of the result moves its source on by the rows left out.
  const Value total = num_elements(rows, 0, 2), places = positions(total);
  const Value is_past = unsqueeze(places, {1}) >= cumulative_sum(counts, 0);
  const Value skipped =
      cast(is_past, DType::Int32) * cast(dim_size(rows, 1) - counts, DType::Int32);
  const Value sources = minimum(places + cast(sum(skipped, {1}), DType::Int64), total - 1);
  return slice(gather(flatten(rows, 0, 2), sources), 0, 0,
               sum(cast(counts, DType::Int32), {0}, true));
}

}  // namespace graphferry::ir
