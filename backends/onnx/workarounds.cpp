#include "backends/onnx/workarounds.h"

#include <limits>

#include "ir/build/reshapes.h"
#include "ir/ops/geometry.h"
#include "ir/schema.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/integers.h"
#include "support/error.h"

namespace graphferry::backends::onnx {
namespace {

using ir::Attributes;
using ir::Op;
using ir::Value;
using support::Ints;

Attributes with(Attributes attributes, const char* name, ir::Attribute value) {
  attributes.set(name, std::move(value));
  return attributes;
}

/// Moves a pool's padding into a Pad if it is as wide as the window, which onnxruntime rejects.
std::optional<Value> pad_before_pooling(const ir::Node& node, Value x) {
  const ir::Window window(node.attributes, node.attributes["kernel_shape"].ints(), x.shape());
  bool too_wide = false;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    too_wide |= std::max(window.before[axis], window.after[axis]) >= window.kernel[axis];
  }
  if (!too_wide) return std::nullopt;
  const Ints pads = support::concatenated(support::concatenated({0, 0}, window.before),
                                          support::concatenated({0, 0}, window.after));
  const auto pool = [&](Value image, double fill) {
    return emit(node.op, {pad(image, ir::to_terms(pads), fill)},
                with(node.attributes, "pads", Ints{}));
  };
  if (node.op == Op::MaxPool) return pool(x, std::numeric_limits<float>::lowest());
  if (node.attributes["count_include_pad"].flag()) return pool(x, 0);
  return pool(x, 0) / pool(expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)}), 0);
}

/// Sums int64 with CumSum, which is exact in onnxruntime. Its ReduceSum goes through float64, which
/// loses bits past 2^53.
std::optional<Value> sum_exactly(const ir::Node& node, Value x) {
  if (x.dtype() != ir::DType::Int64) return std::nullopt;
  const Ints given = node.attributes["axes"].ints();
  if (!x.type().has_rank()) x = flatten(x);
  const Ints axes = given.empty() ? support::iota(0, x.rank()) : given;
  for (int64_t axis : axes) {
    x = slice(cumulative_sum(pad_axis(x, axis, 1, 0), axis), axis, -1, ir::kToEnd);
  }
  return node.attributes["keepdims"].flag() ? x : squeeze(x, axes);
}

/// Computes int64 powers by squaring, because onnxruntime computes them in float64.
std::optional<Value> power_exactly(Value base, Value exponent) {
  if (base.dtype() != ir::DType::Int64) return std::nullopt;
  return passes::power_by_squaring(base, exponent);
}

/// Computes an integer ReduceProd with Mul, because onnxruntime computes it in float64 and
/// saturates. A product of dimensions is exact in float64, so it is left alone.
std::optional<Value> reduce_prod_exactly(const ir::Node& node, Value x) {
  if (!is_integer(x.dtype()) || x.producer() == Op::Shape) return std::nullopt;
  const std::optional<ir::Contents> known = contents_of(x.facts());
  if (known && !support::contains(*known, std::nullopt)) return std::nullopt;
  return passes::product_by_halving(x, node.attributes);
}

/// Turns a vector operand of MatMul into a matrix. onnxruntime fuses a Transpose into a MatMul, and
/// is then wrong if the other operand is a vector. It also moves transposes, so any computed matrix
/// may end up after one.
std::optional<Value> matmul_with_vector(Value a, Value b) {
  if (!is_float(a.dtype())) return std::nullopt;
  if (b.rank() == 1 && a.rank() > 1 && a.producer())
    return squeeze(matmul(a, unsqueeze(b, {1})), {a.rank() - 1});
  if (a.rank() == 1 && b.rank() > 1 && b.producer())
    return squeeze(matmul(unsqueeze(a, {0}), b), {b.rank() - 2});
  return std::nullopt;
}

