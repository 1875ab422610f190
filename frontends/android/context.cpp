#include "frontends/android/context.h"

namespace graphferry::frontends::android {

const Strings& Context::variables_of(const std::string& name) const {
  static const Strings none;
  const auto found = source().inputs.find(name);
  return found == source().inputs.end() ? none : found->second;
}

bool Context::has_operand(const std::string& name) const {
  return !variables_of(name).empty() && !variables_.types.at(variables_of(name)[0]).is_omitted;
}

void Context::skip(const std::string& name) const {
  view_.inputs(name);
  view_.skip(name);
}

const TensorType& Context::type(const std::string& name) const {
  require(has_operand(name), "the operand '{}' has no value", name);
  return variables_.types.at(variables_of(name)[0]);
}

const TensorType& Context::output_type(size_t index) const {
  require(index < result_count(), "it has only {} outputs", result_count());
  return variables_.types.at(source().outputs.at(kOutputSlot)[index]);
}

Values Context::all_stored(const std::string& name) const { return view_.inputs(name); }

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
  const TensorType& wanted = output_type();
  Values values = all_stored(name);
  for (size_t i = 0; i < values.size(); ++i) {
    const TensorType& own = variables_.types.at(variables_of(name)[i]);
    if (own.is_unrounded || wanted.is_unrounded || !own.encodes_like(wanted))
      values[i] = to_stored(dequantize(values[i], own), wanted);
  }
  return values;
}

Value Context::real(const std::string& name) const {
  return has_operand(name) ? dequantize(stored(name), type(name)) : Value();
}

Value Context::real_transposed(const std::string& name, const Ints& order) const {
  const Value x = stored(name, std::ssize(order));
  TensorType moved = type(name);
  if (moved.block_size > 0) return transpose(real(name), order);
  if (moved.is_per_channel())
    moved.channel_axis = inverse_permutation(order)[normalize_axis(moved.channel_axis, x.rank())];
  return dequantize(transpose(x, order), moved);
}

Value Context::as_float32(const std::string& name, std::optional<int64_t> rank) const {
  const Value x = rank ? stored(name, *rank) : stored(name);
  if (!x) return x;
  if (is_float(x.dtype())) return cast(x, DType::Float32);
  const TensorType& own = type(name);
  if (own.is_quantized && own.is_per_channel()) return dequantize(x, own);
  require(own.scale > 0, "the operand '{}' can't be {}", name, own.name);
  return common::dequantize_by_arithmetic(x, own);
}

Tensor Context::setting(const std::string& name, size_t index) const {
  if (index >= count(name)) return view_.has(name) ? view_[name].tensor() : Tensor();
  const std::string& variable = variables_of(name)[index];
  if (variables_.types.at(variable).is_omitted) return {};
  if (Tensor known = all_stored(name)[index].constant()) return known;

  const auto example = variables_.examples.find(variable);
  if (example == variables_.examples.end())
    refuse("the operand '{}' must be a constant, but depends on the model's inputs", name);
  variables_.constant_inputs.insert(variable);
  return example->second;
}

Ints Context::integers(const std::string& name, size_t index) const {
  const Tensor values = setting(name, index);
  if (!values || values.size() == 0) return {};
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

Floats Context::numbers(const std::string& name) const {
  const Tensor values = setting(name, 0);
  return values ? values.to_floats() : Floats();
}

double Context::number(const std::string& name) const {
  const Floats values = numbers(name);
  require(values.size() == 1, "the operand '{}' must be one number", name);
  return values[0];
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

Value Context::activated(Value y) const {
  const common::FusedActivation fused = activation();
  return output_type().is_quantized && fused.is_implied_by(output_type()) ? y : fused.apply(y);
}

bool Context::fits_declared(const Shape& shape, size_t index) const {
  const Ints& declared = output_type(index).dimensions;
  const auto fits = [](const Dim& found, int64_t dim) {
    return dim == 0 || !provably_differ(found, dim);
  };
  return !variables_.keep_declared_shapes || declared.empty() ||
         std::ranges::equal(shape, declared, fits);
}

Value Context::as_declared(Value y) const {
  const Ints& declared = output_type().dimensions;
  if (!variables_.keep_declared_shapes || declared.empty() || contains(declared, 0)) return y;
  if (y.type().has_rank() && (static_shape(y.shape()) || !fits_declared(y.shape()))) return y;
  return reshape(y, to_terms(declared));
}

Values Context::emit_row_on_reals() const {
  // QUANTIZE and DEQUANTIZE need no node besides the conversions that every operation gets.
  if (view_.row().op == Op::Identity) return {real(view_.row().inputs[0])};
  return {
      activated(view_.emit_row([&](const std::string& name) { return Values{real(name)}; })[0])};
}

}  // namespace graphferry::frontends::android
