#include "frontends/paddle/lower/lowering.h"

#include <cmath>

#include "ir/lazy_tensor.h"

namespace graphferry::frontends::paddle {

Op function_of(Context& op) { return find_op(op["function"].text()).value(); }

Term term_of(Context& op, std::string_view argument, DType dtype) {
  const Value value = op.scalar(argument, dtype);
  if (!value.constant()) return value;
  return is_float(dtype) ? Term(value.constant().to_floats()[0])
                         : Term(value.constant().to_ints()[0]);
}

Ints ints_of(Context& op, std::string_view argument, size_t count) {
  Ints values = op[argument].ints();
  require(values.size() == count, "{} is {}, but must have {} entries", argument, to_string(values),
          count);
  return values;
}

int64_t positive(Context& op, std::string_view argument) {
  const int64_t value = op[argument].integer();
  require(0 < value && value <= INT32_MAX, "{} is {}, but must be positive", argument, value);
  return value;
}

Value float64_input(Context& op, std::string_view slot) {
  return cast(op.input(slot), DType::Float64);
}

int64_t static_dim(Value x, int64_t axis) {
  if (!x.dim(axis).is_constant()) {
    refuse("it needs a static dimension on axis {} of {}; --input-shape may give it one", axis,
           to_string(x.type()));
  }
  return x.dim(axis).value();
}

Value constant_like(Value model, const Floats& values, const Ints& shape) {
  return model.builder().constant(Tensor::of(values, shape).cast(model.dtype()));
}

Value along_axis(Value vector, Value x, int64_t axis) {
  return unsqueeze_back(flatten(vector), x.rank() - normalize_axis(axis, x.rank()));
}

Ints moved_to_end(const Ints& axes, int64_t rank) {
  Ints others = iota(0, rank);
  std::erase_if(others, [&](int64_t axis) { return contains(axes, axis); });
  return concatenated(others, axes);
}

Value empty_array(Context& op, DType dtype) {
  return op.builder().emit(Op::SequenceEmpty, {}, {{"dtype", dtype}})[0];
}

Value distinct(Value x) {
  return x.constant() ? x.builder().weight("", x.constant()) : emit(Op::Identity, {x});
}

DType promoted(DType a, DType b) {
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  return holds(a, b) ? a : holds(b, a) ? b : DType::Int64;
}

Value nearly_equal(Context& op, Value a, Value b) {
  const double tolerance = op["tolerance"].real();
  if (a.dtype() != DType::Float32 && a.dtype() != DType::Float64) return equal(a, b);
  // From this magnitude on, no other float32 or float64 lies within the tolerance.
  const double isolated = std::ldexp(tolerance, a.dtype() == DType::Float32 ? 25 : 54);
  const auto is_isolated = [&](Value x) { return std::abs(number_in(x).value_or(0)) >= isolated; };
  if (is_isolated(a) || is_isolated(b)) return equal(a, b);
  // Paddle compares in float64, so a gap equal to a rounded-down float32 tolerance is within it.
  const bool rounds_down = a.dtype() == DType::Float32 && static_cast<float>(tolerance) < tolerance;
  const Value gap = abs(a - b);
  const Value close = rounds_down ? gap <= tolerance : gap < tolerance;
  // The gap between equal infinities is NaN, so they need the exact comparison.
  return number_in(a) || number_in(b) ? close : close | equal(a, b);
}

void require_inference(Context& op) {
  if (op["is_test"].flag()) return;
  refuse(
      "it is marked for training. Export an inference model, with paddle.jit.save after "
      "model.eval(), or with paddle.static.save_inference_model");
}

Value weights_for(Context& op, Value activations, Value weights) {
  if (!weights.constant() || activations.dtype() != DType::Float32) return weights;
  if (weights.dtype() != DType::Int8 && !op.notes(activations).integers) return weights;
  if (!casts_exactly(weights.constant(), DType::Int8)) return weights;
  const Tensor integers = lazy_cast(weights.constant(), DType::Int8);
  return emit(Op::DequantizeLinear,
              {op.builder().weight(weights.name(), integers), scalar_like(activations, 1),
               op.builder().scalar(DType::Int8, 0)});
}

Layout::Layout(Context& op) {
  const std::string name = op["layout"].text();
  channels_last_ = contains(Strings{"NHWC", "NDHWC", "NWC", "NLC"}, name);
  if (!channels_last_ &&
      !contains(Strings{"NCHW", "NCDHW", "NCW", "NCL", "NC", "AnyLayout", "ANYLAYOUT"}, name)) {
    refuse("the layout {} is not supported", name);
  }
}

Value image_windows(Value x, const Ints& kernel, const Ints& strides, const Ints& dilations,
                    const Ints& pads) {
  require(x.rank() == 4, "the input is {}, but must have 4 axes", to_string(x.shape()));
  // Paddle's division truncates, so a single window may overhang the padding by less than a stride.
  const Value sizes = shape_of(x);
  x = pad(x, {0, 0, pads[0], pads[1], 0, 0, pads[2] + strides[0] - 1, pads[3] + strides[1] - 1});
  for (int64_t axis : {1, 0}) {
    const Value size = gather(sizes, axis + 2) + (pads[axis] + pads[axis + 2]);
    const Value count =
        (size - checked_multiply(kernel[axis] - 1, dilations[axis]) - 1) / strides[axis] + 1;
    const Value taps = positions(scalar_like(size, kernel[axis])) * dilations[axis];
    x = gather(x, unsqueeze(taps, {1}) + positions(count) * strides[axis], axis + 2);
  }
  return transpose(x, {0, 1, 2, 4, 3, 5});
}

}  // namespace graphferry::frontends::paddle
