#include <cmath>

#include "backends/paddle/emit/emitter.h"
#include "ir/schema.h"

namespace graphferry::backends::paddle {
namespace {

using ir::DType;
using ir::Node;
using ir::Op;
using ir::Value;
using support::Ints;

double number_in(Value scalar) { return scalar.constant().to_floats()[0]; }

/// Rounds x to fp16 precision, because Paddle 2's cast truncates. Adding and subtracting 2^13 times
/// the leading bits of x rounds off the bits that fp16 lacks.
Var round_to_fp16(Emitter& out, Var x) {
  constexpr double kLargest = 65504;
  x = out.cast(x, DType::Float32);
  if (out.is_lite()) {  // Veltkamp's splitting keeps the leading 11 bits.
    Var spread = out.call("elementwise_mul", {x, out.scalar(DType::Float32, 0x1p13 + 1)}, x->type);
    return out.call("elementwise_sub", {spread, out.call("elementwise_sub", {spread, x}, x->type)},
                    x->type);
  }
  Var lead = out.cast(out.cast(x, DType::Float16), DType::Float32);
  lead = out.call("clip", {lead}, x->type, {{"min", -kLargest}, {"max", kLargest}});
  lead = out.call("elementwise_mul", {lead, out.scalar(DType::Float32, 0x1p13)}, x->type);
  return out.call("elementwise_sub", {out.call("elementwise_add", {x, lead}, x->type), lead},
                  x->type);
}

/// Wraps x into the range of `to` with arithmetic, for types that Paddle stores in a wider one.
Var wrap_around(Emitter& out, Var x, DType to) {
  x = out.cast(x, DType::Int64);
  const auto apply = [&](const char* key, double number) {
    x = out.call(key, {x, out.scalar(DType::Int64, number)}, x->type);
  };
  const double period = std::ldexp(1, 8 * static_cast<int>(size_of(to)));
  const bool is_signed = range_of(to).lowest < 0;
  if (is_signed) apply("elementwise_add", period / 2);
  apply("elementwise_mod", period);
  if (is_signed) apply("elementwise_sub", period / 2);
  return x;
}

/// Whether the value comes from a Clip to the range of an integer type, as a quantized one does.
bool is_clipped_to(DType dtype, Value value, const ir::UseDef& use_def) {
  const Node* clip = use_def.producer(value);
  return clip != nullptr && clip->op == Op::Clip &&
         number_in(clip->inputs[1]) >= static_cast<double>(range_of(dtype).lowest) &&
         number_in(clip->inputs[2]) <= static_cast<double>(range_of(dtype).highest);
}

/// Emits QuantizeLinear or DequantizeLinear. Paddle's scale is that of the highest level, and its
/// levels are floats unless they are weights.
Vars emit_quantization(Emitter& out, const Node& node) {
  const ir::Tensor& steps = node.inputs[1].constant();
  const support::Floats ranges =
      support::map(steps.to_floats(), [](double step) { return step * INT8_MAX; });
  const int64_t axis =
      steps.rank() == 0
          ? -1
          : support::normalize_axis(node.attributes["axis"].integer(), node.inputs[0].rank());
  return {out.call(node.op == Op::QuantizeLinear ? "quantize_linear" : "dequantize_linear",
                   {out[node.inputs[0]], out.parameter(ir::Tensor::of(ranges).cast(DType::Float32)),
                    out.parameter(ir::Tensor::zeros(DType::Float32, {steps.size()}))},
                   node.outputs[0].type().with_dtype(DType::Float32), {{"quant_axis", axis}})};
}

Vars emit_cast(Emitter& out, const Node& node) {
  if (node.op == Op::DequantizeLinear &&
      (node.inputs[1].rank() > 0 || number_in(node.inputs[1]) != 1))
    return emit_quantization(out, node);
  const Value source = node.inputs[0];
  const DType to = node.outputs[0].dtype();
  const bool rounds = to == DType::Float16 && !out.is_json() && size_of(source.dtype()) > 1;
  const bool wraps = is_integer(to) && out.stored_as(to) != to &&
                     !is_clipped_to(to, source, out.use_def()) && !holds(to, source.dtype());
  if (!rounds && !wraps) return {out.cast(out[source], to)};
  // The arithmetic broadcasts a number, which Paddle 2 can't do over an empty tensor.
  const Ints maybe_empty_axes = out.is_json() ? Ints() : out.emptiness().axes(source);
  Var x = out.append_padding(out[source], maybe_empty_axes);
  x = rounds ? round_to_fp16(out, x) : wrap_around(out, x, to);
  return {out.cast(out.remove_padding(x, maybe_empty_axes), to)};
}

/// Emits a binary operator. It uses `scale`, `pow` and `silu` where Paddle's own models do.
Vars emit_arithmetic(Emitter& out, const Node& node) {
  for (size_t side : {1, 0}) {
    const Node* gate = out.use_def().producer(node.inputs[side]);
    if (gate != nullptr && is_silu_sigmoid(*gate, out.use_def()))
      return out.emit_from_table("silu", node, {out[node.inputs[1 - side]]});
  }
  const std::optional<size_t> side = scalar_operand(node);
  if (!side || (out.is_lite() && node.op == Op::Pow))
    return out.emit_from_table(node, {out[node.inputs[0]], out[node.inputs[1]]});
  const double number = number_in(node.inputs[*side]);
  Var x = out[node.inputs[1 - *side]];
  if (node.op == Op::Pow) return out.emit_from_table("pow", node, {x}, {{"factor", number}});
  const auto scaled = [&](double scale, double bias) {
    return out.emit_from_table("scale", node, {x}, {{"scale", scale}, {"bias", bias}});
  };
  if (node.op == Op::Mul) return scaled(number, -0.0);  // Adding +0 would turn -0 into +0.
  if (node.op == Op::Add) return scaled(1, number);
  return *side == 1 ? scaled(1, -number) : scaled(-1, number);
}

Vars emit_clip(Emitter& out, const Node& node) {
  const double low = number_in(node.inputs[1]);
  const double high = number_in(node.inputs[2]);
  return out.emit_from_table(low == 0 && high == 6 ? "relu6" : "clip", node, {out[node.inputs[0]]},
                             {{"min", low}, {"max", high}});
}

Vars emit_prelu(Emitter& out, const Node& node) {
  const ir::Tensor& slopes = node.inputs[1].constant();
  return out.emit_from_table(
      node,
      {out[node.inputs[0]], out.parameter_for(node.inputs[1], slopes.reshaped({slopes.size()}))},
      {{"mode", slopes.size() == 1 ? "all" : "channel"}});
}

Vars emit_random(Emitter& out, const Node& node) {
  return out.emit_from_table(node, {out.unfoldable(out.shape_of(out[node.inputs[0]]))});
}

Vars emit_shape(Emitter& out, const Node& node) {
  return {out.cast(out.shape_of(out[node.inputs[0]]), DType::Int64)};
}

/// Emits an operator whose second operand is a tensor if dynamic, and `attribute` if constant.
Vars emit_with_sizes(Emitter& out, const Node& node, const char* attribute) {
  return out.emit_from_table(node, {out[node.inputs[0]], out.dynamic_sizes(node.inputs[1])},
                             {{attribute, constant_ints_or_empty(node.inputs[1])}});
}

/// Emits Reshape. A computed target is a list of sizes, whose constant ones Paddle's passes can
/// see.
Vars emit_reshape(Emitter& out, const Node& node) {
  const Value target = node.inputs[1];
  const std::optional<ir::Contents> known = contents_of(target.facts());
  if (target.constant() || !known) return emit_with_sizes(out, node, "shape");
  const Vars sizes = out.size_list(out.cast(out[target], DType::Int64));
  Var x = out[node.inputs[0]];
  if (out.is_json())
    return out.emit_from_table(node,
                               {x, out.call("stack", {sizes}, {DType::Int64, target.shape()})});
  const Ints constants = support::map(*known, [](const std::optional<ir::Dim>& size) {
    return size && size->is_constant() ? size->value() : -1;
  });
  return out.emit_from_table(node, {x, {}, sizes}, {{"shape", constants}});
}

Vars emit_tile(Emitter& out, const Node& node) {
  return emit_with_sizes(out, node, "repeat_times");
}

Vars emit_expand(Emitter& out, const Node& node) {
  const Value x = node.inputs[0];
  if (!is_scalar_expand(node)) return emit_with_sizes(out, node, "shape");
  Var value = x.rank() == 0 ? out[x] : out.parameter(x.constant().reshaped({}));
  return {out.fill(node.outputs[0].type(), value, out.dynamic_sizes(node.inputs[1]))};
}

Vars emit_concat(Emitter& out, const Node& node) {
  return out.emit_from_table(node,
                             {support::map(node.inputs, [&](Value part) { return out[part]; })});
}

Vars emit_split(Emitter& out, const Node& node) {
  return out.emit_from_table(node, {out[node.inputs[0]]},
                             {{"sections", constant_ints_or_empty(node.inputs[1])}});
}

/// Emits Pad. Paddle's `pad` takes a pair of amounts for each axis. `pad3d` takes pairs for the
/// last three axes, in reverse order.
Vars emit_pad(Emitter& out, const Node& node) {
  const Ints pads = constant_ints_or_empty(node.inputs[1]);
  const int64_t rank = node.inputs[0].rank();
  const bool is_3d = is_pad3d(node);
  Ints pairs;
  for (int64_t axis : is_3d ? Ints{4, 3, 2} : support::iota(0, rank))
    pairs.insert(pairs.end(), {pads[axis], pads[rank + axis]});
  const double value = node.inputs.size() > 2 ? number_in(node.inputs[2]) : 0;
  return out.emit_from_table(is_3d ? "pad3d" : "pad", node, {out[node.inputs[0]]},
                             {{"paddings", pairs}, {"value", value}});
}

Ints as_int32(const Ints& bounds) {
  return support::map(
      bounds, [](int64_t bound) { return std::clamp<int64_t>(bound, -INT32_MAX, INT32_MAX); });
}

Vars emit_slice(Emitter& out, const Node& node) {
  Var x = out[node.inputs[0]];
  const Ints axes = support::normalize_axes(node.attributes["axes"].ints(), x->type.rank());
  const Ints steps = node.inputs.size() > 3 ? constant_ints_or_empty(node.inputs[3]) : Ints{1};
  if (steps[0] < 0 && !out.table().at("flip").takes(x->type.dtype())) {
    Var wide = out.cast(x, DType::Int64);
    return {out.cast(out.call("flip", {wide}, wide->type, {{"axis", axes}}), x->type.dtype())};
  }
  if (steps[0] < 0) return out.emit_from_table("flip", node, {x}, {{"axis", axes}});
  // Lite checks only bounds that are tensors, and computes on with garbage after an empty slice.
  const auto may_be_empty = [&](int64_t axis) {
    return node.outputs[0].dim(axis).lower_bound() < 1;
  };
  const bool is_checked =
      out.is_lite() && support::all_equal(steps, 1) && std::ranges::any_of(axes, may_be_empty);
  const bool is_static = node.inputs[1].constant() && node.inputs[2].constant() && !is_checked;
  // Lite reads the bounds as int32.
  const auto bounds = [&](size_t input) {
    const Value vector = node.inputs[input];
    if (!out.is_lite()) return out[vector];
    return out.cast(vector.constant()
                        ? out.parameter(ir::Tensor::of(as_int32(vector.constant().to_ints())))
                        : out[vector],
                    DType::Int32);
  };
  const auto listed = [&](size_t input) {
    return is_static ? as_int32(constant_ints_or_empty(node.inputs[input])) : Ints(axes.size(), -1);
  };
  return out.emit_from_table(support::all_equal(steps, 1) ? "slice" : "strided_slice", node,
                             is_static ? Operands{x} : Operands{x, bounds(1), bounds(2)},
                             {{"axes", axes},
                              {"starts", listed(1)},
                              {"ends", listed(2)},
                              {"strides", as_int32(steps)},
                              {"infer_flags", Ints(axes.size(), is_static ? 1 : -1)},
                              {"decrease_axis", Ints()}});
}

/// Emits Gather. A constant scalar index becomes a slice that drops the axis.
Vars emit_gather(Emitter& out, const Node& node) {
  Var x = out[node.inputs[0]];
  if (is_embedding(node))
    return out.emit_from_table("lookup_table_v2", node, {out[node.inputs[1]], x});
  const int64_t axis = support::normalize_axis(node.attributes["axis"].integer(), x->type.rank());
  if (node.inputs[1].rank() == 1) {
    // In Paddle 3.3's predictor, an empty result of `gather` is shaped as if the axis were 0.
    const char* key = out.is_json() && axis > 0 ? "index_select" : "gather";
    return out.emit_from_table(key, node, {x, out[node.inputs[1]]}, {{"axis", axis}});
  }
  const int64_t index = constant_ints_or_empty(node.inputs[1])[0];
  return out.emit_from_table("slice", node, {x},
                             {{"axes", Ints{axis}},
                              {"starts", Ints{index}},
                              {"ends", Ints{index == -1 ? INT32_MAX : index + 1}},
                              {"infer_flags", Ints{1}},
                              {"decrease_axis", Ints{axis}}});
}

Vars emit_scatter(Emitter& out, const Node& node) {
  const bool adds = node.attributes["reduction"].text() == "add";
  return out.emit_from_table(adds ? "scatter_nd_add" : "scatter", node,
                             {out[node.inputs[0]], out[node.inputs[1]], out[node.inputs[2]]});
}

/// Emits NonZero. Paddle returns one index per row, so the result is transposed.
Vars emit_nonzero(Emitter& out, const Node& node) {
  const ir::Shape& shape = node.outputs[0].shape();
  Var rows = out.call("where_index", {out[node.inputs[0]]}, {DType::Int64, {shape[1], shape[0]}});
  return out.emit_from_table("transpose2", node, {rows}, {{"perm", Ints{1, 0}}});
}

Vars emit_reduce(Emitter& out, const Node& node) {
  const Ints axes = node.attributes["axes"].ints();
  return out.emit_from_table(node, {out[node.inputs[0]]},
                             {{"dim", axes}, {"reduce_all", axes.empty()}});
}

Vars emit_top_k(Emitter& out, const Node& node) {
  const Value k = node.inputs[1];
  if (out.is_lite() && !(is_float(node.inputs[0].dtype()) && node.attributes["largest"].flag()))
    return out.emit_from_table("argsort", node, {out[node.inputs[0]]});
  return out.emit_from_table(
      node, {out[node.inputs[0]], k.constant() ? nullptr : out.cast(out[k], DType::Int32)},
      {{"k", k.constant() ? constant_ints_or_empty(k)[0] : 1}});
}

Vars emit_unique(Emitter& out, const Node& node) {
  const ir::Attribute* axis = node.attributes.find("axis");
  const Ints axes =
      axis == nullptr ? Ints() : support::normalize_axes(axis->ints(), node.inputs[0].rank());
  return out.emit_from_table(node, {out[node.inputs[0]]},
                             {{"axis", axes}, {"dtype", DType::Int64}});
}

}  // namespace

bool is_silu_sigmoid(const Node& node, const ir::UseDef& use_def) {
  const Node* user = node.op == Op::Sigmoid ? use_def.only_user(node.outputs[0]) : nullptr;
  return user != nullptr && user->op == Op::Mul && support::contains(user->inputs, node.inputs[0]);
}

Emissions tensor_emissions() {
  return {
      {"arithmetic", emit_arithmetic},
      {"cast", emit_cast},
      {"clip", emit_clip},
      {"concat", emit_concat},
      {"expand", emit_expand},
      {"gather", emit_gather},
      {"nonzero", emit_nonzero},
      {"pad", emit_pad},
      {"prelu", emit_prelu},
      {"quantization", emit_quantization},
      {"random", emit_random},
      {"reduce", emit_reduce},
      {"reshape", emit_reshape},
      {"scatter", emit_scatter},
      {"shape", emit_shape},
      {"slice", emit_slice},
      {"split", emit_split},
      {"tile", emit_tile},
      {"top_k", emit_top_k},
      {"unique", emit_unique},
  };
}

}  // namespace graphferry::backends::paddle
