#include "frontends/user/mapping_steps.h"

#include <set>

#include "frontends/common/op_view.h"
#include "frontends/onnx/onnx.h"
#include "support/error.h"
#include "support/suggest.h"

namespace graphferry::frontends::user {
namespace {

namespace onnx = frontends::onnx;
using common::OpView;
using ir::Value;
using ir::Values;
using mappings::Document;
using mappings::ImportRow;

/// Numbers or text that a step is given: an attribute of the source operator, or a literal.
struct Setting {
  std::optional<ir::Attribute> of(OpView& op) const {
    return attribute.empty()   ? literal
           : op.has(attribute) ? std::optional(op[attribute])
                               : std::nullopt;
  }

  std::string attribute = {};
  std::optional<ir::Attribute> literal = {};
};

/// An operand of a step: a named tensor, or else a setting. If it has neither, it is omitted.
struct Operand {
  std::string tensor = {};
  Setting setting = {};
  std::optional<ir::DType> dtype = {};
};

struct Step {
  std::string location;
  std::string type;
  const ImportRow* row = nullptr;
  std::vector<Operand> operands = {};
  std::vector<std::pair<std::string, Setting>> attributes = {};
  support::Strings results = {};
};

bool is_text(const ir::Attribute& value) {
  return value.is_text() || std::holds_alternative<support::Strings>(value.storage());
}

class StepParser {
 public:
  StepParser(const ImportRow& row, int64_t opset)
      : row_(row), opset_(opset), tensors_(row.inputs.begin(), row.inputs.end()) {}

  std::vector<Step> parse(const Document& specs) {
    std::vector<Step> steps;
    for (const Document& spec : specs.items()) steps.push_back(parse_step(spec));
    for (const std::string& output : row_.outputs) {
      if (!tensors_.contains(output)) specs.fail("no step gives the output " + output);
    }
    return steps;
  }

 private:
  Step parse_step(const Document& spec) {
    spec.allow_keys({"onnx", "inputs", "outputs", "attrs"});
    if (!spec["onnx"]) spec.fail("a step needs onnx, the name of an ONNX operator");
    Step step = {spec.location(), spec["onnx"].text(), &find_row(spec["onnx"])};
    step.operands = spec["inputs"]
                        ? support::map(spec["inputs"].items(),
                                       [&](const Document& x) { return parse_operand(x); })
                        : support::map(row_.inputs, [](const auto& x) { return Operand{x}; });
    for (const Document& attribute : spec["attrs"].entries())
      step.attributes.emplace_back(attribute.key(), parse_attribute(attribute, step));
    step.results = spec["outputs"] ? parse_names(spec["outputs"]) : row_.outputs;
    for (const std::string& name : step.results) {
      if (row_.find_argument(name) != nullptr || !tensors_.insert(name).second)
        spec.fail(name + " is defined twice; give each step's outputs names of their own");
    }
    const auto fits = [](size_t count, const support::Strings& slots) {
      return count <= slots.size() || support::contains(slots, "rest");
    };
    if (!fits(step.operands.size(), step.row->inputs))
      spec.fail(fmt::format("{} has only {} input(s)", step.type, step.row->inputs.size()));
    if (!fits(step.results.size(), step.row->outputs))
      spec.fail(fmt::format("{} has only {} output(s)", step.type, step.row->outputs.size()));
    return step;
  }

  const ImportRow& find_row(const Document& type) const {
    if (support::contains(support::Strings{"If", "Loop", "Scan"}, type.text()))
      type.fail(type.text() + " needs a subgraph, which a step can't have");
    if (const ImportRow* row = onnx::table().find(type.text(), opset_)) return *row;
    support::Strings known;
    for (const ImportRow& row : onnx::table().rows())
      known = support::concatenated(std::move(known), row.names);
    type.fail(fmt::format("'{}' is not an ONNX operator that is supported{}", type.text(),
                          support::suggest(type.text(), known)));
  }

  Operand parse_operand(const Document& spec) const {
    if (!spec) return {};
    if (!spec.is_map()) {
      const bool is_tensor = !spec.is_list() && tensors_.contains(spec.text());
      return is_tensor ? Operand{spec.text()} : Operand{"", parse_numbers(spec)};
    }
    spec.allow_keys({"value", "type"});
    if (!spec["value"] || !spec["type"]) spec.fail("a constant needs both value and type");
    const std::optional<ir::DType> dtype = ir::find_dtype(spec["type"].text());
    if (!dtype) spec["type"].fail("there is no element type " + spec["type"].text());
    return {"", parse_numbers(spec["value"]), dtype};
  }

  Setting parse_numbers(const Document& spec) const {
    if (!spec.is_list() && row_.find_argument(spec.text()) != nullptr) return {spec.text()};
    const ir::Attribute literal = spec.value();
    if (is_text(literal)) {
      spec.fail(literal.to_string() +
                " is not a number, an input, an attribute or the output of an earlier step");
    }
    return {"", literal};
  }

