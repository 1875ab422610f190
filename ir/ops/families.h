#pragma once

#include "ir/schema.h"
#include "support/error.h"

// Each family lists its schemas explicitly: a static archive would drop self-registering objects.
namespace graphferry::ir {

using Schemas = std::vector<Schema>;

Schemas elementwise_schemas();
Schemas layout_schemas();
Schemas indexing_schemas();
Schemas reduction_schemas();
Schemas layer_schemas();
Schemas vision_schemas();
Schemas control_schemas();

inline constexpr auto kRequired = AttributeSpec::Presence::Required;
inline constexpr auto kOptional = AttributeSpec::Presence::Optional;
inline constexpr auto kHint = AttributeSpec::Presence::Hint;

// These spell out a schema's operands, as in {data("x"), optional(parameter("steps"))}.

using Operands = std::vector<OperandSpec>;

constexpr OperandSpec data(std::string_view name) { return {name, OperandSpec::Role::Data}; }
constexpr OperandSpec parameter(std::string_view name) {
  return {name, OperandSpec::Role::Parameter};
}
constexpr OperandSpec optional(OperandSpec spec) {
  return {spec.name, spec.role, OperandSpec::Arity::Optional};
}
constexpr OperandSpec one_or_more(OperandSpec spec) {
  return {spec.name, spec.role, OperandSpec::Arity::OneOrMore};
}
constexpr OperandSpec zero_or_more(OperandSpec spec) {
  return {spec.name, spec.role, OperandSpec::Arity::ZeroOrMore};
}

/// Whether that operand has to be a sequence.
bool takes_sequence(const Signature& in, size_t input);

/// NumPy's broadcasting.
Shape broadcast(const Shape& a, const Shape& b);

/// Converts an element of `Contents` to a dimension, which is unknown if the element is.
inline Dim dim_from(const std::optional<Dim>& element) {
  return element ? *element : Dim::unknown();
}

/// Returns the inference result of an operator with one tensor output.
inline Inferred tensor_of(DType dtype, Shape shape) { return {Type(dtype, std::move(shape))}; }

}  // namespace graphferry::ir
