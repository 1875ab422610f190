#include "backends/paddle/emit/emitter.h"
#include "ir/lazy_tensor.h"
#include "ir/ops/geometry.h"

namespace graphferry::backends::paddle {
namespace {

using ir::Attributes;
using ir::Dim;
using ir::DType;
using ir::Node;
using ir::Op;
using ir::Type;
using ir::Value;
using support::Ints;

/// The arguments that convolutions and pools share.
Attributes window_arguments(const ir::Window& window) {
  // Paddle takes one padding for each axis if it is symmetric, and otherwise a pair for each.
  Ints paddings;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    paddings.push_back(window.before[axis]);
    if (window.before != window.after) paddings.push_back(window.after[axis]);
  }
  return {{"ksize", window.kernel},
          {"strides", window.strides},
          {"dilations", window.dilations},
          {"paddings", window.pads_to_same ? Ints(window.rank(), 0) : paddings},
          {"padding_algorithm", window.pads_to_same ? "SAME" : "EXPLICIT"},
          {"data_format", window.rank() == 2 ? "NCHW" : "NCDHW"}};
}

Vars emit_conv(Emitter& out, const Node& node) {
  const Value x = node.inputs[0];
  const Value filter = node.inputs[1];
  const Ints kernel = static_shape(support::sublist(filter.shape(), 2)).value();
  Attributes arguments = window_arguments({node.attributes, kernel, x.shape()});
  arguments.set("output_size", Ints());
  std::string key = fmt::format("conv{}d", kernel.size());
  if (node.op == Op::ConvTranspose) {
    key += "_transpose";
  } else if (kernel.size() == 2 && filter.dim(1) == 1 && node.attributes["group"].integer() > 1) {
    key = "depthwise_conv2d";
  }
  Var y = out.emit_from_table(key, node, {out[x], out[filter]}, arguments)[0];
  if (node.inputs.size() < 3) return {y};
  // These are the forms of a bias that each format's passes fuse into the convolution. Paddle 3.3
  // leaves a 3-D one's, and loses its `axis` in elementwise_act_onednn_fuse_pass.
  Var bias = out[node.inputs[2]];
  if (!out.is_json() && x.rank() == 4)
    return {out.call("elementwise_add", {y, bias}, y->type, {{"axis", 1}, {"is_bias", true}})};
  Ints shape(x.rank(), 1);
  shape[1] = -1;
  ir::Shape declared(x.rank(), 1);
  declared[1] = node.inputs[2].dim(0);
  return {out.call("elementwise_add", {y, out.reshape(bias, shape, declared)}, y->type,
                   {{"is_bias", true}})};
}

/// Emits a pool. For an adaptive pool, Paddle's `ksize` is the output size instead of the window.
Vars emit_pool(Emitter& out, const Node& node) {
  const Value x = node.inputs[0];
  const bool adapts = node.op == Op::AdaptivePool;
  const Ints kernel = node.attributes[adapts ? "sizes" : "kernel_shape"].ints();
  Attributes arguments = window_arguments({node.attributes, kernel, x.shape()});
  arguments.set("adaptive", adapts);
  arguments.set("pooling_type", node.op == Op::MaxPool ? "max" : "avg");
  arguments.set("exclusive",
                node.op != Op::AveragePool || !node.attributes["count_include_pad"].flag());
  return out.emit_from_table(fmt::format("pool{}d", kernel.size()), node, {out[x]}, arguments);
}

/// A protobuf graph has to name the statistics as outputs too, though inference doesn't write them.
Vars emit_batch_norm(Emitter& out, const Node& node) {
  Operands inputs = support::map(node.inputs, [&](Value input) -> Operand { return out[input]; });
  if (out.is_json()) return out.emit_from_table(node, inputs);
  // No variable may be two outputs of one operator.
  if (node.inputs[3] == node.inputs[4]) inputs[4] = out.copy(inputs[4].variables[0]);
  Var y = out.declare(node.outputs[0].type());
  out.add("batch_norm", inputs, {y, inputs[3], inputs[4]}, node.attributes);
  return {y};
}

/// Emits LRN. Unlike the IR, Paddle doesn't divide alpha by the window size.
Vars emit_lrn(Emitter& out, const Node& node) {
  return out.emit_from_table(
      node, {out[node.inputs[0]]},
      {{"alpha", node.attributes["alpha"].real() / node.attributes["size"].real()}});
}

/// Returns part `index` of `count` of a recurrent layer's weights, with the gates in Paddle's
/// order.
Var gate_weights(Emitter& out, Op cell, Value all, int64_t index, int64_t count) {
  const Ints gates = cell == Op::LSTM  ? Ints{0, 2, 3, 1}
                     : cell == Op::GRU ? Ints{1, 0, 2}
                                       : Ints{0};
  Ints shape = support::sublist(all.constant().shape(), 1);
  shape[0] /= count / all.constant().dim(0);
  const int64_t gate_count = std::ssize(gates), gate_size = support::product(shape) / gate_count;
  if (gate_size == 0) return out.parameter(ir::Tensor::zeros(all.dtype(), shape));
  const ir::Tensor rows = all.constant().reshaped({count * gate_count, gate_size});
  const ir::Tensors ordered = support::map(gates, [&](int64_t gate) {
    return lazy_slice(rows, {{index * gate_count + gate, 0}, {1, gate_size}});
  });
  return out.parameter_for(all, lazy_concat(ordered, 0).reshaped(shape));
}

/// Emits RNN, GRU or LSTM. Paddle's weight list has an input and a state matrix for each direction,
/// then the biases in the same order.
Vars emit_rnn(Emitter& out, const Node& node) {
  const ir::Shape& shape = node.outputs[0].shape();  // [time, directions, batch, hidden]
  const int64_t directions = shape[1].value();
  const int64_t hidden = shape[3].value();
  Vars weights;
  for (int64_t i = 0; i < 2 * directions; ++i)
    weights.push_back(gate_weights(out, node.op, node.inputs[1 + i % 2], i / 2, directions));
  for (int64_t i = 0; i < 2 * directions; ++i)
    weights.push_back(gate_weights(out, node.op, node.inputs[3], i, 2 * directions));
  const Vars initial =
      support::map(support::sublist(node.inputs, 5), [&](Value state) { return out[state]; });
  const Vars last = support::map(support::sublist(node.outputs, 1),
                                 [&](Value state) { return out.declare(state.type()); });

  const Type scratch(DType::UInt8, {0});
  Var dropout = out.is_json() ? out.fill(scratch, out.scalar(DType::UInt8, 0)) : nullptr;
  Var y = out.declare({node.outputs[0].dtype(), {shape[0], shape[2], directions * hidden}});
  const bool is_relu = support::contains(node.attributes["activations"].texts(), "Relu");
  const std::string mode = node.op != Op::RNN ? std::string(name_of(node.op))
                           : is_relu          ? "RNN_RELU"
                                              : "RNN_TANH";
  out.add("rnn", {out[node.inputs[0]], initial, weights, out[node.inputs[4]], dropout},
          {y, out.declare(scratch), last},
          {{"mode", mode},
           {"is_bidirec", directions == 2},
           {"input_size", node.inputs[1].dim(2).value()},
           {"hidden_size", hidden}});
  y = out.reshape(y, {0, 0, directions, hidden}, {shape[0], shape[2], directions, hidden});
  y = out.call("transpose2", {y}, node.outputs[0].type(), {{"perm", Ints{0, 2, 1, 3}}});
  return support::concatenated({y}, last);
}

Vars emit_interpolate(Emitter& out, const Node& node) {
  const Value x = node.inputs[0];
  const Value scales = node.inputs[1];
  const Value sizes = node.inputs.size() > 2 ? node.inputs[2] : Value();
  const std::string& mode = node.attributes["mode"].text();
  const std::string& coordinate_mode = node.attributes["coordinate_transformation_mode"].text();
  const std::string method =
      mode == "nearest" ? mode : support::Strings{"", "bi", "tri"}[x.rank() - 3] + mode;
  Ints listed = constant_ints_or_empty(sizes);
  listed.insert(listed.begin(), 3 - listed.size(), -1);
  const bool has_constant_scales = scales && scales.constant();
  return out.emit_from_table(
      method + "_interp_v2", node,
      {out[x],
       sizes && !sizes.constant() ? out.cast(out[sizes], DType::Int32) : nullptr,
       {},
       has_constant_scales ? nullptr : out[scales]},
      {{"out_d", listed[0]},
       {"out_h", listed[1]},
       {"out_w", listed[2]},
       {"scale", has_constant_scales ? scales.constant().to_floats() : support::Floats()},
       {"interp_method", method},
       {"align_corners", coordinate_mode == "align_corners"},
       {"align_mode", coordinate_mode == "asymmetric" ? 1 : 0}});
}

/// Emits RoiAlign. The regions are sorted by image, and Paddle takes their count for each image.
Vars emit_roi_align(Emitter& out, const Node& node) {
  Var x = out[node.inputs[0]];
  Var image_indices = out[node.inputs[2]];
  // Counting in a column suits Lite too.
  const Type counts(DType::Int32, {x->type.shape()[0], 1});
  Var images = out.slice(out.shape_of(x), {0}, 0, 1);
  Var zeros = out.fill({DType::Int32, {counts.shape()[0]}}, out.scalar(DType::Int32, 0), images);
  // There may be no region, so the lists get a padding entry that adds 0.
  const Type flags = image_indices->type.with_dtype(DType::Bool);
  Var ones = out.cast(out.call("equal", {image_indices, image_indices}, flags), DType::Int32);
  ones = out.append_padding(ones, {0});
  image_indices = out.append_padding(image_indices, {0});
  const auto as_column = [&](Var vector) {
    return out.reshape(vector, {-1, 1}, {vector->type.shape()[0], 1});
  };
  Var totals = out.call("scatter_nd_add",
                        {as_column(zeros), as_column(image_indices), as_column(ones)}, counts);
  totals = out.reshape(totals, {-1}, zeros->type.shape());
  return out.emit_from_table(node, {x, out[node.inputs[1]], totals});
}

/// Emits MulticlassNms. Paddle has a flat index into the boxes of all images in place of the first
/// result, which is converted to rows (image, class, box).
Vars emit_multiclass_nms(Emitter& out, const Node& node) {
  Var boxes = out[node.inputs[0]];
  const Dim found = node.outputs[0].dim(0);
  Var rows = out.declare({boxes->type.dtype(), {found, node.outputs[1].dim(1)}});
  Var index = out.declare({DType::Int32, {found, 1}});
  Attributes arguments = node.attributes;
  arguments.set("normalized", !node.attributes["pixels"].flag());
  Var counts = out.declare(node.outputs[2].type());
  out.add("multiclass_nms3", {boxes, out[node.inputs[1]]}, {rows, index, counts}, arguments);
  if (out.use_def().use_count(node.outputs[0]) == 0) return {index, rows, counts};
  Var each = out.cast(out.slice(out.shape_of(boxes), {0}, 1, 2), DType::Int64);
  each = out.call("elementwise_max", {each, out.scalar(DType::Int64, 1)}, each->type);
  Var flat = out.cast(out.append_padding(index, {0}), DType::Int64);
  Var classes = out.slice(out.cast(out.append_padding(rows, {0}), DType::Int64), {1}, 0, 1);
  const Vars columns = {out.call("elementwise_div", {flat, each}, flat->type), classes,
                        out.call("elementwise_mod", {flat, each}, flat->type)};
  Var padded =
      out.call("concat", {columns}, {DType::Int64, {flat->type.shape()[0], 3}}, {{"axis", 1}});
  return {out.remove_padding(padded, {0}), rows, counts};
}

}  // namespace

Emissions layer_emissions() {
  return {
      {"batch_norm", emit_batch_norm},
      {"conv", emit_conv},
      {"interpolate", emit_interpolate},
      {"lrn", emit_lrn},
      {"multiclass_nms", emit_multiclass_nms},
      {"pool", emit_pool},
      {"rnn", emit_rnn},
      {"roi_align", emit_roi_align},
  };
}

}  // namespace graphferry::backends::paddle
