// The operators that Paddle Lite 2.13 lacks on ARM or on x86, or computes differently.

#include <cmath>
#include <limits>

#include "backends/paddle/rewrite/patterns.h"
#include "ir/build/windows.h"
#include "passes/decompose/integers.h"

namespace graphferry::backends::paddle {
namespace {

Values rewrite_function(const Match& match) {
  const Value x = match.input(0);
  switch (match.node.op) {
    using enum Op;
    case Abs:
      return is_float(x.dtype()) ? Values() : Values{maximum(x, x * -1)};
    case Ceil:
      return {floor(x * -1) * -1};
    case Gelu:  // The x86 kernel ignores `approximate`.
      return match["approximate"].text() == "tanh" ? match.decomposed() : Values();
    case IsNaN:
      return {~(x >= x)};
    case LeakyRelu:  // The x86 kernel takes the larger of x and alpha * x.
      return match["alpha"].real() > 1 ? Values{where(x < 0, x * match["alpha"].real(), x)}
                                       : Values();
    case Selu:
      return {emit(Elu, {x}, {{"alpha", match["alpha"]}}) * match["gamma"].real()};
    case Sign:
      return {cast(x > 0, x.dtype()) - cast(x < 0, x.dtype())};
    case Softsign:
      return {x / (abs(x) + 1)};
    default:
      return {emit(Sin, {x}) / emit(Cos, {x})};
  }
}

/// Lite has no `arg_min`, and its `arg_max` takes the last of equal elements.
Values rewrite_arg_extreme(const Match& match) {
  const Value given = match.input(0);
  const Value x = is_float(given.dtype()) ? given : cast(given, DType::Int64);
  const int64_t axis = match.axis();
  const bool is_max = match.node.op == Op::ArgMax;
  const Value best = reduce(is_max ? Op::ReduceMax : Op::ReduceMin, x, {axis}, true);
  const Value missed = cast(is_max ? x < best : x > best, DType::Int64);
  return {reduce(Op::ReduceMin, positions_along(x, axis) + missed * dim_size(x, axis), {axis},
                 match["keepdims"].flag())};
}

/// Lite gives the product with a vector another shape than Paddle.
Values rewrite_matmul(const Match& match) {
  const Value a = match.input(0), b = match.input(1);
  if (!is_float(a.dtype())) return {};
  if (b.rank() == 1) return {squeeze(matmul(a, unsqueeze(b, {1})), {-1})};
  if (a.rank() == 1) return {squeeze(matmul(unsqueeze(a, {0}), b), {-2})};
  return {};
}

Values rewrite_scatter_elements(const Match& match) {
  const Value x = match.input(0);
  const Value flat = scatter_nd(flatten(x), unsqueeze(flat_positions(match), {1}),
                                flatten(match.input(2)), match["reduction"].text());
  return {reshape(flat, {shape_of(x)})};
}

/// Overwrites rows of a matrix by adding to zeros. Where a row repeats, only its last update
/// counts, and the others go to a spare row.
Value overwrite_rows(Value table, Value rows, Value updates) {
  const Value count = dim_size(rows, 0), spare = dim_size(table, 0);
  const Value order = rows.builder().emit(Op::TopK, {rows * count + positions(count), count},
                                          {{"axis", 0}, {"largest", 0}, {"any_tie_order", 1}})[1];
  const Value sorted = gather(rows, order);
  const Value next = gather(concat({sorted, unsqueeze(spare, {0})}, 0), positions(count) + 1);
  const Value targets = unsqueeze(where(sorted < next, sorted, spare), {1});
  const auto added = [&](Value parts) {
    const Value zeros = expand(scalar_like(parts, 0), {spare + 1, dim_size(parts, 1)});
    return slice(scatter_nd(zeros, targets, parts, "add"), 0, 0, spare);
  };
  return where(added(filled_like(targets, 1)) > 0, added(gather(updates, order)), table);
}

/// Lite can only add, and only at one column of indices into a matrix.
Values rewrite_scatter_nd(const Match& match) {
  const Value x = match.input(0), indices = match.input(1);
  const std::string& reduction = match["reduction"].text();
  const int64_t depth = indices.dim(-1).value();
  if (reduction == "add" && x.rank() == 2 && indices.rank() == 2 && depth == 1) return {};
  if (reduction != "add" && reduction != "none")
    refuse("Paddle Lite can't scatter with the reduction '{}'", reduction);
  const Value rows = flat_rows(match);
  const Value table = reshape(x, {num_elements(x, 0, depth), num_elements(x, depth)});
  const Value updates = reshape(match.input(2), {dim_size(rows, 0), num_elements(x, depth)});
  return {reshape(reduction == "add" ? scatter_nd(table, unsqueeze(rows, {1}), updates, "add")
                                     : overwrite_rows(table, rows, updates),
                  {shape_of(x)})};
}

/// Lite has no 3-D convolution or pool. One is a 2-D one for each plane of its window.
Values rewrite_volume(const Match& match) {
  const Op op = match.node.op;
  const Value x = match.input(0), filter = match.input(1), bias = match.input(2);
  if (x.rank() < 5) return {};
  if (op == Op::AdaptivePool) return match.decomposed();
  if (op == Op::ConvTranspose) return match.emulated();
  const Ints kernel =
      filter ? *static_shape(sublist(filter.shape(), 2)) : match["kernel_shape"].ints();
  const Window window(match.node.attributes, kernel, x.shape());
  const Value padded = pad(x, {padding_for(x, window)},
                           op == Op::MaxPool ? std::numeric_limits<float>::lowest() : 0);
  const Value depth = (dim_size(padded, 2) - window.span(0)) / window.strides[0] + 1;
  Attributes planar = {{"strides", sublist(window.strides, 1)},
                       {"pads", Ints()},
                       {"auto_pad", "NOTSET"},
                       {"kernel_shape", sublist(kernel, 1)}};
  if (filter)
    planar = {{"strides", sublist(window.strides, 1)},
              {"dilations", sublist(window.dilations, 1)},
              {"group", match["group"]}};
  const auto slide = [&](Value volume) {
    Value total;
    for (int64_t plane = 0; plane < kernel[0]; ++plane) {
      const Value planes =
          gather(volume, positions(depth) * window.strides[0] + plane * window.dilations[0], 2);
      const Value y = emit(
          op, {flatten(move_axis(planes, 2, 1), 0, 2), filter ? gather(filter, plane, 2) : filter},
          planar);
      total = !total ? y : op == Op::MaxPool ? maximum(total, y) : total + y;
    }
    return move_axis(reshape(total, {dim_size(volume, 0), depth, shape_of(total, 1)}), 1, 2);
  };
  const Value y = slide(padded);
  if (op != Op::AveragePool) return {bias ? y + unsqueeze_back(bias, 4) : y};
  if (match["count_include_pad"].flag()) return {y / kernel[0]};
  return {y /
          slide(pad(expand(scalar_like(x, 1), {1, 1, shape_of(x, 2)}), {padding_for(x, window)}))};
}

/// Lite's optimizer takes the weights of a layer for constants.
Values rewrite_computed_weights(const Match& match) {
  const auto is_computed = [](Value weights) { return weights && !weights.constant(); };
  if (std::ranges::none_of(sublist(match.inputs, 1), is_computed)) return {};
  if (match.node.op != Op::BatchNormalization) return match.emulated();
  const Values parts = map(
      match.inputs, [&](Value part) { return unsqueeze_back(part, match.input(0).rank() - 1); });
  return {(match.input(0) - parts[3]) / sqrt(parts[4] + match["epsilon"].real()) * parts[1] +
          parts[2]};
}

/// Turns quantized weights into floats, so that they are constants.
Values rewrite_dequantize(const Match& match) {
  const Value x = match.input(0), scale = match.input(1), zero = match.input(2);
  if (!x.constant()) return {};
  const auto along_axis = [&](Value part) {
    return cast(part.rank() == 0 ? part : unsqueeze_back(part, x.rank() - match.axis()),
                DType::Float32);
  };
  const Value levels = cast(x, DType::Float32);
  return {cast((zero ? levels - along_axis(zero) : levels) * along_axis(scale), scale.dtype())};
}

/// Lite normalizes only images.
Values rewrite_instance_norm(const Match& match) {
  const Value x = match.input(0);
  if (x.rank() == 4) return {};
  const Value image = unsqueeze(flatten(x, 2), {3});
  return {reshape(match.rebuilt({image, match.input(1), match.input(2)})[0], {shape_of(x)})};
}

/// On x86, Lite leaves the result unwritten if more than four axes are reduced in part.
Values rewrite_reduction(const Match& match) {
  Value x = match.input(0);
  Ints axes = normalize_axes(match["axes"].ints(), x.rank());
  if (x.rank() <= 4 || axes.empty()) return {};
  for (int64_t axis : axes) {
    const Value folded =
        reshape(x, {num_elements(x, 0, axis), dim_size(x, axis), num_elements(x, axis + 1)});
    x = reshape(reduce(match.node.op, folded, {1}),
                {shape_of(x, 0, axis), 1, shape_of(x, axis + 1)});
  }
  return {match["keepdims"].flag() ? x : squeeze(x, axes)};
}

/// Lite's `pow` goes through a logarithm on x86, and so fails below 0.
Values rewrite_power(const Match& match) {
  const Value x = match.input(0), exponent = match.input(1);
  if (!is_float(x.dtype())) return {passes::power_by_squaring(x, exponent)};
  if (exponent.rank() > 0 || !exponent.constant()) return {};
  if (number_in(exponent) == 2) return {x * x};
  return number_in(exponent) == 3 ? Values{x * x * x} : Values();
}

/// Lite resizes only images, and takes its ratio from the two sizes, whatever the scale.
Values rewrite_resize(const Match& match) {
  const Value scales = match.input(1);
  const auto is_whole = [](double scale) { return scale == std::trunc(scale); };
  const bool has_same_ratio =
      !scales ||
      (scales.constant() && std::ranges::all_of(scales.constant().to_floats(), is_whole));
  if (match.input(0).rank() == 4 && match["mode"].text() != "cubic" && has_same_ratio) return {};
  return match.node.op == Op::Resize ? match.emulated() : match.decomposed();
}

/// Lite aborts when it allocates an empty tensor. Its NMS allocates none if it finds nothing, so
/// that result can be an output, but no operator can read it.
Values refuse_filter(const Match& match) {
  const Node& node = match.node;
  const auto is_detections = [&](Value x) {
    return x && x.producer() == Op::MulticlassNms && x.rank() == 2;
  };
  if (node.op == Op::NonZero || node.op == Op::NonMaxSuppression) {
    refuse(
        "it may find nothing, and Paddle Lite aborts on an empty tensor; cut the model before it, "
        "with --outputs {}",
        node.inputs[0].name().empty() ? "NAME" : node.inputs[0].name());
  }
  const auto is_optional_margin = [&](Value part) {
    return part.producer() == Op::Expand && part.dim(match.axis()).lower_bound() < 1;
  };
  if (node.op == Op::Concat && std::ranges::any_of(node.inputs, is_optional_margin))
    refuse("one of its parts may be empty, and Paddle Lite aborts on an empty tensor");
  if (node.op != Op::Shape && std::ranges::any_of(node.inputs, is_detections))
    refuse(
        "it reads the result of an NMS, and Paddle Lite aborts if that is empty; cut the model at "
        "the NMS, with --outputs");
  return {};
}

/// Lite pads only float images rightly, and with no other constant than 0. Anything else gets a
/// margin of one element, which a gather repeats. A margin of the full amount might be empty.
Values rewrite_pad(const Match& match) {
  Value x = match.input(0);
  const Value pads = cast(match.input(1), DType::Int64);
  const Value fill = match.input(2) ? match.input(2) : scalar_like(x, 0);
  const bool is_image =
      is_float(x.dtype()) && is_all(fill, 0) && x.rank() >= 3 && x.rank() <= 5 && pads.constant() &&
      is_all(gather(pads, match.builder().integers({0, 1, x.rank(), x.rank() + 1})), 0);
  if (is_image) return {};
  const std::string& mode = match["mode"].text();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value before = gather(pads, axis), after = gather(pads, x.rank() + axis);
    if (is_all(before, 0) && is_all(after, 0)) continue;
    if (mode != "constant") {
      x = pad_by_gathering(x, axis, before, after, mode == "reflect");
      continue;
    }
    const Value margin = expand(fill, {shape_of(x, 0, axis), 1, shape_of(x, axis + 1)});
    x = pad_by_gathering(concat({margin, x, margin}, axis), axis, before - 1, after - 1, false);
  }
  return {x};
}

Values emulate(const Match& match) { return match.emulated(); }

}  // namespace