  Setting parse_attribute(const Document& spec, const Step& step) const {
    const auto reads_it = [&](const mappings::Argument& argument) {
      return support::contains(argument.sources, spec.key());
    };
    if (std::ranges::none_of(step.row->arguments, reads_it) &&
        !support::contains(step.row->ignored, spec.key()))
      spec.fail(fmt::format("{} has no attribute {} that is supported", step.type, spec.key()));
    if (!spec) spec.fail(spec.key() + " has no value");
    if (!spec.is_map()) return {"", spec.value()};
    spec.allow_keys({"from"});
    if (row_.find_argument(spec["from"].text()) == nullptr)
      spec.fail(fmt::format("'{}' is not among the row's attrs", spec["from"].text()));
    return {spec["from"].text()};
  }

  const ImportRow& row_;
  int64_t opset_;
  std::set<std::string> tensors_;
};

/// Builds the steps for one occurrence of the source operator.
class Expansion {
 public:
  explicit Expansion(OpView& op) : op_(op) {
    for (const std::string& slot : op.source().row->inputs) tensors_[slot] = op.inputs(slot);
  }

  void add(const Step& step) {
    Values operands;
    for (const Operand& operand : step.operands) {
      const Values some =
          operand.tensor.empty() ? Values{constant(operand, step)} : tensors_.at(operand.tensor);
      operands = support::concatenated(std::move(operands), some.empty() ? Values(1) : some);
    }
    ir::Attributes attributes;
    for (const auto& [name, setting] : step.attributes) {
      if (const std::optional<ir::Attribute> value = setting.of(op_)) attributes.set(name, *value);
    }
    const Values results = onnx::build(op_.translator(), step.type, *step.row, operands, attributes,
                                       step.results.size());
    for (size_t i = 0; i < step.results.size(); ++i) {
      if (i >= results.size() || !results[i]) support::refuse("its output {} is not supported", i);
      tensors_[step.results[i]] = {results[i]};
    }
  }

  Value output(const std::string& slot) const {
    const Values& given = tensors_.at(slot);
    if (given.size() != 1 || op_.output_count(slot) > 1)
      support::refuse("{}: the output {} must be one tensor", op_.source().row->location, slot);
    return given[0];
  }

 private:
  Value constant(const Operand& operand, const Step& step) {
    const std::optional<ir::Attribute> value = operand.setting.of(op_);
    if (!value) return {};
    const ir::Tensor numbers = value->tensor();
    const bool is_index_list = numbers.rank() > 0 && numbers.dtype() == ir::DType::Int64;
    const ir::DType dtype = operand.dtype   ? *operand.dtype
                            : is_index_list ? ir::DType::Int64
                                            : first_numeric_type(step).value_or(ir::DType::Float32);
    const ir::Tensor typed = numbers.cast(dtype);
    support::require(is_float(dtype) || typed.to_floats() == numbers.to_floats(),
                     "{} can't be represented as {}", value->to_string(), name_of(dtype));
    return op_.builder().constant(typed);
  }

  std::optional<ir::DType> first_numeric_type(const Step& step) const {
    for (const Operand& operand : step.operands) {
      if (operand.tensor.empty()) continue;
      for (const Value x : tensors_.at(operand.tensor)) {
        if (x.dtype() != ir::DType::Bool) return x.dtype();
      }
    }
    return std::nullopt;
  }

  OpView& op_;
  /// Maps each name to its tensors. A slot of the source operator may hold any number of them.
  std::map<std::string, Values> tensors_;
};

Values expand(const std::vector<Step>& steps, OpView& op) {
  const common::SourceOp& source = op.source();
  if (!source.blocks.empty())
    support::refuse("{}: the operator has subgraphs, which steps can't express",
                    source.row->location);
  Expansion expansion(op);
  for (const Step& step : steps)
    support::with_location(fmt::format("{}: {}", step.location, step.type),
                           [&] { expansion.add(step); });
  op.translator().warn(fmt::format(
      "{} uses the mapping at {}, which only a recording from the source framework can confirm",
      source.type, source.row->location));
  return support::map(source.row->outputs,
                      [&](const auto& slot) { return expansion.output(slot); });
}

}  // namespace

std::function<Values(OpView&)> parse_steps(const Document& steps, const ImportRow& row,
                                           int64_t opset) {
  // The steps are shared, because a table has a copy of the row for each of its names.
  const auto parsed =
      std::make_shared<const std::vector<Step>>(StepParser(row, opset).parse(steps));
  return [parsed](OpView& op) { return expand(*parsed, op); };
}

support::Strings parse_names(const Document& names) {
  constexpr size_t kMaxNames = 100;
  const support::Strings all = names.texts();
  if (all.size() > kMaxNames) names.fail(fmt::format("it has more than {} names", kMaxNames));
  std::set<std::string> seen;
  for (const std::string& name : all) {
    if (name.empty()) names.fail("a name is empty");
    if (!seen.insert(name).second) names.fail(name + " is given twice");
  }
  return all;
}

}  // namespace graphferry::frontends::user
