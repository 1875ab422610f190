// Operators along axes: reductions, normalizations and losses.

#include <cmath>

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/scan.h"

namespace graphferry::frontends::onnx {
namespace {

/// Applies `along` to each axis in `axes`, which are known only at run time.
template <typename Along>
Value along_listed(Value x, Value axes, Along along) {
  const Value is_listed = listed(axes, x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    x = x.builder().if_else(
        gather(is_listed, axis), [&] { return Values{along(x, axis)}; },
        [&] { return Values{x}; })[0];
  }
  return x;
}

Value reduced(const std::string& function, Value x, const Ints& axes, bool keeps) {
  if (function != "LogSumExp") return reduce(*find_op(function), x, axes, keeps);
  const Value largest = reduce(Op::ReduceMax, x, axes, true);
  const Value shift = where(abs(largest) < INFINITY, largest, 0);
  const Value y = log(sum(exp(x - shift), axes, true)) + shift;
  return keeps ? y : squeeze(y, axes.empty() ? iota(0, x.rank()) : axes);
}

Values lower_reduce(OpView& op) {
  const Value given = op.input("X"), axes = op.vector("axes");
  const std::string function =
      op.row().find_switch("function") != nullptr ? op["function"].text() : op.source().type;
  const std::string each = op.row().find_switch("each") != nullptr ? op["each"].text() : "";
  const bool keeps = op["keepdims"].flag(), may_skip = op["noop_with_empty_axes"].flag();
  const bool needs_floats = function == "LogSumExp" || op.row().find_switch("then") != nullptr;
  Value y = given.dtype() == DType::Bool               ? cast(given, DType::Int32)
            : needs_floats && !is_float(given.dtype()) ? cast(given, DType::Float64)
            : needs_floats                             ? at_least_float32(given)
                                                       : given;
  if (!each.empty()) y = each == "square" ? y * y : abs(y);
  if (count_of(axes) == 0) {
    if (!may_skip) y = reduced(function, y, {}, keeps);
  } else if (axes.constant()) {
    y = reduced(function, y, distinct_axes(axes.constant(), y), keeps);
  } else {
    if (function == "ReduceMean" && !is_float(y.dtype()))
      refuse("a mean of integers needs constant axes");
    y = along_listed(y, axes,
                     [&](Value x, int64_t axis) { return reduced(function, x, {axis}, true); });
    if (!keeps) y = squeeze_listed(y, axes);
  }
  if (op.row().find_switch("then") != nullptr) y = emit(op.op_named_by("then"), {y});
  return {given.dtype() == DType::Bool ? y > 0 : cast(y, given.dtype())};
}

Values lower_cumulative_sum(OpView& op) {
  const auto along = [&](Value x, int64_t axis) {
    if (op.source().type == "CumProd") {
      const bool is_reversed = op["reverse"].flag();
      const Value y =
          scan_along(is_reversed ? reverse(x, axis) : x, axis, Op::Mul, 1, op["exclusive"].flag());
      return is_reversed ? reverse(y, axis) : y;
    }
    return emit(Op::CumSum, {x},
                {{"axis", axis}, {"exclusive", op["exclusive"]}, {"reverse", op["reverse"]}});
  };
  const Value axis = op.vector("axis");
  return {axis.constant() ? along(op.input("X"), op["axis"].integer())
                          : along_listed(op.input("X"), axis, along)};
}

Values lower_best_index(OpView& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const bool prefers_last = op["select_last_index"].flag();
  const Value index = emit(function_of(op), {prefers_last ? reverse(x, axis) : x},
                           op.attributes_for(function_of(op)));
  return {prefers_last ? dim_size(x, axis) - 1 - index : index};
}

Values lower_top_k(OpView& op) {
  const Ranked best =
      top_k(op.input("X"), op.vector("k"), op["axis"].integer(), op["largest"].flag());
  return {best.values, best.indices};
}

/// Before opset 13, these operators span all axes from `axis` to the last.
Values lower_softmax(OpView& op) {
  const Value given = op.input("X");
  const int64_t axis = normalize_axis(op["axis"].integer(), given.rank());
  const Value x = op.row().is_on("flattens") ? flatten(given, axis, given.rank()) : given;
  const Value y = op.source().type == "Hardmax"
                      ? cast(equal(positions_along(x, axis), argmax(x, axis, true)), x.dtype())
                      : emit(function_of(op), {x}, {{"axis", axis}});
  return {op.row().is_on("flattens") ? reshape(y, {shape_of(given)}) : y};
}

struct Moments {
  Moments(Value x, const Ints& axes)
      : mean(ir::mean(x, axes, true)),
        centred(x - mean),
        variance(ir::mean(centred * centred, axes, true)) {}