/// Emulates `allowzero` before opset 14, where a 0 in the target always copies the input's
/// dimension. The input first gets a size of 0 on each axis where the target has one.
Value reshape_without_allowzero(Value x, Value target) {
  target = resolve_inferred_dim(x, target);
  if (zero_copy_changes_shape(x, target)) {
    if (!target.dim(0).is_constant()) support::refuse("the rank of its result depends on the data");
    Ints row(target.dim(0).value(), 1);
    row.back() = -1;
    const Value is_nonzero = cast(cast(target, ir::DType::Bool), ir::DType::Int64);
    x = emit(Op::Tile, {emit(Op::Reshape, {x, x.builder().integers(row)}), is_nonzero});
  }
  return emit(Op::Reshape, {x, target});
}

/// Adds a batch axis to quantized MatMul weights. If only a 2-D weight is quantized, onnxruntime
/// quantizes the activations too, and is off by several percent. It leaves batched weights alone.
std::optional<Value> matmul_with_unfused_weights(Value x, Value weights) {
  if (weights.producer() != Op::DequantizeLinear || weights.rank() != 2 ||
      x.producer() == Op::DequantizeLinear) {
    return std::nullopt;
  }
  const Value y = matmul(x, unsqueeze(weights, {0}));
  return x.rank() > 2 ? y : squeeze(y, {0});
}

/// Puts a Reshape between a Transpose and a cubic Resize. Otherwise onnxruntime moves the Transpose
/// through the Resize, and then has no kernel for that layout. It moves nothing through a Reshape.
std::optional<Value> resize_planes(const ir::Node& node, ir::Values inputs) {
  const Value x = inputs[0];
  if (node.attributes["mode"].text() != "cubic" || x.producer() != Op::Transpose || x.rank() != 4 ||
      support::sublist(node.outputs[0].shape(), 0, 2) !=
          support::sublist(node.inputs[0].shape(), 0, 2)) {
    return std::nullopt;
  }
  // `reshape` would build nothing for an image of one channel.
  const Value planes = index_vector(x.builder(), {num_elements(x, 0, 2), 1, shape_of(x, 2)});
  inputs[0] = emit(Op::Reshape, {x, planes}, {{"allowzero", 1}});
  if (inputs.size() > 2)
    inputs[2] = index_vector(x.builder(), {shape_of(inputs[0], 0, 2), slice(inputs[2], 0, 2, 4)});
  const Value y = emit(Op::Resize, inputs, node.attributes);
  return reshape(y, {shape_of(x, 0, 2), shape_of(y, 2)});
}

/// Rewrites an integer convolution to use uint8 and one filter zero point. onnxruntime takes only
/// one zero point for a filter. On processors without VNNI, its products of unsigned by signed
/// bytes saturate, and older releases take no signed input.
std::optional<Value> convolve_unsigned(const ir::Node& node, ir::Values inputs) {
  using ir::DType;
  const bool is_scaled = node.op == Op::QLinearConv;
  if (is_scaled && node.attributes["fixed_point"].flag()) return std::nullopt;
  inputs.resize(std::max<size_t>(inputs.size(), 4));
  const size_t filter = is_scaled ? 3 : 1;
  const size_t filter_zero = is_scaled ? 5 : 3;
  if (Value& zero = inputs[filter_zero]; zero && element_count(zero.shape()) != 1) {
    const Ints each = zero.constant() ? zero.constant().to_ints() : Ints();
    if (each.empty() || !support::all_equal(each, each[0]))
      return passes::decompose(node.op, inputs, node.attributes);
    zero = scalar_like(zero, each[0]);
    return emit(node.op, inputs, node.attributes);
  }
  const DType result = node.outputs[0].dtype();
  if (!support::contains(std::array{inputs[0].dtype(), inputs[filter].dtype(), result},
                         DType::Int8))
    return std::nullopt;
  const auto shifted = [](Value x, int amount, DType to) {
    return cast(cast(x, DType::Int32) + amount, to);
  };
  for (const auto& [data, zero] : {std::pair<size_t, size_t>{0, 2}, {filter, filter_zero}}) {
    if (inputs[data].dtype() == DType::UInt8) continue;
    inputs[zero] =
        shifted(inputs[zero] ? inputs[zero] : scalar_like(inputs[data], 0), 128, DType::UInt8);
    inputs[data] = shifted(inputs[data], 128, DType::UInt8);
  }
  if (result != DType::Int8) return emit(node.op, inputs, node.attributes);
  inputs[7] = shifted(inputs[7], 128, DType::UInt8);
  return shifted(emit(node.op, inputs, node.attributes), -128, DType::Int8);
}

