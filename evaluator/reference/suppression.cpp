#include <limits>
#include <span>

#include "evaluator/kernel.h"
#include "evaluator/reference/polygons.h"

namespace graphferry::evaluator {
namespace {

template <typename T>
struct Box {
  T x1, y1, x2, y2;
};

template <typename T>
struct Detection {
  int64_t image, label, box;
  T score;
};

template <typename T>
using Detections = std::vector<Detection<T>>;

template <typename T>
std::span<const T> coordinates_of(const Call& call, const Detection<T>& detection) {
  const Tensor& boxes = call.input(0);
  return {boxes.data<T>() + boxes.dim(2) * (detection.image * boxes.dim(1) + detection.box),
          static_cast<size_t>(boxes.dim(2))};
}

template <typename T>
Box<T> box_of(const Call& call, const Detection<T>& detection) {
  const std::span<const T> corners = coordinates_of(call, detection);
  return {corners[0], corners[1], corners[2], corners[3]};
}

/// Keeps the best `limit`, or all if it is negative. Ties stay in their order.
template <typename T>
void keep_best(Detections<T>& detections, int64_t limit) {
  std::ranges::stable_sort(detections, std::greater(), &Detection<T>::score);
  if (limit >= 0 && limit < std::ssize(detections)) detections.resize(limit);
}

template <typename T>
Detections<T> candidates(const Call& call, int64_t image, int64_t label, T threshold,
                         int64_t limit) {
  const Tensor& scores = call.input(1);
  const T* row = scores.data<T>() + (image * scores.dim(1) + label) * scores.dim(2);
  Detections<T> found;
  for (int64_t box = 0; box < scores.dim(2); ++box) {
    if (row[box] > threshold) found.push_back({image, label, box, row[box]});
  }
  keep_best(found, limit);
  return found;
}

template <typename T>
Tensor to_rows(const Detections<T>& detections) {
  Ints rows;
  for (const Detection<T>& found : detections)
    rows.insert(rows.end(), {found.image, found.label, found.box});
  return Tensor::of(rows, {std::ssize(detections), 3});
}

/// Computes the IoU as Paddle does. `edge` is 1 if a box includes its far edges.
template <typename T>
T paddle_iou(const Box<T>& a, const Box<T>& b, T edge) {
  if (b.x1 > a.x2 || b.x2 < a.x1 || b.y1 > a.y2 || b.y2 < a.y1) return 0;
  const auto area = [&](const Box<T>& box) {
    return box.x2 < box.x1 || box.y2 < box.y1 ? 0
                                              : (box.x2 - box.x1 + edge) * (box.y2 - box.y1 + edge);
  };
  const T shared = (std::min(a.x2, b.x2) - std::max(a.x1, b.x1) + edge) *
                   (std::min(a.y2, b.y2) - std::max(a.y1, b.y1) + edge);
  return shared / (area(a) + area(b) - shared);
}

/// Computes the IoU as ONNX does, where a box is any two opposite corners. For boxes with no area
/// the result is NaN, which suppresses nothing.
template <typename T>
T onnx_iou(const Box<T>& a, const Box<T>& b) {
  const auto upright = [](const Box<T>& box) -> Box<T> {
    return {std::min(box.x1, box.x2), std::min(box.y1, box.y2), std::max(box.x1, box.x2),
            std::max(box.y1, box.y2)};
  };
  return paddle_iou<T>(upright(a), upright(b), 0);
}

template <typename T>
Tensors non_max_suppression(const Call& call) {
  const int64_t max_boxes = call.has(2) ? call.input(2).to_ints()[0] : 0;
  const T overlap = call.has(3) ? *call.input(3).data<T>() : 0;
  const T min_score = call.has(4) ? *call.input(4).data<T>() : -std::numeric_limits<T>::infinity();
  Detections<T> all;
  for (int64_t image = 0; image < call.input(1).dim(0); ++image) {
    for (int64_t label = 0; label < call.input(1).dim(1); ++label) {
      Detections<T> kept;
      for (const Detection<T>& candidate : candidates<T>(call, image, label, min_score, -1)) {
        const auto suppresses = [&](const Detection<T>& other) {
          return onnx_iou(box_of(call, candidate), box_of(call, other)) > overlap;
        };
        if (std::ssize(kept) < max_boxes && std::ranges::none_of(kept, suppresses))
          kept.push_back(candidate);
      }
      all = concatenated(std::move(all), kept);
    }
  }
  return {to_rows(all)};
}

template <typename T>
Detections<T> nms_for_class(const Call& call, int64_t image, int64_t label) {
  auto threshold = static_cast<T>(call["iou_threshold"].real());
  const auto eta = static_cast<T>(call["eta"].real());
  const auto min_score = static_cast<T>(call["score_threshold"].real());
  const T edge = call["pixels"].flag() ? 1 : 0;
  const int64_t survivors = call["survivors"].integer();
  const bool is_standard = call["standard"].flag();
  const auto outline = [&](const Box<T>& box) -> Box<T> {
    return {box.x1, box.y1, std::max(box.x1, box.x2 + edge), std::max(box.y1, box.y2 + edge)};
  };
  Detections<T> kept;
  for (const Detection<T>& candidate :
       candidates<T>(call, image, label, min_score, call["candidates"].integer())) {
    if (std::ssize(kept) == survivors) break;
    const Box<T> box = box_of(call, candidate);
    const auto tolerates = [&](const Detection<T>& other) {
      if (call.input(0).dim(2) > 4) {
        const std::span<const T> a = coordinates_of(call, candidate),
                                 b = coordinates_of(call, other);
        return static_cast<T>(polygon_iou({a.begin(), a.end()}, {b.begin(), b.end()})) <= threshold;
      }
      return is_standard ? !(onnx_iou(outline(box), outline(box_of(call, other))) > threshold)
                         : paddle_iou(box, box_of(call, other), edge) <= threshold;
    };
    if (!std::ranges::all_of(kept, tolerates)) continue;
    kept.push_back(candidate);
    if (eta < 1 && threshold > 0.5F) threshold *= eta;
  }
  return kept;
}

template <typename T>
Tensors multiclass_nms(const Call& call) {
  Detections<T> all;
  for (int64_t image = 0; image < call.input(1).dim(0); ++image) {
    Detections<T> kept;
    for (int64_t label = 0; label < call.input(1).dim(1); ++label) {
      if (label == call["background"].integer()) continue;
      kept = concatenated(std::move(kept), nms_for_class<T>(call, image, label));
    }
    keep_best(kept, call["survivors"].integer());
    std::ranges::stable_sort(kept, std::less(), &Detection<T>::label);
    all = concatenated(std::move(all), kept);
  }
  Floats rows;
  Ints counts(call.input(1).dim(0));
  for (const Detection<T>& each : all) {
    rows.insert(rows.end(), {static_cast<double>(each.label), static_cast<double>(each.score)});
    for (T number : coordinates_of(call, each)) rows.push_back(static_cast<double>(number));
    ++counts[each.image];
  }
  return {to_rows(all), Tensor::of(rows, {std::ssize(all), call.input(0).dim(2) + 2}),
          Tensor::of(counts)};
}

}  // namespace

Kernels nms_kernels() {
  return {{Op::MulticlassNms, Domain::Numbers,
           by_float_type<multiclass_nms<float>, multiclass_nms<double>>},
          {Op::NonMaxSuppression, Domain::Numbers,
           by_float_type<non_max_suppression<float>, non_max_suppression<double>>}};
}

}  // namespace graphferry::evaluator
