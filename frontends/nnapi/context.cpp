#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

Value to_stored(Value y, const OperandType& type) {
  const DType dtype = type.kind->dtype;
  if (is_float(y.dtype()) && type.kind->is_quantized())
    return common::quantize(y, quantization_of(type));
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

common::Quantization quantization_of(const OperandType& type) {
  return {type.kind->dtype, type.scale, type.zero_point, type.channel_scales, type.channel_axis};
}

Value dequantize(Value x, const OperandType& type) {
  return x && type.kind->is_quantized() ? common::dequantize(x, quantization_of(type)) : x;
}

const Strings& Context::variables_of(const std::string& name) const {
  static const Strings none;
  const auto found = source().inputs.find(name);
  return found == source().inputs.end() ? none : found->second;
}

bool Context::has_operand(const std::string& name) const {
  return !variables_of(name).empty() && !variables_.operands.at(variables_of(name)[0])->is_omitted;
}

const OperandType& Context::type(const std::string& name) const {
  require(has_operand(name), "the operand '{}' has no value", name);
  return variables_.operands.at(variables_of(name)[0])->type;
}

const OperandType& Context::output_type(size_t index) const {
  require(index < result_count(), "it has only {} outputs", result_count());
  return variables_.operands.at(source().outputs.at(kOutputSlot)[index])->type;
}

Values Context::all_stored(const std::string& name) const {
  return map(variables_of(name), [&](const std::string& variable) {
    return variables_.operands.at(variable)->is_omitted ? Value() : translator().read(variable);
  });
}

Value Context::stored(const std::string& name) const {
  return has_operand(name) ? all_stored(name)[0] : Value();
}

Value Context::stored(const std::string& name, int64_t rank) const {
  const Value x = stored(name);
  if (x && x.rank() != rank)
    fail("the operand '{}' is {}, but must have {} axes", name, to_string(x.type()), rank);
  return x;
}

Values Context::all_in_output_type(const std::string& name) const {
  require(has_operand(name), "it has no {}", name);
  return map(variables_of(name), [&](const std::string& variable) {
    const OperandType& own = variables_.operands.at(variable)->type;
    const Value x = translator().read(variable);
    return own.encodes_like(output_type()) ? x : to_stored(dequantize(x, own), output_type());
  });
}

Value Context::real(const std::string& name) const {
  return has_operand(name) ? dequantize(stored(name), type(name)) : Value();
}

Value Context::as_float32(const std::string& name, std::optional<int64_t> rank) const {
  const Value x = rank ? stored(name, *rank) : stored(name);
  if (!x) return x;
  const OperandKind& kind = *type(name).kind;
  require(is_float(kind.dtype) || (kind.is_quantized() && !kind.is_per_channel()),
          "the operand '{}' can't be {}", name, kind.name);
  return kind.is_quantized() ? common::dequantize_by_arithmetic(x, quantization_of(type(name)))
                             : cast(x, DType::Float32);
}

Tensor Context::constant(const std::string& name, size_t index) const {
  const std::string& variable = variables_of(name)[index];
  if (const Tensor& known = translator().read(variable).constant()) return known;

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
  return has_operand(name) ? integer(name) : fallback;
}

int64_t Context::positive(const std::string& name) const {
  require(integer(name) > 0, "the operand '{}' is {}, but must be positive", name, integer(name));
  return integer(name);
}

double Context::number(const std::string& name) const {
  const Tensor values = has_operand(name) ? constant(name, 0) : Tensor();
  require(values.size() == 1, "the operand '{}' must be one number", name);
  return values.to_floats()[0];
}

Value Context::channels_first(Value image) const {
  require(image.rank() == 4, "an image is {}, but must have 4 axes", to_string(image.type()));
  return flag("nchw") ? image : common::nhwc_to_nchw(image);
}

Value Context::in_own_layout(Value image) const {
  return flag("nchw") ? image : common::nchw_to_nhwc(image);
}

common::FusedActivation Context::activation() const {
  return common::FusedActivation(integer_or("activation", 0));
}

Value Context::as_declared(Value y) const {
  const Ints& declared = output_type().dimensions;
  if (!variables_.keep_declared_shapes || declared.empty() || contains(declared, 0)) return y;
  if (y.type().has_rank() && (static_shape(y.shape()) || !agrees(y.shape(), declared))) return y;
  return reshape(y, to_terms(declared));
}

Values Context::emit_row_on_reals() {
  // QUANTIZE and DEQUANTIZE need no node besides the conversions that every operation gets.
  if (row().op == Op::Identity) return {real(row().inputs[0])};
  return {activated(emit_row([&](const std::string& name) { return Values{real(name)}; })[0])};
}

void Context::write_results(const Values& results) const {
  require(result_count() <= results.size(), "it has {} outputs, but gives {}", result_count(),
          results.size());
  for (size_t i = 0; i < result_count(); ++i) {
    const std::string& variable = source().outputs.at(kOutputSlot)[i];
    const OperandType& declared = output_type(i);
    Value y = to_stored(results[i], declared);
    // NNAPI has no tensor of rank 0.
    if (declared.kind->is_tensor() && y.rank() == 0) y = unsqueeze(y, {0});
    require(!variables_.keep_declared_shapes || agrees(y.shape(), declared.dimensions),
            "it gives {}, but the output '{}' is declared as {}", to_string(y.shape()), variable,
            to_string(declared.dimensions));
    if (const std::optional<Ints> shape = static_shape(y.shape()); shape && product(*shape) == 0)
      y = y.builder().constant(Tensor::zeros(y.dtype(), *shape));
    translator().write(variable, y);
  }
}

}  // namespace graphferry::frontends::nnapi
