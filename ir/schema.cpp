#include "ir/schema.h"

#include "ir/custom_op.h"
#include "ir/ops/families.h"
#include "support/limits.h"

namespace graphferry::ir {

std::string_view Signature::operand_name(size_t input) const {
  return schema_of(op_).operand(input).name;
}

const Facts& Signature::facts(size_t input) const {
  if (!has(input)) fail("the operand '{}' is missing", operand_name(input));
  return *inputs_[input];
}

const Shape& Signature::shape(size_t input, int64_t rank) const {
  if (type(input).rank() != rank) {
    fail("the operand '{}' is {}, but must have rank {}", operand_name(input),
         to_string(type(input)), rank);
  }
  return shape(input);
}

std::optional<Contents> Signature::contents(size_t input) const {
  return contents_of(facts(input));
}

Contents Signature::contents(size_t input, size_t length) const {
  require_integer(input);
  Contents known = contents(input).value_or(Contents(length));
  require(known.size() == length, "the operand '{}' has {} elements, but must have {}",
          operand_name(input), known.size(), length);
  return known;
}

int64_t Signature::axis() const {
  return normalize_axis(attributes_["axis"].integer(), type(0).rank());
}

const std::string& Signature::choice(std::string_view name, const Strings& choices) const {
  const std::string& text = attributes_[name].text();
  if (!contains(choices, text))
    refuse("{} '{}' is not supported; use one of {}", name, text, join(choices));
  return text;
}

const Region& Signature::region(size_t index) const {
  require(index < regions_.size(), "region {} is missing", index);
  return regions_[index];
}

void Signature::require_same_dtype(size_t first, size_t end) const {
  for (size_t input = first + 1; input < std::min(end, input_count()); ++input) {
    if (has(input) && dtype(input) != dtype(first)) {
      fail("operands of types {} and {} can't be combined", name_of(dtype(first)),
           name_of(dtype(input)));
    }
  }
}

void Signature::require_float(size_t input) const {
  if (!is_float(dtype(input)))
    refuse("{} of {} is not defined", name_of(op_), name_of(dtype(input)));
}

void Signature::require_integer(size_t input) const {
  require(is_integer(dtype(input)), "the operand '{}' is {}, but must hold integers",
          operand_name(input), name_of(dtype(input)));
}

void Signature::require_shape(size_t input, const Shape& expected) const {
  if (!has(input) || !type(input).has_rank()) return;
  if (!std::ranges::equal(shape(input), expected, std::not_fn(provably_differ))) {
    fail("the operand '{}' has shape {}, but must have {}", operand_name(input),
         to_string(shape(input)), to_string(expected));
  }
}

size_t Schema::min_inputs() const {
  using enum OperandSpec::Arity;
  return std::ranges::count_if(operands, [](const OperandSpec& spec) {
    return spec.arity == Required || spec.arity == OneOrMore;
  });
}

size_t Schema::max_inputs() const {
  using enum OperandSpec::Arity;
  const bool repeats = !operands.empty() &&
                       (operands.back().arity == OneOrMore || operands.back().arity == ZeroOrMore);
  return repeats ? SIZE_MAX : operands.size();
}

const OperandSpec& Schema::operand(size_t index) const {
  return operands.at(std::min(index, operands.size() - 1));
}

const Schema& schema_of(Op op) {
  static const Schemas schemas = [] {
    Schemas all;
    for (auto family : {elementwise_schemas, layout_schemas, indexing_schemas, reduction_schemas,
                        layer_schemas, vision_schemas, control_schemas}) {
      all = concatenated(all, family());
    }
    std::ranges::sort(all, {}, &Schema::op);
    if (map(all, [](const Schema& schema) { return schema.op; }) != all_ops())
      internal_error("each operator in ir/op.def needs exactly one schema");
    return all;
  }();
  return schemas[static_cast<size_t>(op)];
}

bool has_trait(Op op, Trait trait) { return schema_of(op).traits.contains(trait); }

bool is_data_operand(Op op, size_t index) {
  return schema_of(op).operand(index).role == OperandSpec::Role::Data;
}

Values data_operands(const Node& node) {
  Values data;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] && is_data_operand(node.op, i)) data.push_back(node.inputs[i]);
  }
  return data;
}

Attributes complete_attributes(Op op, const Attributes& given) {
  const std::vector<AttributeSpec>& specs = schema_of(op).attributes;
  Attributes complete;
  for (const Attributes::Entry& entry : given) {
    if (op == Op::Custom && entry.first.starts_with(CustomOp::kPrefix)) {
      complete.set(entry.first, entry.second);
      continue;
    }
    const auto declares = [&](const AttributeSpec& spec) { return spec.name == entry.first; };
    require(std::ranges::any_of(specs, declares), "{} has no attribute '{}'", name_of(op),
            entry.first);
  }
  for (const AttributeSpec& spec : specs) {
    if (given.find(spec.name) != nullptr || spec.presence == AttributeSpec::Presence::Required) {
      complete.set(spec.name, given[spec.name].like(spec.value));
    } else if (spec.presence == AttributeSpec::Presence::Defaulted) {
      complete.set(spec.name, spec.value);
    }
  }
  return complete;
}

Inferred infer(const Signature& signature) {
  const Schema& schema = schema_of(signature.op());
  require(signature.input_count() <= schema.max_inputs(), "{} takes at most {} operands, not {}",
          name_of(schema.op), schema.max_inputs(), signature.input_count());
  const size_t required = schema.min_inputs();
  for (size_t input = 0; input < std::max(required, signature.input_count()); ++input) {
    if (input >= required && !signature.has(input)) continue;
    require(signature.type(input).is_sequence() == takes_sequence(signature, input),
            "the operand '{}' of {} can't be a {}", schema.operand(input).name, name_of(schema.op),
            signature.type(input).is_sequence() ? "sequence" : "tensor");
  }
  return schema.infer(signature);
}

Signature signature_of(const Node& node) {
  return {node.op, map(node.inputs, [](Value input) { return input ? &input.facts() : nullptr; }),
          node.attributes, node.regions};
}

std::optional<Contents> contents_of(const Facts& facts) {
  const Type& type = facts.type;
  if (facts.contents) return facts.contents;
  if (!is_integer(type.dtype()) || type.is_sequence() || !type.has_rank() || type.rank() > 1) {
    return std::nullopt;
  }
  const Dim length = element_count(type.shape());
  // The limit fits Pad's two numbers per axis. Split may have more parts, and reads them directly.
  if (!length.is_constant() || length.value() > 2 * limits::kRank) return std::nullopt;
  if (!facts.constant) return Contents(length.value());
  return map(facts.constant.to_ints(), [](int64_t value) { return std::optional<Dim>(value); });
}

std::optional<Ints> constant_contents(const std::optional<Contents>& contents) {
  if (!contents) return std::nullopt;
  Ints values;
  for (const std::optional<Dim>& element : *contents) {
    if (!element || !element->is_constant()) return std::nullopt;
    values.push_back(element->value());
  }
  return values;
}

}  // namespace graphferry::ir
