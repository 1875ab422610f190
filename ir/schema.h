#pragma once

#include <span>
#include <vector>

#include "ir/graph.h"

namespace graphferry::ir {

/// The operands and attributes of a node, as shape inference sees them. The builder passes what is
/// known statically; the evaluator passes the real operands, so that no kernel has to compute a
/// shape.
class Signature {
 public:
  Signature(Op op, std::vector<const Facts*> inputs, const Attributes& attributes,
            std::span<const Region> regions = {})
      : op_(op), inputs_(std::move(inputs)), attributes_(attributes), regions_(regions) {}

  Op op() const { return op_; }
  size_t input_count() const { return inputs_.size(); }
  bool has(size_t input) const { return input < inputs_.size() && inputs_[input] != nullptr; }
  const Facts& facts(size_t input) const;
  const Type& type(size_t input) const { return facts(input).type; }
  DType dtype(size_t input) const { return type(input).dtype(); }
  const Shape& shape(size_t input) const { return type(input).shape(); }
  /// The shape of an operand that must have this rank.
  const Shape& shape(size_t input, int64_t rank) const;
  std::optional<Contents> contents(size_t input) const;
  /// The contents of an operand that must be a vector of `length` integers.
  Contents contents(size_t input, size_t length) const;

  const Attributes& attributes() const { return attributes_; }
  const Attribute& operator[](std::string_view name) const { return attributes_[name]; }
  /// Returns the attribute "axis", normalized by the rank of the first operand.
  int64_t axis() const;
  /// A text attribute that must be one of `choices`.
  const std::string& choice(std::string_view name, const Strings& choices) const;
  const Region& region(size_t index) const;

  /// Fails unless the present operands from `first` up to `end` have the same element type.
  void require_same_dtype(size_t first = 0, size_t end = SIZE_MAX) const;
  void require_float(size_t input = 0) const;
  void require_integer(size_t input) const;
  /// Fails if the operand is present, and can't have this shape.
  void require_shape(size_t input, const Shape& expected) const;

 private:
  std::string_view operand_name(size_t input) const;

  Op op_;
  std::vector<const Facts*> inputs_;
  const Attributes& attributes_;
  std::span<const Region> regions_;
};

/// The result of inference: what is known about each output.
using Inferred = std::vector<Facts>;

struct OperandSpec {
  enum class Role {
    Data,       ///< Numbers that the result is computed from, including weights.
    Parameter,  ///< Says how to treat the data, as a shape, an index or a quantization scale does.
  };
  enum class Arity { Required, Optional, OneOrMore, ZeroOrMore };

  std::string_view name;
  Role role;
  Arity arity = Arity::Required;
};

struct AttributeSpec {
  enum class Presence {
    Defaulted,
    Required,
    Optional,
    /// Optional, and only tells a backend that it may choose a cheaper form. It is never written.
    Hint,
  };

  const char* name;
  /// The default value. It also sets the attribute's type, even if the attribute has no default.
  Attribute value;
  Presence presence = Presence::Defaulted;
};

/// Defines an operator. docs/ir-operators.md is generated from these.
struct Schema {
  size_t min_inputs() const;
  size_t max_inputs() const;
  /// Describes the operand at `index`. The last spec stands for all the operands that repeat it.
  const OperandSpec& operand(size_t index) const;

  Op op;
  /// What it computes, in terms of its operands' and attributes' names.
  std::string_view definition;
  std::vector<OperandSpec> operands;
  Traits traits;
  /// Validates the operands, so that kernels don't have to, and infers the outputs.
  Inferred (*infer)(const Signature&);
  std::vector<AttributeSpec> attributes = {};
};

const Schema& schema_of(Op op);
/// Whether the operand at `index` is data, rather than a parameter.
bool is_data_operand(Op op, size_t index);
/// Returns the node's data operands that are present.
Values data_operands(const Node& node);
/// Returns the attributes in the schema's order and types, with defaults. Fails on an unknown one.
Attributes complete_attributes(Op op, const Attributes& given);
Inferred infer(const Signature& signature);
Signature signature_of(const Node& node);

/// Returns what is known about each element of a short integer vector or scalar.
std::optional<Contents> contents_of(const Facts& facts);
/// Returns the contents as integers if every element is a constant.
std::optional<Ints> constant_contents(const std::optional<Contents>& contents);

}  // namespace graphferry::ir