  Value mean, centred, variance;
};

/// In training mode, this normalizes by the batch's statistics and also returns the updated running
/// statistics.
Values batch_normalization(OpView& op, Value x, const Values& parameters) {
  // Before opset 14, a node is in training mode if it has the statistics as outputs.
  const bool trains =
      op.has("training_mode") ? op["training_mode"].flag() : op.source().outputs.size() > 1;
  const double momentum = op["momentum"].real();
  if (!trains)
    return {
        emit(Op::BatchNormalization, concatenated({x}, parameters), {{"epsilon", op["epsilon"]}})};
  const Moments batch(x, concatenated({0}, iota(2, x.rank())));
  const auto per_channel = [&](Value vector) { return unsqueeze_back(vector, x.rank() - 1); };
  const Value normal = batch.centred / sqrt(batch.variance + op["epsilon"].real());
  return {normal * per_channel(parameters[0]) + per_channel(parameters[1]),
          parameters[2] * momentum + flatten(batch.mean) * (1 - momentum),
          parameters[3] * momentum + flatten(batch.variance) * (1 - momentum)};
}

/// From opset 15, the parameters may have other element types than the input. With `spatial` = 0,
/// or a vector as the input, each element of a sample is a channel.
Values lower_batch_normalization(OpView& op) {
  const Value x = op.input("X");
  const Values operands =
      map(op.source().row->inputs, [&](const std::string& slot) { return op.input(slot); });
  const DType dtype = std::ranges::max(operands, {}, [](Value operand) {
                        return size_of(operand.dtype());
                      }).dtype();
  const bool is_per_element = (op.has("spatial") && !op["spatial"].flag()) || x.rank() == 1;
  const Values parameters = map(sublist(operands, 1), [&](Value parameter) {
    return cast(is_per_element ? flatten(parameter) : parameter, dtype);
  });
  const Value samples = is_per_element ? reshape(x, {dim_size(x, 0), num_elements(x, 1)}) : x;
  Values results = batch_normalization(op, cast(samples, dtype), parameters);
  for (size_t i = 0; i < results.size(); ++i) {
    const Value original = i == 0 ? x : operands[2 + i];
    results[i] = cast(is_per_element ? reshape(results[i], {shape_of(original)}) : results[i],
                      original.dtype());
  }
  return results;
}

/// The scale and the bias may have any shape that broadcasts to the input's.
Values lower_layer_normalization(OpView& op) {
  const Value x = op.input("X"), scale = op.input("scale"), bias = op.optional_input("B");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  const auto outer_axes = [&](Value part) {
    return iota(0, std::max<int64_t>(part.rank() - (x.rank() - axis), 0));
  };
  const auto varies_outside = [&](Value part) {
    return part &&
           std::ranges::any_of(outer_axes(part), [&](int64_t i) { return part.dim(i) != 1; });
  };
  const auto spread = [&](Value part) {
    if (part && !outer_axes(part).empty()) part = squeeze(part, outer_axes(part));
    return part && part.shape() != sublist(x.shape(), axis) ? expand(part, {shape_of(x, axis)})
                                                            : part;
  };
  const auto normalize = [&](Value factor, Value offset) {
    return emit(Op::LayerNormalization, {x, spread(factor), spread(offset)},
                op.attributes_for(Op::LayerNormalization));
  };
  const Value y = varies_outside(scale) || varies_outside(bias)
                      ? normalize(scalar_like(x, 1), {}) * scale + (bias ? Term(bias) : Term(0))
                      : normalize(scale, bias);
  if (op.source().outputs.size() == 1) return {y};
  const Moments moments(cast(x, DType::Float32), iota(axis, x.rank()));
  return {y, moments.mean, 1 / sqrt(moments.variance + op["epsilon"].real())};
}

/// The scale and bias are per group in opset 18, and per channel in later opsets.
Values lower_group_normalization(OpView& op) {
  const Value x = op.input("X");
  const int64_t groups = op["num_groups"].integer();
  require(groups > 0, "it has {} groups", groups);
  const Value grouped = reshape(x, {dim_size(x, 0), groups, num_elements(x, 1) / groups});
  const auto filled = [&](int number) { return expand(scalar_like(x, number), {groups}); };
  const bool is_per_group = op.row().is_on("per_group");
  const Value normal = emit(Op::InstanceNormalization,
                            {grouped, is_per_group ? op.input("scale") : filled(1),
                             is_per_group ? op.input("B") : filled(0)},
                            {{"epsilon", op["epsilon"]}});
  const Value y = reshape(normal, {shape_of(x)});
  return {is_per_group ? y
                       : y * unsqueeze_back(op.input("scale"), x.rank() - 1) +
                             unsqueeze_back(op.input("B"), x.rank() - 1)};
}

Values lower_mean_variance_normalization(OpView& op) {
  const Moments moments(at_least_float32(op.input("X")), op["axes"].ints());
  return {cast(moments.centred / (sqrt(moments.variance) + 1e-9), op.input("X").dtype())};
}

Values lower_lp_normalization(OpView& op) {
  const Value x = at_least_float32(op.input("X"));
  const Ints axes = {op["axis"].integer()};
  const Value norm =
      op["p"].integer() == 1 ? sum(abs(x), axes, true) : sqrt(sum(x * x, axes, true));
  return {cast(where(norm > 0, x / norm, 0), op.input("X").dtype())};
}

Values lower_likelihood_loss(OpView& op) {
  const Value logs = op.row().is_on("softmax")
                         ? emit(Op::LogSoftmax, {op.input("X")}, {{"axis", 1}})
                         : op.input("X");
  Value labels = cast(op.input("labels"), DType::Int64);
  const Value counts =
      op.has("ignore_index") ? ~equal(labels, op["ignore_index"].integer()) : equal(labels, labels);
  labels = where(counts, labels, 0);
  const Value table = op.optional_input("weights");
  const Value weights =
      table ? where(counts, gather(table, labels), 0) : cast(counts, logs.dtype());
  const Value losses =
      where(counts, -squeeze(gather_elements(logs, unsqueeze(labels, {1}), 1), {1}) * weights, 0);
  const std::string reduction = op["reduction"].text();
  return {reduction == "none"  ? losses
          : reduction == "sum" ? sum(losses)
                               : sum(losses) / sum(weights),
          logs};
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"batch_normalization", lower_batch_normalization},
      {"best_index", lower_best_index},
      {"cumulative_sum", lower_cumulative_sum},
      {"group_normalization", lower_group_normalization},
      {"layer_normalization", lower_layer_normalization},
      {"likelihood_loss", lower_likelihood_loss},
      {"lp_normalization", lower_lp_normalization},
      {"mean_variance_normalization", lower_mean_variance_normalization},
      {"reduce", lower_reduce},
      {"softmax", lower_softmax},
      {"top_k", lower_top_k},
  };
}

}  // namespace graphferry::frontends::onnx
