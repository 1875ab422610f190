// Quantization, and the integer operators of ONNX and of onnxruntime. onnxruntime's are defined by
// dequantizing, computing in floats and quantizing again.

#include "frontends/common/narrow_types.h"
#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::onnx {
namespace {

using common::NarrowType;

/// Reads a scale or a zero point. If its shape is [1], it applies to the whole tensor regardless of
/// `axis`. onnxruntime's quantizer writes that shape for biases.
Value quantization_parameter(OpView& op, const std::string& slot) {
  const Value parameter = slot == "scale" ? op.input(slot) : op.optional_input(slot);
  return op["block_size"].integer() == 0 ? scalar_if_single(parameter) : parameter;
}

/// A scale or a zero point, shaped to broadcast against `x`.
Value per_element(OpView& op, Value parameter, Value x) {
  const int64_t block = op["block_size"].integer();
  if (block == 0 && parameter.rank() == 0) return parameter;
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  if (block == 0) return unsqueeze_back(parameter, x.rank() - axis);
  return gather(parameter, positions(dim_size(x, axis)) / block, axis);
}

Values lower_quantize(OpView& op) {
  const Value x = op.input("X"), scale = quantization_parameter(op, "scale");
  Value zero = quantization_parameter(op, "zero_point");
  const int64_t asked =
      op.has(kNarrowType) ? op[kNarrowType].integer() : op["output_dtype"].integer();
  const NarrowType* narrow = NarrowType::find(asked);
  op.skip("output_dtype");
  if (narrow != nullptr && narrow->is_float() && !op["saturate"].flag())
    refuse("it doesn't saturate");
  op.skip("saturate");
  if (asked != 0 && !zero && narrow == nullptr)
    zero = cast(filled_like(scale, 0), dtype_from_number(asked));
  const DType dtype = zero ? zero.dtype() : DType::UInt8;
  const DType precision = op["precision"].integer() == 0 ? scale.dtype() : op["precision"].dtype();
  if (narrow == nullptr && size_of(dtype) == 1 && op["block_size"].integer() == 0)
    return {emit(Op::QuantizeLinear, {cast(x, precision), cast(scale, precision), zero},
                 {{"axis", op["axis"]}})};
  Value steps = cast(x, DType::Float32) / cast(per_element(op, scale, x), DType::Float32);
  if (narrow == nullptr || !narrow->is_float()) steps = emit(Op::Round, {steps});
  if (zero) steps = steps + cast(per_element(op, zero, x), DType::Float32);
  if (narrow != nullptr) return {narrow->round(steps)};
  require(is_integer(dtype) && size_of(dtype) <= 2, "it can't quantize to {}", name_of(dtype));
  return {cast(clip(steps, range_of(dtype).lowest, range_of(dtype).highest), dtype)};
}

Value centred(Value x, Value zero, DType dtype) {
  return zero ? cast(x, dtype) - cast(zero, dtype) : cast(x, dtype);
}

Values lower_dequantize(OpView& op) {
  const Value x = op.input("X"), scale = quantization_parameter(op, "scale"),
              zero = quantization_parameter(op, "zero_point");
  op.skip(kNarrowType);
  const DType dtype =
      op["output_dtype"].integer() == 0 ? scale.dtype() : op["output_dtype"].dtype();
  if (is_integer(x.dtype()) && size_of(x.dtype()) != 2 && op["block_size"].integer() == 0)
    return {emit(Op::DequantizeLinear, {x, cast(scale, dtype), zero}, {{"axis", op["axis"]}})};
  const Value quantized = centred(x, zero ? per_element(op, zero, x) : zero, DType::Float32);
  return {cast(quantized * cast(per_element(op, scale, x), DType::Float32), dtype)};
}

/// Returns the scale and the zero point with which uint8 covers all of `x` and 0.
std::pair<Value, Value> dynamic_range_of(Value x) {
  const Value low = minimum(reduce(Op::ReduceMin, x), 0),
              high = maximum(reduce(Op::ReduceMax, x), 0);
  const Value scale = where(high > low, (high - low) / 255, 1);
  return {scale, cast(emit(Op::Round, {clip(-(low / scale), 0, 255)}), DType::UInt8)};
}

Values lower_dynamic_quantize(OpView& op) {
  const Value x = op.input("X");
  const auto [scale, zero] = dynamic_range_of(x);
  return {emit(Op::QuantizeLinear, {x, scale, zero}), scale, zero};
}

/// Shapes a quantization parameter of a matmul's left operand. A vector has one entry per row.
Value by_row(Value parameter) {
  parameter = scalar_if_single(parameter);
  return parameter && parameter.rank() == 1 ? unsqueeze(parameter, {1}) : parameter;
}

Value integer_matmul(OpView& op) {
  return matmul(
      centred(op.input("A"), by_row(op.optional_input("a_zero")), DType::Int32),
      centred(op.input("B"), scalar_if_single(op.optional_input("b_zero")), DType::Int32));
}

Values lower_integer_matmul(OpView& op) { return {integer_matmul(op)}; }

Values lower_quantized_matmul(OpView& op) {
  const auto scale = [&](const char* slot) { return cast(op.input(slot), DType::Float32); };
  const Value factor =
      by_row(scale("a_scale")) * scalar_if_single(scale("b_scale")) / by_row(scale("y_scale"));
  const Value quantized = cast(integer_matmul(op), DType::Float32) * factor;
  return {emit(Op::QuantizeLinear,
               {quantized, scalar_like(quantized, 1), reshape(op.input("y_zero"), {})})};
}

Value dequantized(Value x, Value scale, Value zero) {
  return emit(Op::DequantizeLinear, {x, reshape(scale, {}), zero ? reshape(zero, {}) : zero});
}

/// Dequantizes the operand whose parameters are in the slots with "_scale" and "_zero" appended.
Value real_operand(OpView& op, const std::string& slot) {
  return dequantized(op.input(slot), op.input(slot + "_scale"), op.optional_input(slot + "_zero"));
}

Value quantized_result(OpView& op, Value y, DType dtype) {
  const Value zero = op.optional_input("y_zero");
  return emit(Op::QuantizeLinear, {y, reshape(op.input("y_scale"), {}),
                                   zero ? reshape(zero, {}) : op.builder().scalar(dtype, 0)});
}

/// Lowers the operators that apply the row's `function` between quantized tensors.
Values lower_quantized_function(OpView& op) {
  Values operands = {real_operand(op, "X")};
  if (op.source().inputs.contains("B")) operands.push_back(real_operand(op, "B"));
  if (op.source().inputs.contains("condition"))
    operands.insert(operands.begin(), op.input("condition"));
  const bool moves = op.has("channels_last") && op["channels_last"].flag();
  if (moves) operands[0] = move_axis(operands[0], -1, 1);
  const Value y = emit(function_of(op), operands, op.attributes_for(function_of(op)));
  return {quantized_result(op, moves ? move_axis(y, 1, -1) : y, op.input("X").dtype())};
}

Values lower_quantized_softmax(OpView& op) {
  const Value x = real_operand(op, "X");
  const int64_t axis = normalize_axis(op["axis"].integer(), x.rank());
  const Value y =
      emit(Op::Softmax, {op["opset"].integer() < 13 ? flatten(x, axis) : x}, {{"axis", axis}});
  return {quantized_result(op, reshape(y, {shape_of(x)}), op.input("X").dtype())};
}

Values lower_quantized_concat(OpView& op) {
  const Values triples = op.inputs("rest");
  require(!triples.empty() && triples.size() % 3 == 0, "each part needs a scale and a zero point");
  Values parts;
  for (size_t i = 0; i < triples.size(); i += 3)
    parts.push_back(dequantized(triples[i], triples[i + 1], triples[i + 2]));
  return {quantized_result(op, concat(parts, op["axis"].integer()), triples[0].dtype())};
}

/// Multiplies integers exactly, and returns the sums as floats. `b_zero` may have an entry for each
/// column.
Value integer_sums(Value a, Value a_zero, Value b, Value b_zero, Value bias = {}) {
  const Value sums = matmul(centred(a, by_row(a_zero), DType::Int32),
                            centred(b, scalar_if_single(b_zero), DType::Int32));
  return cast(biased(sums, bias), DType::Float32);
}

Values lower_quantized_gemm(OpView& op) {
  const auto factor = [&](const char* slot, const char* flag) {
    return op[flag].flag() ? transposed(op.input(slot)) : op.input(slot);
  };
  const Value sums =
      integer_sums(factor("A", "transA"), op.optional_input("a_zero"), factor("B", "transB"),
                   op.optional_input("b_zero"), op.optional_input("C"));
  const Value y =
      sums * (scalar_if_single(op.input("a_scale")) * op.input("b_scale") * op["alpha"].real());
  return {op.optional_input("y_scale") ? quantized_result(op, y, op.input("A").dtype()) : y};
}

/// Quantizes `x` by its own range, and multiplies it by quantized weights.
Value dynamic_matmul(Value x, Value weights, Value scale, Value zero) {
  const auto [x_scale, x_zero] = dynamic_range_of(x);
  return integer_sums(emit(Op::QuantizeLinear, {x, x_scale, x_zero}), x_zero, weights, zero) *
         (x_scale * scalar_if_single(scale));
}

Values lower_integer_matmul_to_float(OpView& op) {
  const Value a = op.input("A"), b = op.input("B"), scale = op.input("b_scale"),
              zero = op.optional_input("b_zero");
  const Value y = is_float(a.dtype())
                      ? dynamic_matmul(a, b, scale, zero)
                      : integer_sums(a, op.optional_input("a_zero"), b, zero) *
                            cast(scalar_if_single(op.input("a_scale")) * scalar_if_single(scale),
                                 DType::Float32);
  return {biased(cast(y, scale.dtype()), op.optional_input("bias"))};
}

/// Runs one direction of an LSTM that quantizes its input once, and its state at every step.
Values dynamic_lstm_direction(OpView& op, int64_t direction, bool runs_backwards) {
  const auto own = [&](const char* slot) {
    return op.optional_input(slot) ? gather(op.input(slot), direction) : Value();
  };
  const int64_t size = op["hidden_size"].integer();
  const Value x = op.input("X");
  Value gates =
      dynamic_matmul(runs_backwards ? reverse(x, 0) : x, own("W"), own("W_scale"), own("W_zero"));
  if (const Value bias = own("B")) gates = gates + sum(reshape(bias, {2, 4 * size}), {0});
  const Value zeros = expand(scalar_like(x, 0), {dim_size(x, 1), size});
  const Values weights = {own("R"), own("R_scale"), own("R_zero")};
  const auto step = [&](Value time, const Values& state) -> Iteration {
    const Values iofc =
        split(gather(gates, time) + dynamic_matmul(state[0], weights[0], weights[1], weights[2]),
              {size, size, size, size}, 1);
    const Value cell = sigmoid(iofc[2]) * state[1] + sigmoid(iofc[0]) * tanh(iofc[3]);
    const Value hidden = sigmoid(iofc[1]) * tanh(cell);
    return {{hidden, cell}, {hidden}};
  };
  const Values initial = map(std::array{"initial_h", "initial_c"},
                             [&](const char* slot) { return biased(zeros, own(slot)); });
  const Values done = op.builder().loop(dim_size(x, 0), {}, initial, step);
  const Value outputs = reshape(done[2], {shape_of(x, 0, 2), size});
  return {runs_backwards ? reverse(outputs, 0) : outputs, reshape(done[0], {shape_of(zeros)}),
          reshape(done[1], {shape_of(zeros)})};
}

Values lower_dynamic_lstm(OpView& op) {
  const std::string direction = op["direction"].text();
  std::vector<Values> runs = {dynamic_lstm_direction(op, 0, direction == "reverse")};
  if (direction == "bidirectional") runs.push_back(dynamic_lstm_direction(op, 1, true));
  return map(iota(0, 3), [&](int64_t result) {
    return stack(map(runs, [&](const Values& run) { return run[result]; }), result == 0 ? 1 : 0);
  });
}

/// Unpacks constant bytes along their last axis.
Value unpacked(Value bytes, int64_t bits) {
  if (!bytes.constant() || bytes.rank() == 0)
    refuse("its packed operands must be constant tensors");
  const NarrowType type = common::unsigned_type_of(bits);
  Ints shape = bytes.constant().shape();
  shape.back() *= 8 / bits;
  return bytes.builder().weight(
      bytes.name(), type.unpack(bytes.constant().reshaped({bytes.constant().size()}), shape));
}

Values lower_matmul_of_few_bits(OpView& op) {
  const int64_t bits = op["bits"].integer(), block = op["block_size"].integer(),
                depth = op["K"].integer(), width = op["N"].integer();
  require(block > 0 && depth > 0, "block_size and K must be positive");
  const int64_t blocks = (depth + block - 1) / block;
  const Value x = at_least_float32(op.input("A")), given = op.optional_input("zero_points");
  const Value levels =
      cast(reshape(unpacked(op.input("B"), bits), {width, blocks, block}), x.dtype());
  Term zero = 1 << (bits - 1);
  if (given) {
    const Value rows =
        reshape(is_float(given.dtype()) ? given : unpacked(given, bits), {width, -1, 1});
    zero = cast(slice(rows, 1, 0, blocks), x.dtype());
  }
  const Value weights = flatten(
      (levels - zero) * cast(reshape(op.input("scales"), {width, blocks, 1}), x.dtype()), 1);
  const Value y = matmul(x, transposed(slice(weights, 1, 0, depth)));
  return {biased(cast(y, op.input("A").dtype()), op.optional_input("bias"))};
}

Values lower_gather_of_few_bits(OpView& op) {
  const bool is_in_bytes = !op.has(kNarrowType);
  const int64_t bits = op["bits"].integer(), block = op["block_size"].integer();
  const auto levels = [&](Value x) { return is_in_bytes ? unpacked(x, bits) : x; };
  const Value data = levels(op.input("data")), scales = op.input("scales"),
              zero = op.optional_input("zero_points");
  const int64_t axis = normalize_axis(op["gather_axis"].integer(), data.rank());
  const int64_t blocked = normalize_axis(op["quantize_axis"].integer(), data.rank());
  if (axis == blocked || block <= 0)
    refuse("it must gather along another axis than that of its blocks");
  const Value indices = op.input("indices"),
              rows = cast(gather(data, indices, axis), DType::Float32);
  const auto spread = [&](Value parameter) {
    const Value own = cast(gather(parameter, indices, axis), DType::Float32);
    return gather(own, positions(dim_size(data, blocked)) / block,
                  blocked < axis ? blocked : blocked + indices.rank() - 1);
  };
  const Term offset = zero ? Term(spread(levels(zero))) : Term(is_in_bytes ? 1 << (bits - 1) : 0);
  return {cast((rows - offset) * spread(scales), scales.dtype())};
}

}  // namespace

Lowerings quantized_lowerings() {
  return {
      {"dequantize", lower_dequantize},
      {"dynamic_lstm", lower_dynamic_lstm},
      {"dynamic_quantize", lower_dynamic_quantize},
      {"gather_of_few_bits", lower_gather_of_few_bits},
      {"integer_matmul", lower_integer_matmul},
      {"integer_matmul_to_float", lower_integer_matmul_to_float},
      {"matmul_of_few_bits", lower_matmul_of_few_bits},
      {"quantize", lower_quantize},
      {"quantized_concat", lower_quantized_concat},
      {"quantized_function", lower_quantized_function},
      {"quantized_gemm", lower_quantized_gemm},
      {"quantized_matmul", lower_quantized_matmul},
      {"quantized_softmax", lower_quantized_softmax},
  };
}

}  // namespace graphferry::frontends::onnx
