// MediaPipe's custom operators, as mediapipe/util/tflite/operations defines them. Its transposed
// convolution is in convolution.cpp.

#include <cfloat>

#include "frontends/tflite/lowerings.h"
#include "ir/build/windows.h"

namespace graphferry::frontends::tflite {
namespace {

Ints window_of(const Context& op) { return {op.positive("filter_h"), op.positive("filter_w")}; }

/// TensorFlow Addons has operators of the same names, whose integer indices count over the image.
void refuse_integer_indices(DType dtype) {
  if (!is_float(dtype)) refuse("only MediaPipe's form is supported, whose indices are floats");
}

/// Lowers MaxPoolingWithArgmax2D. An index counts within its window, and has 0.1 added.
Values lower_pool_with_indices(const Context& op) {
  refuse_integer_indices(op.output_type(1).dtype);
  const auto [image, attributes] =
      windowed(op, op.channels_first(op.as_float32("x")), window_of(op), -FLT_MAX);
  const Value cells = unfold(image, Window(attributes, window_of(op), image.shape()), -FLT_MAX);
  return {op.in_own_layout(op.activated(reduce(Op::ReduceMax, cells, {4}))),
          op.in_own_layout(cast(argmax(cells, 4), DType::Float32) + 0.1)};
}

Values lower_unpool(const Context& op) {
  refuse_integer_indices(op.type("indices").dtype);
  const Ints window = window_of(op);
  if (strides_of(op) != window) refuse("its strides must equal its window");
  const Value x = op.channels_first(op.as_float32("x"));
  const Value is_chosen = one_hot(op.channels_first(op.stored("indices")), product(window));
  const Value cells =
      reshape(where(is_chosen, unsqueeze(x, {4}), 0), {shape_of(x), window[0], window[1]});
  return {op.in_own_layout(
      reshape(transpose(cells, {0, 1, 2, 4, 3, 5}),
              {shape_of(x, 0, 2), dim_size(x, 2) * window[0], dim_size(x, 3) * window[1]}))};
}

/// Returns the width and the height of a channels-first image, as floats.
Value size_of_image(Value image) {
  return cast(stack({dim_size(image, 3), dim_size(image, 2)}, 0), DType::Float32);
}

/// Interpolates linearly at [N, height, width, 2] points (x, y), in pixels. All is 0 outside.
Value sampled(Value image, Value points) {
  return emit(Op::GridSample, {image, (points * 2 + 1) / size_of_image(image) - 1});
}

Values lower_resample(const Context& op) {
  return {
      op.in_own_layout(sampled(op.channels_first(op.as_float32("x")), op.as_float32("points", 4)))};
}

/// Applies the operand "matrix", which is 4 by 4, to points (x, y) of the plane z = 0.
Value transformed(const Context& op, Value points) {
  const Value rows = slice(reshape(op.as_float32("matrix"), {4, 4}), 0, 0, 2);
  return matmul(points, transpose(slice(rows, 1, 0, 2), {1, 0})) + gather(rows, 3, 1);
}

/// Lowers TransformTensorBilinear. The matrix maps the centres of the result's pixels into the
/// image, and a point beyond the outermost centres there gives 0.
Values lower_warp(const Context& op) {
  const Value image = op.channels_first(op.as_float32("x"));
  const Value blank =
      expand(scalar_like(image, 0), {1, op.positive("output_height"), op.positive("output_width")});
  const auto centres = [&](int64_t axis) {
    return blank + cast(positions_along(blank, axis), DType::Float32) + 0.5;
  };
  const Value points = transformed(op, stack({centres(2), centres(1)}, 3)) - 0.5;
  const Value is_outside = any((points < 0) | (points > size_of_image(image) - 1), {3});
  return {op.in_own_layout(where(unsqueeze(is_outside, {1}), 0, sampled(image, points)))};
}

Values lower_transform_landmarks(const Context& op) {
  const Value landmarks = op.as_float32("landmarks", 3);
  const Value points = transformed(op, slice(landmarks, 2, 0, 2));
  return {landmarks.dim(2) == 2 ? points : concat({points, slice(landmarks, 2, 2, kToEnd)}, 2)};
}

/// Lowers Landmarks2TransformMatrix. It turns some landmarks so that two of them lie at a given
/// angle, and returns the matrix that maps an output image onto their scaled bounding box.
Values lower_landmarks_to_matrix(const Context& op) {
  Builder& builder = op.builder();
  const auto pair = [&](const char* x, const char* y) {
    return builder.constant(Tensor::of(Floats{op.number(x), op.number(y)}).cast(DType::Float32));
  };
  const Value points = slice(reshape(op.as_float32("landmarks"), {-1, 3}), 1, 0, 2);
  const Value line = gather(points, op.integer("right_rotation_idx")) -
                     gather(points, op.integer("left_rotation_idx"));
  const Value angle =
      arctangent(gather(line, 1), gather(line, 0)) - op.number("target_rotation_radians");
  const Value cosine = emit(Op::Cos, {angle}), sine = emit(Op::Sin, {angle});
  const Value rotation = reshape(stack({cosine, -sine, sine, cosine}, 0), {2, 2});

  const Value upright =
      matmul(gather(points, builder.integers(op.integers("subset_idxs"))), rotation);
  const Value low = reduce(Op::ReduceMin, upright, {0}), high = reduce(Op::ReduceMax, upright, {0});
  const Value size = (high - low) * pair("scale_x", "scale_y");
  const Value corner = matmul(rotation, unsqueeze((low + high - size) / 2, {1}));
  const Value top = concat(
      {pad_axis(rotation * size / pair("output_width", "output_height"), 1, 0, 1), corner}, 1);
  const Value bottom =
      builder.constant(Tensor::of(std::vector<float>{0, 0, 1, 0, 0, 0, 0, 1}, {2, 4}));
  return {unsqueeze(concat({top, bottom}, 0), {0})};
}

}  // namespace

Lowerings mediapipe_lowerings() {
  return {
      {"landmarks_to_matrix", lower_landmarks_to_matrix},
      {"pool_with_indices", lower_pool_with_indices},
      {"resample", lower_resample},
      {"transform_landmarks", lower_transform_landmarks},
      {"unpool", lower_unpool},
      {"warp", lower_warp},
  };
}

}  // namespace graphferry::frontends::tflite
