#include "evaluator/reference/polygons.h"

#include <cmath>

namespace graphferry::evaluator {
namespace {

struct Point {
  double x, y;
};

using Polygon = std::vector<Point>;

/// Returns twice the area of a triangle, which is positive if its corners go counterclockwise.
double turn(const Point& a, const Point& b, const Point& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

double signed_area(const Polygon& polygon) {
  double area = 0;
  for (size_t i = 2; i < polygon.size(); ++i) area += turn(polygon[0], polygon[i - 1], polygon[i]);
  return area / 2;
}

/// Keeps the part of a polygon that is left of the line from `start` to `end`.
Polygon clipped(const Polygon& polygon, const Point& start, const Point& end) {
  Polygon kept;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point &from = polygon[i], &to = polygon[(i + 1) % polygon.size()];
    const double before = turn(start, end, from), after = turn(start, end, to);
    if (before >= 0) kept.push_back(from);
    if ((before >= 0) == (after >= 0)) continue;
    const double share = before / (before - after);
    kept.push_back({from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share});
  }
  return kept;
}

/// Clips `a` to each triangle of a fan of `b`. A triangle that goes clockwise is subtracted.
double shared_area(const Polygon& a, const Polygon& b) {
  double area = 0;
  for (size_t i = 2; i < b.size(); ++i) {
    const double direction = turn(b[0], b[i - 1], b[i]);
    if (direction == 0) continue;
    const Point &second = b[direction > 0 ? i - 1 : i], &third = b[direction > 0 ? i : i - 1];
    const Polygon part = clipped(clipped(clipped(a, b[0], second), second, third), third, b[0]);
    area += direction > 0 ? signed_area(part) : -signed_area(part);
  }
  return std::abs(area);
}

Polygon polygon_of(const support::Floats& coordinates) {
  Polygon polygon;
  for (size_t i = 0; i + 1 < coordinates.size(); i += 2)
    polygon.push_back({coordinates[i], coordinates[i + 1]});
  return polygon;
}

}  // namespace

double polygon_iou(const support::Floats& a, const support::Floats& b) {
  constexpr double kRoundingError = 1e-12;
  const Polygon first = polygon_of(a), second = polygon_of(b);
  const double first_area = std::abs(signed_area(first)),
               second_area = std::abs(signed_area(second));
  const double shared = shared_area(first, second), total = first_area + second_area;
  if (first_area == 0 || second_area == 0 || shared <= total * kRoundingError) return 0;
  return shared / (total - shared);
}

}  // namespace graphferry::evaluator
