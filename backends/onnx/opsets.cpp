#include <cmath>

#include "backends/onnx/patterns.h"
#include "ir/build/layout.h"
#include "ir/build/reshapes.h"

namespace graphferry::backends::onnx {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.

namespace {

using common::Match;

/// Emulates `allowzero` before opset 14, where a 0 in the target always copies the input's
/// dimension. The input first gets a size of 0 on each axis where the target has one.
Values reshape_without_allowzero(const Match& match) {
  if (!match["allowzero"].flag()) return {};
  Value x = match.input(0);
  Value target = resolve_inferred_dim(x, match.input(1));
  if (zero_copy_changes_shape(x, target)) {
    // If the target's length is dynamic, x gets the largest rank, and is emptied on every axis.
    const bool has_rank = target.dim(0).is_constant();
    Ints row(has_rank ? target.dim(0).value() : limits::kRank, 1);
    const Value keeps = has_rank ? cast(cast(target, DType::Bool), DType::Int64)
                                 : x.builder().integers(row) * minimum(num_elements(x), 1);
    row.back() = -1;
    x = emit(Op::Tile, {emit(Op::Reshape, {x, x.builder().integers(row)}), keeps});
    // This changes no size. It keeps OpenVINO from taking the dimensions for those of its input.
    if (has_rank) target = target * keeps;
  }
  return {emit(Op::Reshape, {x, target})};
}

/// Moves the axis to the end, because before opset 13 Softmax spans all axes from `axis` on.
Values softmax_on_last_axis(const Match& match) {
  const Value x = match.input(0);
  const int64_t axis = match.axis();
  if (axis == x.rank() - 1) return {};
  return {move_axis(emit(match.node.op, {move_axis(x, axis, -1)}), -1, axis)};
}

/// Normalizes axes for opsets before 11, where they can't be negative, and where shape inference
/// assumes that those of a Squeeze are sorted.
Values count_axes_from_front(const Match& match) {
  const Node& node = match.node;
  for (const char* name : {"axis", "axes"}) {
    const Attribute* given = node.attributes.find(name);
    if (given == nullptr || node.outputs.size() != 1 || given->is_empty_list()) continue;
    const Value ranked = node.op == Op::Unsqueeze ? node.outputs[0] : match.input(0);
    if (!ranked.type().has_rank() || ranked.rank() == 0) continue;
    const bool is_list = name == std::string_view("axes");
    if (!is_list && given->integer() >= 0) continue;
    Ints axes = normalize_axes(given->ints(), ranked.rank());
    if (node.op == Op::Squeeze || node.op == Op::Unsqueeze) std::ranges::sort(axes);
    if (axes != given->ints()) return match.rebuilt(match.inputs, {{name, axes}});
  }
  return {};
}

/// Runtimes multiply a size by its scale in float32, but ONNX's shape inference does so in float64,
/// where 10 * 0.7f is below 7. Such an axis is resized by its size instead.
Values resize_to_agreed_sizes(const Match& match) {
  const Value x = match.input(0), given = match.input(1);
  if (!given || !given.constant() || !x.type().has_rank()) return {};
  Floats scales = given.constant().to_floats();
  Terms sizes;
  bool is_disputed = false;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    sizes.emplace_back(dim_size(x, axis));
    if (!x.dim(axis).is_constant() || x.dim(axis) == 0) continue;
    const auto size = static_cast<float>(x.dim(axis).value()),
               scale = static_cast<float>(scales.at(axis)), resized = std::floor(size * scale);
    const bool differs = resized != std::floor(double{size} * double{scale});
    // A scale that is off by one rounding would make the nearest mode pick other cells.
    if (resized / size != scale && (!differs || match["mode"].text() == "nearest")) continue;
    is_disputed |= differs;
    sizes.back() = static_cast<int64_t>(resized);
    scales[axis] = 1;
  }
  if (!is_disputed) return {};
  Values sized = match.rebuilt({x, {}, index_vector(x.builder(), sizes)});
  if (scales == Floats(scales.size(), 1)) return sized;
  return match.rebuilt({sized[0], x.builder().constant(Tensor::of(scales).cast(given.dtype()))});
}

/// Whether opset 10's Resize can express the node. It has no cubic mode, and doesn't specify how
/// "nearest" rounds. onnxruntime 1.32 rounds down when upsampling, but up when downsampling.
bool fits_resize_10(const Node& node, const Values& inputs) {
  const std::string& mode = node.attributes["mode"].text();
  if (mode != "nearest") return mode == "linear";
  const Value scales = inputs[1];
  return scales && scales.constant() && std::ranges::min(scales.constant().to_floats()) >= 1;
}

}  // namespace

common::Patterns opset_patterns() {
  return {
      {"remove-identity", {Op::Identity}, [](const Match& match) { return match.inputs; }},
      {"reshape-without-allowzero", {Op::Reshape}, reshape_without_allowzero, 0, 13},
      {"resize-to-agreed-sizes", {Op::Resize}, resize_to_agreed_sizes, 11},
      {"softmax-on-last-axis", {Op::LogSoftmax, Op::Softmax}, softmax_on_last_axis, 0, 12},
      {"axes-from-front", {}, count_axes_from_front, 0, 10},
  };
}

int64_t lowest_opset(const Node& node, const Values& inputs) {
  switch (node.op) {
    case Op::QuantizeLinear:
    case Op::DequantizeLinear:
      return inputs[1].dtype() != DType::Float32 ? 19 : inputs[1].rank() > 0 ? 13 : 0;
    case Op::ReduceSum:
      return inputs[0].dtype() == DType::Int64 ? 11 : 0;  // An exact sum needs CumSum.
    case Op::Resize:
      return fits_resize_10(node, inputs) ? 0 : 11;
    case Op::ScatterElements:
    case Op::ScatterND:
      return contains(Strings{"max", "min"}, node.attributes["reduction"].text()) ? 18 : 0;
    case Op::Loop:
    case Op::If: {
      const auto is_sequence = [](Value value) { return value.type().is_sequence(); };
      // Identity takes sequences only from opset 14.
      return std::ranges::any_of(node.outputs, is_sequence) ? 14 : 0;
    }
    default:
      return 0;
  }
}

}  // namespace graphferry::backends::onnx
