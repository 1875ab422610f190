#include "backends/onnx/workarounds.h"

#include <limits>

#include "ir/build/layout.h"
#include "ir/ops/geometry.h"

namespace graphferry::backends::onnx {
namespace {

using ir::Attributes;
using ir::Ints;
using ir::Op;
using ir::Value;

Attributes with(Attributes attributes, const char* name, ir::Attribute value) {
  attributes.set(name, std::move(value));
  return attributes;
}

/// onnxruntime rejects padding as wide as the window, so that is done beforehand.
std::optional<Value> pad_before_pooling(const ir::Node& node, Value x) {
  const ir::Window window(node.attributes, node.attributes["kernel_shape"].ints(), x.shape());
  bool too_wide = false;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    too_wide |= std::max(window.before[axis], window.after[axis]) >= window.kernel[axis];
  }
  if (!too_wide) return std::nullopt;
  const Ints pads = ir::concatenated(ir::concatenated({0, 0}, window.before),
                                     ir::concatenated({0, 0}, window.after));
  const auto pool = [&](Value image, double fill) {
    return emit(node.op, {pad(image, ir::to_terms(pads), fill)},
                with(node.attributes, "pads", Ints{}));
  };
  if (node.op == Op::MaxPool) return pool(x, std::numeric_limits<float>::lowest());
  if (node.attributes["count_include_pad"].flag()) return pool(x, 0);
  return pool(x, 0) / pool(expand(scalar_like(x, 1), {1, 1, extents(x, 2)}), 0);
}

/// Before opset 13, Softmax spans all axes from its own on.
std::optional<Value> softmax_on_last_axis(const ir::Node& node, Value x) {
  const int64_t axis = ir::normalize_axis(node.attributes["axis"].integer(), x.rank());
  if (axis == x.rank() - 1) return std::nullopt;
  return move_axis(emit(node.op, {move_axis(x, axis, -1)}), -1, axis);
}

/// Before opset 11, axes can't be negative.
std::optional<Value> count_axes_from_front(const ir::Node& node, const ir::Values& inputs) {
  for (const char* name : {"axis", "axes"}) {
    const ir::Attribute* given = node.attributes.find(name);
    if (given == nullptr || node.outputs.size() != 1 || given->is_empty_list() ||
        std::ranges::min(given->ints()) >= 0)
      continue;
    const Value ranked = node.op == Op::Unsqueeze ? node.outputs[0] : inputs[0];
    if (!ranked.type().has_rank()) continue;
    return emit(node.op, inputs,
                with(node.attributes, name, ir::normalize_axes(given->ints(), ranked.rank())));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Value> work_around(const ir::Node& node, const ir::Values& inputs, int64_t opset) {
  if (node.op == Op::Identity) return inputs[0];
  if (node.op == Op::AveragePool || node.op == Op::MaxPool)
    return pad_before_pooling(node, inputs[0]);
  if (node.op == Op::Reshape && opset < 14 && node.attributes["allowzero"].flag()) {
    // The two differ only on empty tensors, where the older form mostly fails at run time.
    return emit(Op::Reshape, inputs);
  }
  if ((node.op == Op::Softmax || node.op == Op::LogSoftmax) && opset < 13) {
    if (const std::optional<Value> moved = softmax_on_last_axis(node, inputs[0])) return moved;
  }
  if (node.op == Op::Resize && opset < 11 && node.attributes["mode"].text() == "linear" &&
      node.attributes["nearest_mode"].text() != "floor") {
    return emit(Op::Resize, inputs,
                with(node.attributes, "nearest_mode", "floor"));  // Unused here.
  }
  return opset < 11 ? count_axes_from_front(node, inputs) : std::nullopt;
}

int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs) {
  switch (node.op) {
    case Op::QuantizeLinear:
    case Op::DequantizeLinear:
      return inputs[1].dtype() != ir::DType::Float32 ? 19 : inputs[1].rank() > 0 ? 13 : 0;
    case Op::Resize:
      return node.attributes["mode"].text() == "cubic" ? 11 : 0;
    case Op::ScatterElements:
    case Op::ScatterND:
      return ir::contains(ir::Strings{"max", "min"}, node.attributes["reduction"].text()) ? 18 : 0;
    case Op::Loop:
    case Op::If: {
      const auto is_sequence = [](Value value) { return value.type().is_sequence(); };
      return std::ranges::any_of(node.outputs, is_sequence) ? 14
                                                            : 0;  // Identity takes them from 14.
    }
    default:
      return 0;
  }
}

}  // namespace graphferry::backends::onnx