/// Moves the axis to the end, because before opset 13 Softmax spans all axes from `axis` on.
std::optional<Value> softmax_on_last_axis(const ir::Node& node, Value x) {
  const int64_t axis = support::normalize_axis(node.attributes["axis"].integer(), x.rank());
  if (axis == x.rank() - 1) return std::nullopt;
  return move_axis(emit(node.op, {move_axis(x, axis, -1)}), -1, axis);
}

/// Whether opset 10's Resize can express the node. It has no cubic mode, and doesn't specify how
/// "nearest" rounds. onnxruntime 1.32 rounds down when upsampling, but up when downsampling.
bool fits_resize_10(const ir::Node& node, const ir::Values& inputs) {
  const std::string& mode = node.attributes["mode"].text();
  if (mode != "nearest") return mode == "linear";
  const Value scales = inputs[1];
  return scales && scales.constant() && std::ranges::min(scales.constant().to_floats()) >= 1;
}

/// Normalizes axes for opsets before 11, where they can't be negative, and where shape inference
/// assumes that those of a Squeeze are sorted.
std::optional<Value> count_axes_from_front(const ir::Node& node, const ir::Values& inputs) {
  for (const char* name : {"axis", "axes"}) {
    const ir::Attribute* given = node.attributes.find(name);
    if (given == nullptr || node.outputs.size() != 1 || given->is_empty_list()) continue;
    const Value ranked = node.op == Op::Unsqueeze ? node.outputs[0] : inputs[0];
    if (!ranked.type().has_rank() || ranked.rank() == 0) continue;
    const bool is_list = name == std::string_view("axes");
    if (!is_list && given->integer() >= 0) continue;
    Ints axes = support::normalize_axes(given->ints(), ranked.rank());
    if (node.op == Op::Squeeze || node.op == Op::Unsqueeze) std::ranges::sort(axes);
    if (axes != given->ints()) return emit(node.op, inputs, with(node.attributes, name, axes));
  }
  return std::nullopt;
}

/// Avoids a Clip with min > max, which onnxruntime rejects before opset 11. onnxruntime also
/// creates such bounds itself, by fusing a Relu into a Clip whose upper bound is negative.
std::optional<Value> clip_with_ordered_bounds(const ir::Values& inputs) {
  const Value x = inputs[0];
  const std::optional<double> high = inputs.size() > 2 ? number_in(inputs[2]) : std::nullopt;
  if (!high) return std::nullopt;
  if (number_in(inputs[1]) > high) return clip(x, inputs[2], inputs[2]);
  if (*high >= 0 || x.producer() != Op::Relu) return std::nullopt;
  return clip(-x, inputs[2], inputs[2]);
}

/// Lowers an end of INT32_MAX or INT64_MAX by one if the step is negative. onnxruntime would treat
/// those two values as lying before the first element.
std::optional<Value> slice_with_safe_ends(const ir::Node& node, ir::Values inputs) {
  if (inputs.size() < 4 || !inputs[2].constant() || !inputs[3].constant()) return std::nullopt;
  const Ints given = inputs[2].constant().to_ints(), steps = inputs[3].constant().to_ints();
  Ints ends = given;
  for (size_t i = 0; i < ends.size(); ++i) {
    if (steps[i] < 0 && (ends[i] == INT32_MAX || ends[i] == INT64_MAX)) --ends[i];
  }
  if (ends == given) return std::nullopt;
  inputs[2] = cast(inputs[0].builder().integers(ends), inputs[2].dtype());
  return emit(Op::Slice, inputs, node.attributes);
}

