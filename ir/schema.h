#pragma once

#include <span>
#include <vector>

#include "ir/graph.h"

namespace graphferry::ir {

/// One use of an operator, as inference sees it. The builder passes what is known before the run;
/// the evaluator passes the real operands, so that no kernel has to work out a shape.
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
  /// The attribute "axis", counted from the front of the first operand.
  int64_t axis() const;
  /// A text attribute that must be one of `choices`.
  const std::string& choice(std::string_view name, const Strings& choices) const;
  const Region& region(size_t index) const;

  /// Fails unless the operands from `first` on, as far as they are present, share an element type.
  void require_same_dtype(size_t first = 0, size_t end = SIZE_MAX) const;
  void require_float(size_t input = 0) const;
  void require_integer(size_t input) const;
  /// Fails if the operand is present, and can't have this shape.
  void require_shape(size_t input, const Shape& expected) const;

 private:
  Op op_;
  std::vector<const Facts*> inputs_;
  const Attributes& attributes_;
  std::span<const Region> regions_;
};

/// The facts of each output.
using Inferred = std::vector<Facts>;

struct AttributeSpec {
  enum class Presence { Defaulted, Required, Optional };

  const char* name;
  /// Also fixes the attribute's kind, even where it is not a default.
  Attribute value;
  Presence presence = Presence::Defaulted;
};

struct Schema {
  static constexpr size_t kVariadic = SIZE_MAX;

  Op op;
  size_t required_inputs;
  size_t max_inputs;
  /// Checks the operands, so that kernels needn't, and tells what comes out.
  Inferred (*infer)(const Signature&);
  std::vector<AttributeSpec> attributes = {};
};

const Schema& schema_of(Op op);
/// The attributes in the schema's order and kinds, defaults included. Fails on an unknown one.
Attributes complete_attributes(Op op, const Attributes& given);
Inferred infer(const Signature& signature);
Signature signature_of(const Node& node);

/// For a short integer vector or scalar: its elements, each as far as it is known.
std::optional<Contents> contents_of(const Facts& facts);
/// The same, if every element is a constant.
std::optional<Ints> constant_contents(const std::optional<Contents>& contents);

}  // namespace graphferry::ir
