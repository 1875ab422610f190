#include <cmath>

#include "ir/base/error.h"
#include "ir/build/layout.h"
#include "ir/decompose/composites.h"
#include "ir/schema.h"

namespace graphferry::ir {
namespace {

/// How far we compare the two index formulas on an axis whose extent is open.
constexpr int64_t kLongestImageSide = 1 << 15;

/// Whether Resize, which divides by the scale, picks the cells that multiplying by `step` does.
bool picks_same_cells(int64_t count, float scale, float step) {
  for (int64_t i = 0; i < std::min(count, kLongestImageSide); ++i) {
    const auto index = static_cast<float>(i);
    if (std::floor(index / scale) != std::floor(index * step)) return false;
  }
  return true;
}

/// The scale at which Resize gives exactly this nearest-cell resizing of one axis, if there is one.
std::optional<float> exact_scale(const Dim& input, const std::optional<Dim>& size) {
  if (!size) return std::nullopt;
  for (int64_t factor = 1; factor <= 64; factor *= 2) {
    if (*size == input * factor) return static_cast<float>(factor);
  }
  if (!input.is_constant() || !size->is_constant()) return std::nullopt;
  const auto in = static_cast<float>(input.value());
  const auto out = static_cast<float>(size->value());
  const bool exact =
      std::floor(in * (out / in)) == out && picks_same_cells(size->value(), out / in, in / out);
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
      if (picks_same_cells(kLongestImageSide, given, 1 / given)) scale = given;
    }
    if (!scale) return std::nullopt;
    result.push_back(*scale);
  }
  return result;
}

/// Nearest-cell resizing by Gather, with the source's own float32 arithmetic for the indices.
Value gather_nearest(Value x, Value scales, Value sizes, bool corners) {
  const auto real = [](Value value) { return cast(value, DType::Float32); };
  for (int64_t i = 0; i < x.rank() - 2; ++i) {
    const Value in = real(extent(x, i + 2));
    const Value out = sizes ? real(gather(sizes, i)) : floor(in * gather(scales, i));
    const Value step = corners ? (in - 1) / maximum(out - 1, 1)
                       : sizes ? in / out
                               : 1 / gather(scales, i);
    const Value source = real(positions(out)) * step + (corners ? 0.5 : 0.0);
    x = gather(x, cast(minimum(source, in - 1), DType::Int64), i + 2);
  }
  return x;
}

}  // namespace

Value decompose_interpolate(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const Value scales = inputs[1];
  Value sizes = inputs.size() > 2 ? inputs[2] : Value();
  Builder& builder = x.builder();
  const std::string& coordinates = attributes["coordinate_transformation_mode"].text();
  const bool corners = coordinates == "align_corners";

  if (attributes["mode"].text() == "nearest") {
    const auto exact = corners ? std::nullopt : exact_scales(x, scales, sizes);
    if (!exact) return gather_nearest(x, scales, sizes, corners);
    return emit(Op::Resize, {x, builder.constant(Tensor::of(*exact))},
                {{"mode", "nearest"},
                 {"coordinate_transformation_mode", "asymmetric"},
                 {"nearest_mode", "floor"}});
  }

  if (sizes) sizes = reshape(sizes, {x.rank() - 2});  // ONNX's inference needs to know the length.
  // With aligned corners, ONNX would step by the unrounded length that a scale gives.
  if (corners && !sizes) sizes = cast(cast(extents(x, 2), DType::Float32) * scales, DType::Int64);
  Attributes resize = attributes;
  resize.set("nearest_mode", "floor");  // Unused here, and all that opset 10 can say.
  const bool spares_one = coordinates == "pytorch_half_pixel";  // Else it is as half_pixel.
  const Tensor known = (sizes ? sizes : scales).constant();
  if (spares_one && known && std::ranges::min(known.to_floats()) >= 2)
    resize.set("coordinate_transformation_mode", "half_pixel");
  const Value y =
      sizes ? emit(Op::Resize, {x, {}, index_vector(builder, {extents(x, 0, 2), sizes})}, resize)
            : emit(Op::Resize,
                   {x, concat({builder.constant(Tensor::of(std::vector<float>{1, 1})), scales}, 0)},
                   resize);
  if (spares_one && attributes["mode"].text() == "cubic" && contains(sublist(y.shape(), 2), 1))
    refuse("runtimes disagree on cubic resizing to an extent of 1");
  return y;
}

}  // namespace graphferry::ir
