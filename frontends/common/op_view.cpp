#include "frontends/common/op_view.h"

#include "ir/build/layout.h"
#include "ir/schema.h"
#include "support/error.h"

namespace graphferry::frontends::common {

using ir::Value;
using ir::Values;

namespace {

int64_t bounded(int64_t value) {
  constexpr int64_t kMaxMagnitude = int64_t{1} << 31;
  if (value < -kMaxMagnitude || value > kMaxMagnitude)
    support::refuse("it has an attribute value of {}, but the limit is 2^31 in magnitude", value);
  return value;
}

}  // namespace

int64_t Setting::integer() const { return bounded(Attribute::integer()); }

support::Ints Setting::ints() const { return support::map(Attribute::ints(), bounded); }

Values OpView::inputs(std::string_view slot) {
  read_.emplace(slot);
  const auto found = op_.inputs.find(slot);
  if (found == op_.inputs.end()) return {};
  return support::map(found->second,
                      [&](const std::string& variable) { return translator_.read(variable); });
}

Value OpView::optional_input(std::string_view slot) {
  const Values values = inputs(slot);
  support::require(values.size() <= 1, "the input {} has {} tensors", slot, values.size());
  return values.empty() ? Value() : values[0];
}

Value OpView::input(std::string_view slot) {
  const Value value = optional_input(slot);
  support::require(bool(value), "the input {} is missing", slot);
  return value;
}

int64_t OpView::output_count(std::string_view slot) const {
  const auto found = op_.outputs.find(slot);
  return found == op_.outputs.end() ? 0 : std::ssize(found->second);
}

const mappings::Argument& OpView::argument(std::string_view name) const {
  const mappings::Argument* found = op_.row->find_argument(name);
  if (found == nullptr)
    support::fail("{}: the row lacks the attribute {}", op_.row->location, name);
  return *found;
}

std::string_view OpView::source_of(std::string_view name) {
  std::string_view chosen;
  for (const std::string& source : argument(name).sources) {
    read_.insert(source);
    const ir::Attribute* attribute = op_.attributes.find(source);
    // Files store unused attributes with an empty value.
    const bool is_blank = attribute == nullptr || attribute->is_empty_list() ||
                          (attribute->is_text() && attribute->text().empty());
    if (chosen.empty() && (op_.inputs.contains(source) || !is_blank)) chosen = source;
  }
  for (const std::string& source : argument(name).sources) {
    if (chosen.empty() && op_.attributes.find(source) != nullptr) chosen = source;
  }
  return chosen;
}

bool OpView::has(std::string_view name) {
  return op_.row->find_argument(name) != nullptr &&
         (!source_of(name).empty() || argument(name).fallback);
}

Values OpView::tensors(std::string_view name) { return inputs(source_of(name)); }

Setting OpView::operator[](std::string_view name) {
  const mappings::Argument& spec = argument(name);
  const std::string_view source = source_of(name);
  if (op_.inputs.contains(source)) {
    const ir::Tensor values = vector(name, inputs(source)[0].dtype()).constant();
    if (!values) support::refuse("{} must be a constant, but depends on the model's inputs", name);
    return Setting(is_float(values.dtype()) ? ir::Attribute(values.to_floats()) : values.to_ints());
  }
  support::require(!source.empty() || spec.fallback, "the attribute {} is missing", name);
  const ir::Attribute& value = source.empty() ? *spec.fallback : op_.attributes[source];
  const ir::Attribute* word = value.is_text() ? spec.words.find(value.text()) : nullptr;
  return Setting(word == nullptr ? value : *word);
}

Value OpView::vector(std::string_view name, ir::DType dtype) {
  const Values parts = tensors(name);
  if (parts.empty()) return flatten(builder().constant((*this)[name].tensor().cast(dtype)));
  if (parts.size() == 1) return flatten(cast(parts[0], dtype));
  // Each tensor of a list holds one number, even if its shape doesn't show that.
  return concat(support::map(parts, [&](Value part) { return reshape(cast(part, dtype), {1}); }),
                0);
}

Value OpView::scalar(std::string_view name, ir::DType dtype) {
  const Values parts = tensors(name);
  return reshape(parts.size() == 1 ? cast(parts[0], dtype) : vector(name, dtype), {});
}

ir::Op OpView::op_named_by(std::string_view name) const {
  const ir::Attribute* value = row().find_switch(name);
  const std::optional<ir::Op> op = value == nullptr ? std::nullopt : ir::find_op(value->text());
  if (!op) support::internal_error("{}: {} must name an IR operator", row().location, name);
  return *op;
}

ir::Attributes OpView::attributes_for(ir::Op op) {
  ir::Attributes attributes;
  for (const ir::AttributeSpec& spec : schema_of(op).attributes) {
    if (has(spec.name)) attributes.set(spec.name, (*this)[spec.name]);
  }
  return attributes;
}

Values OpView::emit_row() {
  if (row().steps) return row().steps(*this);
  return emit_row([&](const std::string& slot) { return inputs(slot); });
}

Values OpView::emit_row(const std::function<Values(const std::string& slot)>& read_slot) {
  const mappings::ImportRow& row = *op_.row;
  Values operands;
  for (const mappings::Operand& operand : row.operands) {
    // Constants and arguments are scalars of the first operand's type.
    if (operand.name.empty()) {
      operands.push_back(scalar_like(operands.at(0), operand.constant));
    } else if (row.find_argument(operand.name) != nullptr) {
      operands.push_back(has(operand.name) ? scalar(operand.name, operands.at(0).dtype())
                                           : Value());
    } else {
      const Values values = read_slot(operand.name);
      operands = support::concatenated(operands, values.empty() ? Values(1) : values);
    }
  }
  return builder().emit(*row.op, operands, attributes_for(*row.op));
}

void OpView::refuse_unread() const {
  for (const mappings::Argument& spec : op_.row->arguments) {
    for (const std::string& source : spec.sources) {
      const ir::Attribute* value = op_.attributes.find(source);
      if (value == nullptr || read_.contains(source) || support::contains(op_.row->ignored, source))
        continue;
      if (!spec.fallback || !spec.fallback->same_as(*value)) {
        support::refuse("the attribute {} = {} is not supported", source, value->to_string());
      }
    }
  }
  for (const auto& [slot, variables] : op_.inputs) {
    if (!read_.contains(slot) && !support::contains(op_.row->ignored, slot)) {
      support::refuse("the input {} is not supported", slot);
    }
  }
}

void OpView::finish(const Values& results) {
  refuse_unread();
  // An output that we don't compute is an obstacle only if another operator reads it. An output
  // that names an existing variable is state, such as a running mean, which inference doesn't
  // change.
  for (const auto& [slot, variables] : op_.outputs) {
    for (const std::string& variable : variables) {
      if (translator_.find(variable) != nullptr) continue;
      translator_.scopes_.back()[variable].why_missing =
          fmt::format("the output {} of {}, which is not supported", slot, op_.type);
    }
  }
  size_t next = 0;
  for (const std::string& slot : op_.row->outputs) {
    const auto found = op_.outputs.find(slot);
    for (const std::string& variable :
         found == op_.outputs.end() ? support::Strings(1) : found->second) {
      if (next < results.size() && !variable.empty()) translator_.write(variable, results[next]);
      ++next;
    }
  }
}

}  // namespace graphferry::frontends::common
