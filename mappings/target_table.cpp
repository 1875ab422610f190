#include "mappings/target_table.h"

#include "ir/schema.h"
#include "mappings/export_table.h"

namespace graphferry::mappings {
namespace {

Range parse_range(const Document& spec) {
  if (!spec) return {};
  const support::Ints ends = spec.value().ints();
  return {ends.front(), ends.back()};
}

TensorLimits parse_limits(const Document& spec, const Document& type_sets) {
  const auto is_on = [&](const char* key) { return spec[key] && spec[key].value().flag(); };
  return {element_types(spec["types"], type_sets), parse_range(spec["ranks"]), is_on("static"),
          is_on("nonempty"), is_on("or_one_element")};
}

TargetRow parse_row(const Document& spec, const Document& type_sets) {
  spec.allow_keys({"ir", "types", "ranks", "static", "typed", "constant", "absent", "attributes"});
  const auto indices = [&](const char* key) {
    return spec[key] ? spec[key].value().ints() : support::Ints();
  };
  TargetRow row = {parse_limits(spec, type_sets),
                   static_cast<size_t>(spec["typed"].integer_or(0)),
                   indices("constant"),
                   indices("absent"),
                   {}};
  for (const Document& entry : spec["attributes"].entries()) {
    row.attributes[entry.key()] = entry.is_list()
                                      ? support::map(entry.items(), std::mem_fn(&Document::value))
                                      : std::vector{entry.value()};
  }
  return row;
}

std::vector<ir::Attribute> elements_of(const ir::Attribute& value) {
  if (const auto* texts = std::get_if<support::Strings>(&value.storage()))
    return {texts->begin(), texts->end()};
  if (const auto* numbers = std::get_if<support::Ints>(&value.storage()))
    return {numbers->begin(), numbers->end()};
  return {value};
}

const std::map<std::string, TargetTable>& tables() {
  static const std::map<std::string, TargetTable> all = [] {
    std::map<std::string, TargetTable> found;
    for (const Document& file : Document::embedded("targets/"))
      found.emplace(file["target"] ? file["target"].text() : "", file);
    return found;
  }();
  return all;
}

}  // namespace

std::string TensorLimits::violation(const ir::Type& type) const {
  if (!types.empty() && !support::contains(types, type.dtype()))
    return fmt::format("of {}", name_of(type.dtype()));
  if (!type.has_rank())
    return is_static || ranks.highest != INT64_MAX ? "whose rank depends on the data" : "";
  if (!ranks.contains(type.rank()) && !(takes_one_element && element_count(type.shape()) == 1))
    return fmt::format("of rank {}", type.rank());
  if (is_static && !static_shape(type.shape())) return "with a dynamic shape";
  return is_nonempty && support::contains(type.shape(), 0) ? "that are empty" : "";
}

std::string TargetRow::violation(const ir::Node& node, const ir::Values& inputs) const {
  for (const auto& [name, allowed] : attributes) {
    if (node.attributes.find(name) == nullptr) continue;
    for (const ir::Attribute& given : elements_of(node.attributes[name])) {
      if (std::ranges::none_of(allowed, [&](const auto& value) { return given.same_as(value); }))
        return fmt::format("with {} = {}", name, node.attributes[name].to_string());
    }
  }
  for (int64_t i = 0; i < std::ssize(inputs); ++i) {
    if (!inputs[i]) continue;
    const std::string_view operand = schema_of(node.op).operand(i).name;
    if (support::contains(absent, i)) return fmt::format("with the operand '{}'", operand);
    if (support::contains(constant, i) && !inputs[i].constant())
      return fmt::format("whose operand '{}' is computed", operand);
  }
  return typed < inputs.size() && inputs[typed] ? limits.violation(inputs[typed].type()) : "";
}

support::Strings TargetTable::names() {
  support::Strings all = support::map(tables(), [](const auto& entry) { return entry.first; });
  std::erase(all, "");
  return all;
}

const TargetTable& TargetTable::named(const std::string& name) { return tables().at(name); }

TargetTable::TargetTable(const Document& file)
    : runtime(file["runtime"].text()),
      opsets(parse_range(file["opsets"])),
      default_opset(file["opset"].integer_or(0)),
      nms(file["nms"].text()),
      inputs(parse_limits(file["inputs"], file["type_sets"])),
      outputs(parse_limits(file["outputs"], file["type_sets"])),
      tensors(parse_limits(file["tensors"], file["type_sets"])),
      rewrites(file["rewrites"].texts()) {
  file.allow_keys({"target", "runtime", "opsets", "opset", "nms", "inputs", "outputs", "tensors",
                   "rewrites", "type_sets", "ops"});
  for (const char* key : {"inputs", "outputs", "tensors"}) {
    if (file[key]) file[key].allow_keys({"types", "ranks", "or_one_element", "static", "nonempty"});
  }
  for (const Document& spec : file["ops"].items()) {
    for (const std::string& name : spec["ir"].texts()) {
      const std::optional<ir::Op> op = ir::find_op(name);
      if (!op) spec.fail("the IR has no operator " + name);
      rows_.emplace(*op, parse_row(spec, file["type_sets"]));
    }
  }
}

std::string TargetTable::violation(const ir::Node& node, const ir::Values& operands) const {
  if (rows_.empty() || node.op == ir::Op::Custom) return "";
  std::string first;
  for (auto [entry, end] = rows_.equal_range(node.op); entry != end; ++entry) {
    const std::string difference = entry->second.violation(node, operands);
    if (difference.empty()) return "";
    if (first.empty()) first = " " + difference;
  }
  return fmt::format("has no {}{}", name_of(node.op), first);
}

}  // namespace graphferry::mappings
