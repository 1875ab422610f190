#include "ir/build/interpolate.h"

#include <cmath>

#include "ir/build/layout.h"
#include "ir/schema.h"

namespace graphferry::ir {
namespace {

/// For a dynamic dimension, the two index formulas are compared up to this size.
constexpr int64_t kMaxImageSide = 1 << 15;

/// Whether Resize, which divides by the scale, picks the same indices as multiplying by `ratio`.
bool picks_same_indices(int64_t count, float scale, float ratio) {
  for (int64_t i = 0; i < std::min(count, kMaxImageSide); ++i) {
    const auto index = static_cast<float>(i);
    if (std::floor(index / scale) != std::floor(index * ratio)) return false;
  }
  return true;
}

/// Returns the scale at which Resize exactly matches this nearest resizing of one axis, if any.
std::optional<float> exact_scale(const Dim& input, const std::optional<Dim>& size) {
  if (!size) return std::nullopt;
  for (int64_t factor = 1; factor <= 64; factor *= 2) {
    if (*size == input * factor) return static_cast<float>(factor);
  }
  if (!input.is_constant() || !size->is_constant()) return std::nullopt;
  const auto in = static_cast<float>(input.value());
  const auto out = static_cast<float>(size->value());
  const bool exact =
      std::floor(in * (out / in)) == out && picks_same_indices(size->value(), out / in, in / out);
  return exact ? std::optional(out / in) : std::nullopt;
}

std::optional<std::vector<float>> exact_scales(Value x, Value scales, Value sizes) {
  std::vector<float> result = {1, 1};
  for (int64_t i = 0; i < x.rank() - 2; ++i) {
    std::optional<float> scale;
    if (sizes) {
      if (const auto known = contents_of(sizes.facts()))
        scale = exact_scale(x.dim(i + 2), (*known)[i]);
    } else if (scales.constant()) {
      const auto given = static_cast<float>(scales.constant().to_floats()[i]);
      if (picks_same_indices(kMaxImageSide, given, 1 / given)) scale = given;
    }
    if (!scale) return std::nullopt;
    result.push_back(*scale);
  }
  return result;
}

/// The size of each spatial dimension of the result, as a scalar.
Values output_sizes(Value x, Value scales, Value sizes) {
  return map(iota(0, x.rank() - 2), [&](int64_t i) {
    if (sizes) return cast(gather(sizes, i), DType::Int64);
    return cast(cast(dim_size(x, i + 2), scales.dtype()) * gather(scales, i), DType::Int64);
  });
}

/// Whether a scale other than 1 may leave the shape as it is. Paddle then copies the image.
bool may_keep_shape(Value x, Value scales, const Values& sizes) {
  if (!scales) return false;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const std::optional<double> size = number_in(sizes[i]);
    if (size && provably_differ(x.dim(i + 2), static_cast<int64_t>(*size))) return false;
  }
  return true;
}

/// Whether Resize is sure to give Paddle's result with these scales: they aren't so close to 1 that
/// a dimension above 1 keeps its size. Runtimes copy too, but ONNX doesn't say that they must.
bool avoids_copy(Value x, Value scales, const Values& sizes) {
  if (!may_keep_shape(x, scales, sizes)) return true;
  if (!scales.constant()) return false;
  const Floats factors = scales.constant().to_floats();
  return std::ranges::any_of(factors, [](double scale) { return scale < 1 || scale >= 2; }) ||
         std::ranges::all_of(factors, [](double scale) { return scale == 1 || scale >= 1.5; });
}

bool all_exceed_one(Value scales, const Values& sizes) {
  return std::ranges::all_of(iota(0, std::ssize(sizes)), [&](int64_t i) {
    return number_in(sizes[i]) > 1 || (scales && number_in(gather(scales, i)) >= 2);
  });
}

/// Gathers at whole coordinates along an axis, clamping them to its ends.
Value gather_clamped(Value x, int64_t axis, Value at) {
  return gather(x, minimum(maximum(cast(at, DType::Int64), 0), dim_size(x, axis) - 1), axis);
}

/// Keys' cubic convolution kernel. `is_near` selects the branch for distances up to 1.
Value cubic_weight(Value distance, bool is_near) {
  constexpr double kA = -0.75;
  return is_near ? (distance * (kA + 2) - (kA + 3)) * distance * distance + 1
                 : ((distance * kA - 5 * kA) * distance + 8 * kA) * distance - 4 * kA;
}

/// Samples an axis at fractional coordinates.
Value interpolate_at(Value x, int64_t axis, Value at, bool is_cubic) {
  const int reach = is_cubic ? 2 : 1;
  const Value whole = floor(at);
  Value total;
  for (int offset = 1 - reach; offset <= reach; ++offset) {
    const Value distance = abs(cast(at - whole, x.dtype()) - offset);
    const Value weight =
        is_cubic ? cubic_weight(distance, offset == 0 || offset == 1) : 1 - distance;
    const Value term =
        gather_clamped(x, axis, whole + offset) * unsqueeze_back(weight, x.rank() - axis);
    total = total ? total + term : term;
  }
  return total;
}

}  // namespace

