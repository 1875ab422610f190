#include "frontends/onnx/kept_operators.h"

#include "ir/custom_op.h"
#include "support/utf8.h"

namespace graphferry::frontends::onnx {

bool KeptOperators::includes(OpView& view, const Values& results) const {
  const common::SourceOp& op = view.source();
  if (!op.verbatim || op.verbatim->inputs.empty()) return false;
  const common::Verbatim& verbatim = *op.verbatim;
  if (program_.optional_inputs.contains(verbatim.inputs[0])) {
    if (!op.type.starts_with("Optional"))
      refuse("it reads an optional input without taking its element");
    return true;
  }
  const auto is_computed_tensor = [](Value y) {
    return !y || (y.type().has_rank() && !y.type().is_sequence());
  };
  const auto is_widened = [&](const std::string& name) { return program_.widened.contains(name); };
  const auto is_used = [&](const std::string& slot) {
    return op.inputs.contains(slot) || op.outputs.contains(slot);
  };
  if (!std::ranges::all_of(results, is_computed_tensor) ||
      std::ranges::any_of(concatenated(verbatim.inputs, verbatim.outputs), is_widened) ||
      (view.has("kept_without") && std::ranges::any_of(view["kept_without"].texts(), is_used))) {
    return false;
  }
  if (program_.packed_weights.contains(verbatim.inputs[0])) return true;
  // Some forms of these operators are the IR's own.
  if (op.row->is_on("kept_unless_native"))
    return results[0].producer() != find_op(verbatim.name) &&
           (!results[0].constant() || op.row->lowering == "dequantize");
  if (view.has("kept_from_size")) {
    const Dim size = element_count(translator_.read(verbatim.inputs[0]).shape());
    if (size.is_constant() && size.value() < view["kept_from_size"].integer()) return false;
  }
  return op.row->is_on("kept");
}

Values KeptOperators::build(const common::SourceOp& op, const Values& defined) {
  const common::Verbatim& verbatim = op.verbatim.value();
  CustomOp custom = {verbatim.domain, verbatim.version, verbatim.name, op.attributes, {}};
  custom.attributes.erase(kNarrowType);
  Values operands;
  for (const std::string& input : verbatim.inputs) {
    const auto weight = program_.packed_weights.find(input);
    if (weight == program_.packed_weights.end()) {
      operands.push_back(input.empty() ? Value() : translator_.read(input));
      continue;
    }
    custom.packed[std::ssize(operands)] = concatenated({weight->second.type}, weight->second.shape);
    Value& bytes = packed_values_[input];
    if (!bytes) bytes = translator_.builder().weight(escape_non_utf8(input), weight->second.bytes);
    operands.push_back(bytes);
  }
  for (size_t i = 0; i < verbatim.outputs.size(); ++i) {
    if (verbatim.outputs[i].empty()) custom.omitted_results.push_back(std::ssize(custom.results));
    if (!verbatim.outputs[i].empty() && (i >= defined.size() || !defined[i])) return defined;
    custom.results.push_back(verbatim.outputs[i].empty() ? defined[0].type() : defined[i].type());
  }
  return translator_.builder().emit(Op::Custom, operands, custom.encode());
}

}  // namespace graphferry::frontends::onnx
