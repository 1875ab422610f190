#include <cmath>

#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

using Coordinates = std::vector<float>;

/// Keys' cubic convolution kernel.
template <typename T>
T cubic_weight(T distance, T a) {
  const T d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

/// Samples one axis at fractional coordinates, repeating the edge beyond its ends.
template <typename T>
Tensor interpolate_axis(const Tensor& x, int64_t axis, const Coordinates& coordinates,
                        std::optional<float> cubic) {
  const Lanes lanes(x.shape(), axis);
  struct Tap {
    int64_t to;
    int64_t from;
    T weight;
  };
  std::vector<Tap> taps;
  const int reach = cubic ? 2 : 1;
  for (int64_t i = 0; i < std::ssize(coordinates); ++i) {
    const float whole = std::floor(coordinates[i]);
    for (int offset = 1 - reach; offset <= reach; ++offset) {
      const T distance = T{coordinates[i] - whole} - static_cast<T>(offset);
      const int64_t cell =
          std::clamp<int64_t>(static_cast<int64_t>(whole) + offset, 0, lanes.length - 1);
      taps.push_back({i * lanes.inner, cell * lanes.inner,
                      cubic ? cubic_weight<T>(distance, *cubic) : 1 - std::abs(distance)});
    }
  }
  Ints shape = x.shape();
  shape[axis] = std::ssize(coordinates);
  Tensor y = Tensor::zeros(x.dtype(), shape);
  for (int64_t o = 0; o < lanes.outer; ++o) {
    const T* from = x.data<T>() + o * lanes.length * lanes.inner;
    T* to = y.mutable_data<T>() + o * shape[axis] * lanes.inner;
    for (const Tap& tap : taps) {
      for (int64_t i = 0; i < lanes.inner; ++i) to[tap.to + i] += tap.weight * from[tap.from + i];
    }
  }
  return y;
}

/// One axis of a resizing. Its scale is 0 where a size was given.
struct Stretch {
  float in;
  float out;
  float scale;
};

/// ONNX's formulas for the input coordinate of output cell `i`.
float resize_coordinate(const std::string& mode, const Stretch& axis, float i) {
  const float scale = axis.scale > 0 ? axis.scale : axis.out / axis.in;
  if (mode == "asymmetric") return i / scale;
  if (axis.out <= 1 && mode != "half_pixel") return 0;
  if (mode == "align_corners") return i * (axis.in - 1) / (axis.out - 1);
  return (i + 0.5F) / scale - 0.5F;
}

/// Paddle's formulas for the input coordinate, which multiply by a ratio instead of dividing.
float interpolate_coordinate(const std::string& mode, const Stretch& axis, float i) {
  if (mode == "align_corners") return axis.out > 1 ? (axis.in - 1) / (axis.out - 1) * i : 0;
  const float ratio = axis.scale > 0 ? 1 / axis.scale : axis.in / axis.out;
  if (mode == "asymmetric") return ratio * i;
  return (axis.out > 1 || mode == "half_pixel" ? ratio : 0) * (i + 0.5F) - 0.5F;
}

float nearest_cell(const std::string& rounding, float coordinate) {
  if (rounding == "floor") return std::floor(coordinate);
  if (rounding == "ceil") return std::ceil(coordinate);
  return rounding == "round_prefer_ceil" ? std::round(coordinate) : std::ceil(coordinate - 0.5F);
}

Tensors resize(const Call& call) {
  const bool onnx = call.op() == Op::Resize;
  const std::string& mode = call["mode"].text();
  const std::string& placement = call["coordinate_transformation_mode"].text();
  const std::string rounding = onnx                           ? call["nearest_mode"].text()
                               : placement == "align_corners" ? "round_prefer_ceil"
                                                              : "floor";
  std::optional<float> cubic;
  if (mode == "cubic") cubic = static_cast<float>(onnx ? call["cubic_coeff_a"].real() : -0.75);

  const Ints shape = call.output_shape();
  Tensor y = call.input(0);
  if (shape == y.shape()) return {y};  // Paddle and runtimes then ignore the scales.
  if (product(shape) == 0) return {call.output()};
  require(y.size() > 0, "an empty image can't be resized");
  const Floats scales = call.has(1) ? call.input(1).to_floats() : Floats(y.rank());
  for (int64_t axis = y.rank() - 1, last = std::ssize(scales) - 1; axis >= 0 && last >= 0;
       --axis, --last) {
    const Stretch stretch = {static_cast<float>(y.dim(axis)), static_cast<float>(shape[axis]),
                             static_cast<float>(scales[last])};
    if (stretch.in == stretch.out && (stretch.scale == 0 || stretch.scale == 1)) continue;
    const Coordinates coordinates = map(iota(0, shape[axis]), [&](int64_t i) {
      return (onnx ? resize_coordinate : interpolate_coordinate)(placement, stretch,
                                                                 static_cast<float>(i));
    });
    const auto nearest = [&](float coordinate) {
      return static_cast<int64_t>(
          std::clamp(nearest_cell(rounding, coordinate), 0.0F, stretch.in - 1));
    };
    if (mode == "nearest") {
      y = take(y, map(coordinates, nearest), axis);
    } else if (y.dtype() == DType::Float64) {
      y = interpolate_axis<double>(y, axis, coordinates, cubic);
    } else {
      y = interpolate_axis<float>(y.cast(DType::Float32), axis, coordinates, cubic);
    }
  }
  return {y};
}

/// The four cells around a point of an image, and their weights. Cells outside it count as zero.
template <typename T>
class Bilinear {
 public:
  Bilinear(T y, T x, int64_t height, int64_t width) {
    const T top = std::floor(y);
    const T left = std::floor(x);
    for (T row : {top, top + 1}) {
      for (T column : {left, left + 1}) {
        const bool is_inside = row >= 0 && row < static_cast<T>(height) && column >= 0 &&
                               column < static_cast<T>(width);
        if (!is_inside) continue;
        cells_.at(count_) = static_cast<int64_t>(row) * width + static_cast<int64_t>(column);
        weights_.at(count_) = (1 - std::abs(y - row)) * (1 - std::abs(x - column));
        if (weights_[count_] != 0) ++count_;
      }
    }
  }

  /// Adds `share` of the sample from each channel of the image to that channel of `to`.
  void accumulate(const Tensor& images, int64_t image, T share, T* to, int64_t to_stride) const {
    const int64_t channels = images.dim(1);
    const int64_t area = images.dim(2) * images.dim(3);
    const T* plane = images.data<T>() + image * channels * area;
    for (int64_t channel = 0; channel < channels; ++channel, plane += area, to += to_stride) {
      for (size_t i = 0; i < count_; ++i) *to += share * weights_[i] * plane[cells_[i]];
    }
  }

 private:
  std::array<int64_t, 4> cells_ = {};
  std::array<T, 4> weights_ = {};
  size_t count_ = 0;
};

template <typename T>
Tensors grid_sample(const Call& call) {
  const Tensor& x = call.input(0);
  const bool corners = call["align_corners"].flag();
  const bool nearest = call["mode"].text() == "nearest";
  const std::string& padding = call["padding_mode"].text();
  const auto locate = [&](T normalized, int64_t axis_size) {
    const auto last = static_cast<T>(axis_size - 1);
    const T margin = corners ? 0 : 0.5F;
    const T span = last + 2 * margin;
    T at = (normalized + 1) / 2 * span;
    if (padding == "reflection") at = span > 0 ? std::abs(std::remainder(at, 2 * span)) : 0;
    at -= margin;
    if (padding != "zeros") at = std::min(std::max(at, T{0}), last);
    return nearest ? std::nearbyint(at) : at;
  };
  Tensor y = call.zeroed_output();
  const int64_t area = y.dim(2) * y.dim(3);
  for (int64_t i = 0; i < y.dim(0) * area; ++i) {
    const T* point = call.input(1).data<T>() + 2 * i;
    Bilinear<T>(locate(point[1], x.dim(2)), locate(point[0], x.dim(3)), x.dim(2), x.dim(3))
        .accumulate(x, i / area, 1, y.mutable_data<T>() + i / area * y.dim(1) * area + i % area,
                    area);
  }
  return {y};
}

/// Where a region is sampled along one axis: `per_bin` points for each bin, some of them absent.
template <typename T>
struct RegionAxis {
  RegionAxis(const Call& call, T start, T end, int64_t bins, int64_t axis_size) {
    const auto scale = static_cast<T>(call["spatial_scale"].real());
    const bool centred = call["coordinate_transformation_mode"].text() == "half_pixel";
    start = start * scale - (centred ? 0.5F : 0);
    const T length = end * scale - (centred ? 0.5F : 0) - start;
    const T bin = (centred ? length : std::max(length, T{1})) / static_cast<T>(bins);
    require(std::abs(bin) < 0x1p16F, "a region is {} cells long", length);
    per_bin = call["sampling_ratio"].integer();
    if (per_bin <= 0) per_bin = std::max<int64_t>(static_cast<int64_t>(std::ceil(bin)), 0);
    for (int64_t b = 0; b < bins; ++b) {
      for (int64_t i = 0; i < per_bin; ++i) {
        const T at = start + static_cast<T>(b) * bin +
                     (static_cast<T>(i) + 0.5F) * bin / static_cast<T>(per_bin);
        const auto limit = static_cast<T>(axis_size);
        if (at >= -1 && at <= limit)
          points.emplace_back(b, std::min(std::max(at, T{0}), limit - 1));
      }
    }
  }

  int64_t per_bin;
  /// The bin and the coordinate of each point that lies within a cell of the image.
  std::vector<std::pair<int64_t, T>> points;
};

template <typename T>
Tensors roi_align(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor y = call.zeroed_output();
  const int64_t area = y.dim(2) * y.dim(3);
  for (int64_t region = 0; region < y.dim(0); ++region) {
    const int64_t image = checked_index(call.input(2).data<int64_t>()[region], x.dim(0));
    const T* box = call.input(1).data<T>() + 4 * region;
    const RegionAxis<T> across(call, box[0], box[2], y.dim(3), x.dim(3));
    const RegionAxis<T> down(call, box[1], box[3], y.dim(2), x.dim(2));
    T* bins = y.mutable_data<T>() + region * y.dim(1) * area;
    for (const auto& [row, at_y] : down.points) {
      for (const auto& [column, at_x] : across.points) {
        Bilinear<T>(at_y, at_x, x.dim(2), x.dim(3))
            .accumulate(x, image, 1 / static_cast<T>(down.per_bin * across.per_bin),
                        bins + row * y.dim(3) + column, area);
      }
    }
  }
  return {y};
}

}  // namespace

Kernels resampling_kernels() {
  return {
      {Op::GridSample, Domain::Numbers, by_float_type<grid_sample<float>, grid_sample<double>>},
      {Op::Interpolate, Domain::Stored, resize},
      {Op::Resize, Domain::Stored, resize},
      {Op::RoiAlign, Domain::Numbers, by_float_type<roi_align<float>, roi_align<double>>},
  };
}

}  // namespace graphferry::evaluator