common::Patterns lite_patterns() {
  using enum Op;
  return {
      {"lite-no-empty-tensors", {}, refuse_filter},
      {"lite-arg-extremes", {ArgMax, ArgMin}, rewrite_arg_extreme},
      {"lite-computed-weights",
       {BatchNormalization, Conv, ConvTranspose},
       rewrite_computed_weights},
      {"lite-float-weights", {DequantizeLinear}, rewrite_dequantize},
      {"lite-functions",
       {Abs, Ceil, Gelu, IsNaN, LeakyRelu, Selu, Sign, Softsign, Tan},
       rewrite_function},
      {"lite-gather-elements", {GatherElements}, gather_flattened},
      {"lite-instance-norm", {InstanceNormalization}, rewrite_instance_norm},
      {"lite-interpolation", {Interpolate, Resize}, rewrite_resize},
      {"lite-lrn", {LRN}, emulate},
      {"lite-matmul-of-vectors", {MatMul}, rewrite_matmul},
      {"lite-pad", {Pad}, rewrite_pad},
      {"lite-power", {Pow}, rewrite_power},
      // Lite's `rnn` leaves the final state unwritten, and crashes on sequence lengths.
      {"lite-recurrent", {GRU, LSTM, RNN}, emulate},
      {"lite-reduction",
       {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum},
       rewrite_reduction},
      {"lite-scatter-elements", {ScatterElements}, rewrite_scatter_elements},
      {"lite-scatter-nd", {ScatterND}, rewrite_scatter_nd},
      {"lite-volumes", {AdaptivePool, AveragePool, Conv, ConvTranspose, MaxPool}, rewrite_volume},
  };
}

}  // namespace graphferry::backends::paddle
