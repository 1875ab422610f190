// Substitutes for elementwise operators and reductions. A runtime with booleans must have Greater,
// and Equal or GreaterOrEqual. Otherwise these would lead back to themselves.

#include <numbers>

#include "ir/build/layout.h"
#include "passes/decompose/substitutes.h"

namespace graphferry::passes {
namespace {

/// A longer running sum would need too large a matrix.
constexpr int64_t kMaxTriangle = 2048;

Value real(Value x) { return cast(x, DType::Float32); }
Value relu(Value x) { return emit(Op::Relu, {x}); }

/// Shapes a quantization parameter so that it broadcasts against x.
Value per_axis(Value parameter, Value x, const Attributes& attributes) {
  if (element_count(parameter.shape()) == 1) return reshape(parameter, {});
  return unsqueeze_back(parameter,
                        x.rank() - normalize_axis(attributes["axis"].integer(), x.rank()));
}

Value quantize(const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const DType dtype = inputs.size() > 2 ? inputs[2].dtype() : DType::UInt8;
  Value level = emit(Op::Round, {x / per_axis(inputs[1], x, attributes)});
  if (inputs.size() > 2) level = level + per_axis(cast(inputs[2], x.dtype()), x, attributes);
  return cast(clip(level, range_of(dtype).lowest, range_of(dtype).highest), dtype);
}

Value dequantize(const Values& inputs, const Attributes& attributes) {
  Value level = cast(inputs[0], inputs[1].dtype());
  if (inputs.size() > 2)
    level = level - per_axis(cast(inputs[2], level.dtype()), level, attributes);
  return level * per_axis(inputs[1], level, attributes);
}

/// Computes a running sum as a product with a triangular matrix.
Value cumulative_sum_by_matmul(Value x, const Attributes& attributes) {
  const int64_t axis = normalize_axis(attributes["axis"].integer(), x.rank());
  const Dim& size = x.dim(axis);
  if (x.dtype() != DType::Float32 || !size.is_constant() || size.value() > kMaxTriangle) return {};
  const int64_t n = size.value(), gap = attributes["exclusive"].integer();
  const bool is_reversed = attributes["reverse"].flag();
  std::vector<float> ones(n * n);
  for (int64_t from = 0; from < n; ++from) {
    for (int64_t to = 0; to < n; ++to)
      ones[from * n + to] = (is_reversed ? from - to : to - from) >= gap ? 1 : 0;
  }
  return move_axis(matmul(move_axis(x, axis, -1), x.builder().constant(Tensor::of(ones, {n, n}))),
                   -1, axis);
}

Value log_softmax(Value x, int64_t axis) {
  const Value shifted = x - reduce(Op::ReduceMax, x, {axis}, true);
  // OpenCV would fuse a Sub back into its LogSoftmax.
  return shifted + -log(sum(exp(shifted), {axis}, true));
}

Value for_any_type(Op op, const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0], y = inputs.size() > 1 ? inputs[1] : Value();
  switch (op) {
    case Op::Abs:
      return maximum(x, -x);
    case Op::And:
      return real(x) * real(y) > 0.5;
    case Op::CumSum:
      return cumulative_sum_by_matmul(x, attributes);
    case Op::DequantizeLinear:
      return dequantize(inputs, attributes);
    case Op::Less:
      return y > x;
    case Op::Neg:
      return x * -1;
    case Op::Not:
      return real(x) < 0.5;
    case Op::Or:
      return real(x) + real(y) > 0.5;
    case Op::QuantizeLinear:
      return quantize(inputs, attributes);
    case Op::Sign:
      return cast(x > 0, x.dtype()) - cast(x < 0, x.dtype());
    case Op::Xor:
      return abs(real(x) - real(y)) > 0.5;
    default:
      return {};
  }
}

Value for_floats(Op op, const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const auto number = [&](const char* name) { return attributes[name].real(); };
  const auto elu = [&] { return relu(x) + (exp(minimum(x, 0)) - 1) * number("alpha"); };
  switch (op) {
    case Op::Ceil:
      return -floor(-x);
    case Op::Elu:
      return elu();
    case Op::Equal:
      return (x >= inputs[1]) & (inputs[1] >= x);
    case Op::Gelu:
      if (attributes["approximate"].text() != "tanh") return {};
      // OpenCV crashes on the usual formula with Tanh, which it tries to fuse.
      return x * sigmoid((x * x * 0.044715 + 1) * x * std::sqrt(8 / std::numbers::pi));
    case Op::HardSigmoid:
      return clip(x * number("alpha") + number("beta"), 0, 1);
    case Op::IsNaN:
      return ~equal(x, x);
    case Op::LogSoftmax:
      return log_softmax(x, normalize_axis(attributes["axis"].integer(), x.rank()));
    case Op::PRelu:
      return relu(x) + minimum(x, 0) * inputs[1];
    case Op::Reciprocal:
      return 1 / x;
    case Op::Selu:
      return elu() * number("gamma");
    case Op::Softplus:
      return relu(x) + log(exp(-abs(x)) + 1);
    case Op::Softsign:
      return x * emit(Op::Reciprocal, {abs(x) + 1});
    default:
      return {};
  }
}

}  // namespace

Values substitute_arithmetic(Op op, const Values& inputs, const Attributes& attributes) {
  Value result = for_any_type(op, inputs, attributes);
  if (!result && is_float(inputs[0].dtype())) result = for_floats(op, inputs, attributes);
  return result ? Values{result} : Values();
}

}  // namespace graphferry::passes