/// Computes the integer 1 / x without Div. onnxruntime rewrites 1 / x * y as y / x, even for
/// integers.
std::optional<Value> integer_reciprocal(Value dividend, Value x) {
  if (!is_integer(x.dtype()) || number_in(dividend) != 1) return std::nullopt;
  return x * cast(equal(abs(x), dividend), x.dtype());
}

}  // namespace

std::optional<Value> work_around(const ir::Node& node, const ir::Values& inputs, int64_t opset) {
  const std::optional<Value> result = [&]() -> std::optional<Value> {
    switch (node.op) {
      case Op::Identity:
        return inputs[0];
      case Op::AveragePool:
      case Op::MaxPool:
        return pad_before_pooling(node, inputs[0]);
      case Op::Clip:
        return opset < 11 ? clip_with_ordered_bounds(inputs) : std::nullopt;
      case Op::ConvInteger:
      case Op::QLinearConv:
        return opset >= 10 ? convolve_unsigned(node, inputs) : std::nullopt;
      case Op::Div:
        return integer_reciprocal(inputs[0], inputs[1]);
      case Op::MatMul:
        if (std::optional<Value> y = matmul_with_vector(inputs[0], inputs[1])) return y;
        return matmul_with_unfused_weights(inputs[0], inputs[1]);
      case Op::Pow:
        return power_exactly(inputs[0], inputs[1]);
      case Op::ReduceProd:
        return reduce_prod_exactly(node, inputs[0]);
      case Op::ReduceSum:
        return opset >= 11 ? sum_exactly(node, inputs[0]) : std::nullopt;
      case Op::Reshape:
        if (opset >= 14 || !node.attributes["allowzero"].flag()) return std::nullopt;
        return reshape_without_allowzero(inputs[0], inputs[1]);
      case Op::Resize:
        return resize_planes(node, inputs);
      case Op::Slice:
        return slice_with_safe_ends(node, inputs);
      case Op::LogSoftmax:
      case Op::Softmax:
        return opset < 13 ? softmax_on_last_axis(node, inputs[0]) : std::nullopt;
      default:
        return std::nullopt;
    }
  }();
  return result || opset >= 11 ? result : count_axes_from_front(node, inputs);
}

std::optional<ir::Values> hide_shape_from_slice(const ir::Node& node, const ir::Values& inputs) {
  if (node.op != Op::Slice) return std::nullopt;
  const auto is_sliced = [&](int64_t axis) {
    const ir::Dim& dim = node.inputs[0].dim(axis);
    return !dim.is_constant() && dim != node.outputs[0].dim(axis);
  };
  if (std::ranges::none_of(node.attributes["axes"].ints(), is_sliced)) return std::nullopt;
  const Value hidden = emit(Op::Reshape, {inputs[0], emit(Op::Shape, {inputs[0]})});
  return ir::Values{emit(Op::Slice, support::concatenated({hidden}, support::sublist(inputs, 1)),
                         node.attributes)};
}

int64_t lowest_opset(const ir::Node& node, const ir::Values& inputs) {
  switch (node.op) {
    case Op::QuantizeLinear:
    case Op::DequantizeLinear:
      return inputs[1].dtype() != ir::DType::Float32 ? 19 : inputs[1].rank() > 0 ? 13 : 0;
    case Op::ReduceSum:
      return inputs[0].dtype() == ir::DType::Int64 ? 11 : 0;  // For `sum_exactly`.
    case Op::Resize:
      return fits_resize_10(node, inputs) ? 0 : 11;
    case Op::ScatterElements:
    case Op::ScatterND:
      return support::contains(support::Strings{"max", "min"}, node.attributes["reduction"].text())
                 ? 18
                 : 0;
    case Op::Loop:
    case Op::If: {
      const auto is_sequence = [](Value value) { return value.type().is_sequence(); };
      return std::ranges::any_of(node.outputs, is_sequence)
                 ? 14
                 : 0;  // Identity needs 14 for sequences.
    }
    default:
      return 0;
  }
}

}  // namespace graphferry::backends::onnx
