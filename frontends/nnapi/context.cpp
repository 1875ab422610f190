#include "frontends/nnapi/context.h"

#include <cmath>

namespace graphferry::frontends::nnapi {
namespace {

Value dequantize_by_arithmetic(Value x, const OperandType& type) {
  return (cast(x, DType::Float32) - type.zero_point) * type.scale;
}

/// Quantizes `x`. 8-bit types use QuantizeLinear, which runtimes can fuse. It rounds ties to even,
/// while Android rounds them away from zero.
Value quantize(Value x, const OperandType& type) {
  if (type.kind->is_per_channel()) refuse("a result can't have a scale for each channel");
  const DType dtype = type.kind->dtype;
  x = cast(x, DType::Float32);
  if (size_of(dtype) == 1) {
    return emit(Op::QuantizeLinear,
                {x, scalar_like(x, type.scale), Term(type.zero_point).as(x.builder(), dtype)});
  }
  const auto [min_value, max_value] = range_of(dtype);
  return cast(clip(round_half_away(x / type.scale) + type.zero_point, min_value, max_value), dtype);
}

Value to_stored(Value y, const OperandType& type) {
  const DType dtype = type.kind->dtype;
  if (is_float(y.dtype()) && type.kind->is_quantized()) return quantize(y, type);
  require(y.dtype() == dtype || (is_float(y.dtype()) && is_float(dtype)),
          "it gives {}, but the output is {}", name_of(y.dtype()), type.kind->name);
  return cast(y, dtype);
}

bool agrees(const Shape& shape, const Ints& declared) {
  const auto fits = [](const Dim& found, int64_t dim) {
    return dim == 0 || !provably_differ(found, dim);
  };
  return declared.empty() || std::ranges::equal(shape, declared, fits);
}

}  // namespace

Value scales_of(Builder& builder, const OperandType& type) {
  if (!type.kind->is_per_channel()) return builder.scalar(DType::Float32, type.scale);
  return builder.constant(Tensor::of(type.channel_scales).cast(DType::Float32));
}

Value dequantize(Value x, const OperandType& type) {
  if (!x || !type.kind->is_quantized()) return x;
  if (size_of(x.dtype()) > 1) return dequantize_by_arithmetic(x, type);
  const Value scales = scales_of(x.builder(), type);
  return emit(Op::DequantizeLinear,
              {x, scales, expand(scalar_like(x, type.zero_point), {shape_of(scales)})},
              {{"axis", type.kind->is_per_channel() ? type.channel_axis : 1}});
}

const Strings& Context::variables_of(const std::string& name) const {
  static const Strings none;
  const auto found = op_.inputs.find(name);
  return found == op_.inputs.end() ? none : found->second;
}

bool Context::has(const std::string& name) const {
  return !variables_of(name).empty() && !variables_.operands.at(variables_of(name)[0])->is_omitted;
}

const OperandType& Context::type(const std::string& name) const {
  require(has(name), "the operand '{}' has no value", name);
  return variables_.operands.at(variables_of(name)[0])->type;
}

const OperandType& Context::output_type(size_t index) const {
  require(index < output_count(), "it has only {} outputs", output_count());
  return variables_.operands.at(op_.outputs.at("outputs")[index])->type;
}

Values Context::all_stored(const std::string& name) const {
  return map(variables_of(name), [&](const std::string& variable) {
    return variables_.operands.at(variable)->is_omitted ? Value() : translator_.read(variable);
  });
}

Value Context::stored(const std::string& name) const {
  return has(name) ? all_stored(name)[0] : Value();
}

Value Context::stored(const std::string& name, int64_t rank) const {
  const Value x = stored(name);
  if (x && x.rank() != rank)
    fail("the operand '{}' is {}, but must have {} axes", name, to_string(x.type()), rank);
  return x;
}

Values Context::all_in_output_type(const std::string& name) const {
  require(has(name), "it has no {}", name);
  return map(variables_of(name), [&](const std::string& variable) {
    const OperandType& own = variables_.operands.at(variable)->type;
    const Value x = translator_.read(variable);
    return own.encodes_like(output_type()) ? x : to_stored(dequantize(x, own), output_type());
  });
}

Value Context::real(const std::string& name) const {
  return has(name) ? dequantize(stored(name), type(name)) : Value();
}

Value Context::as_float32(const std::string& name, std::optional<int64_t> rank) const {
  const Value x = rank ? stored(name, *rank) : stored(name);
  if (!x) return x;
  const OperandKind& kind = *type(name).kind;
  require(is_float(kind.dtype) || (kind.is_quantized() && !kind.is_per_channel()),
          "the operand '{}' can't be {}", name, kind.name);
  return kind.is_quantized() ? dequantize_by_arithmetic(x, type(name)) : cast(x, DType::Float32);
}

Tensor Context::constant(const std::string& name, size_t index) const {
  const std::string& variable = variables_of(name)[index];
  if (const Tensor& known = translator_.read(variable).constant()) return known;

  const auto example = variables_.examples.find(variable);
  if (example == variables_.examples.end())
    refuse("the operand '{}' must be a constant, but depends on the model's inputs", name);
  variables_.constant_inputs.insert(variable);
  return example->second;
}

Ints Context::integers(const std::string& name, size_t index) const {
  if (index >= count(name) || variables_.operands.at(variables_of(name)[index])->is_omitted)
    return {};
  const Tensor values = constant(name, index);
  require(!is_float(values.dtype()), "the operand '{}' can't be {}", name, name_of(values.dtype()));
  return values.to_ints();
}

int64_t Context::integer(const std::string& name) const {
  const Ints values = integers(name);
  require(values.size() == 1, "the operand '{}' must be one integer", name);
  return values[0];
}

int64_t Context::integer_or(const std::string& name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

int64_t Context::positive(const std::string& name) const {
  require(integer(name) > 0, "the operand '{}' is {}, but must be positive", name, integer(name));
  return integer(name);
}

double Context::number(const std::string& name) const {
  const Tensor values = has(name) ? constant(name, 0) : Tensor();
  require(values.size() == 1, "the operand '{}' must be one number", name);
  return values.to_floats()[0];
}

Value Context::channels_first(Value image) const {
  require(image.rank() == 4, "an image is {}, but must have 4 axes", to_string(image.type()));
  return flag("nchw") ? image : transpose(image, {0, 3, 1, 2});
}

Value Context::in_own_layout(Value image) const {
  return flag("nchw") ? image : transpose(image, {0, 2, 3, 1});
}

std::pair<double, double> Context::activation_range() const {
  constexpr auto kRanges = std::to_array<std::pair<double, double>>(
      {{-HUGE_VAL, HUGE_VAL}, {0, HUGE_VAL}, {-1, 1}, {0, 6}});
  const int64_t code = integer_or("activation", 0);
  require(code >= 0 && code < std::ssize(kRanges), "there is no activation {}", code);
  return kRanges[code];
}

Value Context::activated(Value x) const {
  const auto [low, high] = activation_range();
  return std::isinf(low) ? x : std::isinf(high) ? emit(Op::Relu, {x}) : clip(x, low, high);
}

Value Context::as_declared(Value y) const {
  const Ints& declared = output_type().dimensions;
  if (!variables_.keep_declared_shapes || declared.empty() || contains(declared, 0)) return y;
  if (y.type().has_rank() && (static_shape(y.shape()) || !agrees(y.shape(), declared))) return y;
  return reshape(y, to_terms(declared));
}

Values Context::emit_row() const {
  Values operands;
  for (const std::string& name : row().inputs) {
    if (name != "activation") operands.push_back(real(name));
  }
  for (const mappings::Operand& operand : row().operands)
    operands.push_back(scalar_like(operands[0], operand.constant));
  return {activated(*row().op == Op::Identity ? operands[0] : emit(*row().op, operands))};
}

void Context::finish(const Values& results) const {
  require(output_count() <= results.size(), "it has {} outputs, but gives {}", output_count(),
          results.size());
  for (size_t i = 0; i < output_count(); ++i) {
    const std::string& variable = op_.outputs.at("outputs")[i];
    const OperandType& declared = output_type(i);
    Value y = to_stored(results[i], declared);
    // NNAPI has no tensor of rank 0.
    if (declared.kind->is_tensor() && y.rank() == 0) y = unsqueeze(y, {0});
    require(!variables_.keep_declared_shapes || agrees(y.shape(), declared.dimensions),
            "it gives {}, but the output '{}' is declared as {}", to_string(y.shape()), variable,
            to_string(declared.dimensions));
    if (const std::optional<Ints> shape = static_shape(y.shape()); shape && product(*shape) == 0)
      y = y.builder().constant(Tensor::zeros(y.dtype(), *shape));
    translator_.write(variable, y);
  }
}

}  // namespace graphferry::frontends::nnapi