Value interpolate_by_gathering(Value x, Value scales, Value sizes, const Attributes& attributes) {
  const auto real = [](Value value) { return cast(value, DType::Float32); };
  const std::string& mode = attributes["mode"].text();
  const std::string& coordinate_mode = attributes["coordinate_transformation_mode"].text();
  const bool corners = coordinate_mode == "align_corners";
  const Values counts = output_sizes(x, scales, sizes);
  const bool may_copy = sizes ? may_keep_shape(x, scales, counts) : !avoids_copy(x, scales, counts);
  const Value changes = may_copy ? any(~equal(stack(counts, 0), shape_of(x, 2))) : Value();

  Value y = mode == "nearest" || x.dtype() == DType::Float64 ? x : real(x);
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis) {
    if (!sizes && number_in(gather(scales, axis - 2)) == 1) continue;
    const Value in = real(dim_size(x, axis)), out = real(counts[axis - 2]);
    Value ratio = corners  ? (in - 1) / maximum(out - 1, 1)
                  : scales ? real(1 / gather(scales, axis - 2))
                           : in / out;
    if (coordinate_mode == "pytorch_half_pixel") ratio = ratio * real(out > 1);
    if (changes) ratio = where(changes, ratio, 1);
    const Value index = real(positions(counts[axis - 2]));
    if (mode == "nearest") {
      y = gather_clamped(y, axis, corners ? round_half_away(index * ratio) : index * ratio);
    } else {
      const double shift = coordinate_mode.ends_with("half_pixel") ? 0.5 : 0;
      y = interpolate_at(y, axis, (index + shift) * ratio - shift, mode == "cubic");
    }
  }
  return cast(y, x.dtype());
}

Value decompose_interpolate(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const Value scales = inputs[1];
  Value sizes = inputs.size() > 2 ? inputs[2] : Value();
  Builder& builder = x.builder();
  const std::string& coordinates = attributes["coordinate_transformation_mode"].text();
  const std::string& mode = attributes["mode"].text();
  const bool corners = coordinates == "align_corners";
  const auto by_gathering = [&] { return interpolate_by_gathering(x, scales, sizes, attributes); };
  const Values counts = output_sizes(x, scales, sizes);
  if (!corners && !avoids_copy(x, scales, counts)) return by_gathering();

  if (mode == "nearest") {
    const auto exact = corners ? std::nullopt : exact_scales(x, scales, sizes);
    if (!exact) return by_gathering();
    return emit(Op::Resize, {x, builder.constant(Tensor::of(*exact))},
                {{"mode", "nearest"},
                 {"coordinate_transformation_mode", "asymmetric"},
                 {"nearest_mode", "floor"}});
  }

  // At an output size of 1, Paddle samples half a pixel before the image, and onnxruntime at its
  // first pixel. Only the cubic mode gives different results for those.
  const bool may_be_one = coordinates == "pytorch_half_pixel" && !all_exceed_one(scales, counts);
  if (may_be_one && mode == "cubic") return by_gathering();

  if (sizes) sizes = reshape(sizes, {x.rank() - 2});  // ONNX's inference needs to know the length.
  // With aligned corners, ONNX would space the samples by the unrounded length that a scale gives.
  if (corners && !sizes) sizes = stack(counts, 0);
  Attributes resize = attributes;
  resize.set("nearest_mode", "floor");  // Unused here, and the only mode that opset 10 has.
  if (coordinates == "pytorch_half_pixel" && !may_be_one)
    resize.set("coordinate_transformation_mode", "half_pixel");
  if (sizes)
    return emit(Op::Resize, {x, {}, index_vector(builder, {shape_of(x, 0, 2), sizes})}, resize);
  return emit(Op::Resize,
              {x, concat({builder.constant(Tensor::of(std::vector<float>{1, 1})), scales}, 0)},
              resize);
}

}  // namespace graphferry::ir
