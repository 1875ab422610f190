// Resize as gathers, one axis at a time.

#include "ir/build/layout.h"
#include "ir/schema.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {
namespace {

Value real(Value x) { return cast(x, DType::Float32); }

class ResizeDecomposer {
 public:
  ResizeDecomposer(const Values& inputs, const Attributes& attributes)
      : attributes_(attributes),
        x_(inputs[0]),
        scales_(inputs[1]),
        sizes_(inputs.size() > 2 ? inputs[2] : Value()) {}

  Value build() const {
    const bool blends = attributes_["mode"].text() != "nearest";
    Value y = blends && x_.dtype() != DType::Float64 ? real(x_) : x_;
    for (int64_t axis = x_.rank() - 1; axis >= 0; --axis) {
      if (keeps(axis)) continue;
      const Value at = coordinates(axis);
      y = blends ? blend(y, axis, at) : gather_clamped(y, axis, nearest(at));
    }
    return cast(y, x_.dtype());
  }

 private:
  bool keeps(int64_t axis) const {
    if (scales_) return scales_.constant() && scales_.constant().to_floats()[axis] == 1;
    const std::optional<Contents> known = contents_of(sizes_.facts());
    return known && (*known)[axis] == x_.dim(axis);
  }

  Value output_size(int64_t axis) const {
    if (sizes_) return real(gather(sizes_, axis));
    return floor(real(dim_size(x_, axis)) * real(gather(scales_, axis)));
  }

  /// Whether the scales leave every dimension as it is. Runtimes then copy the input.
  Value is_copy() const {
    const Value before = real(shape_of(x_));
    return ~any(~equal(floor(before * real(scales_)), before));
  }

  Value coordinates(int64_t axis) const {
    const Value index = real(positions(output_size(axis)));
    const Value at = transformed(index, axis);
    const bool must_differ =
        sizes_ || (scales_.constant() &&
                   std::ranges::any_of(scales_.constant().to_floats(),
                                       [](double scale) { return scale < 1 || scale >= 2; }));
    return must_differ ? at : where(is_copy(), index, at);
  }

  Value transformed(Value index, int64_t axis) const {
    const std::string& coordinate_mode = attributes_["coordinate_transformation_mode"].text();
    const Value in = real(dim_size(x_, axis)), out = output_size(axis);
    const Value scale = sizes_ ? out / in : real(gather(scales_, axis));
    if (coordinate_mode == "asymmetric") return index / scale;
    if (coordinate_mode == "align_corners") return index * (in - 1) / maximum(out - 1, 1);
    const Value centred = (index + 0.5) / scale - 0.5;
    return coordinate_mode == "half_pixel" ? centred : centred * real(out > 1);
  }

  Value nearest(Value at) const {
    const std::string& rounding = attributes_["nearest_mode"].text();
    if (rounding == "floor") return floor(at);
    if (rounding == "ceil") return ceil(at);
    return rounding == "round_prefer_ceil" ? floor(at + 0.5) : ceil(at - 0.5);
  }

  /// Gathers at whole coordinates along an axis, clamping them to its ends.
  static Value gather_clamped(Value y, int64_t axis, Value at) {
    return gather(y, minimum(maximum(cast(at, DType::Int64), 0), dim_size(y, axis) - 1), axis);
  }

  Value blend(Value y, int64_t axis, Value at) const {
    const int reach = attributes_["mode"].text() == "cubic" ? 2 : 1;
    const double a = attributes_["cubic_coeff_a"].real();
    const Value whole = floor(at);
    Value total;
    for (int offset = 1 - reach; offset <= reach; ++offset) {
      const Value d = abs(at - whole - offset);
      const Value weight = reach == 1                   ? 1 - d
                           : offset == 0 || offset == 1 ? (d * (a + 2) - (a + 3)) * d * d + 1
                                                        : ((d * a - 5 * a) * d + 8 * a) * d - 4 * a;
      const Value term = gather_clamped(y, axis, whole + offset) *
                         unsqueeze_back(cast(weight, y.dtype()), y.rank() - axis);
      total = total ? total + term : term;
    }
    return total;
  }

  const Attributes& attributes_;
  Value x_;
  Value scales_;
  Value sizes_;
};

}  // namespace

Value decompose_resize(const Values& inputs, const Attributes& attributes) {
  return ResizeDecomposer(inputs, attributes).build();
}

}  // namespace graphferry::passes
