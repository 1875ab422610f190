#include "mappings/export_table.h"

namespace graphferry::mappings {
namespace {

ExportOperand parse_operand(const Document& spec) {
  using Kind = ExportOperand::Kind;
  if (!spec) return {Kind::Absent};
  if (spec.is_map()) {
    spec.allow_keys({"scalar"});
    return {Kind::Scalar, 0, spec["scalar"].text()};
  }
  if (spec.value().is_text()) return {Kind::Vector, 0, spec.text()};
  return {Kind::Input, static_cast<size_t>(spec.integer_or(0))};
}

ExportRow parse_row(const Document& spec, const Document& type_sets) {
  spec.allow_keys({"ir", "since", "until", "types", "typed", "operands", "from_inputs", "implied",
                   "always", "words", "fills_gaps"});
  ExportRow row;
  row.since = spec["since"].integer_or(row.since);
  row.until = spec["until"].integer_or(row.until);
  row.types = element_types(spec["types"], type_sets);
  row.typed = spec["typed"].integer_or(0);
  row.operands = support::map(spec["operands"].children(), parse_operand);
  for (const Document& entry : spec["from_inputs"].children()) {
    row.from_inputs[entry.key()] = entry.integer_or(0);
  }
  row.implied = spec["implied"].values();
  row.always = spec["always"].texts();
  row.words = spec["words"].values();
  row.fills_gaps = spec["fills_gaps"] && spec["fills_gaps"].value().flag();
  return row;
}

}  // namespace

std::vector<ir::DType> element_types(const Document& spec, const Document& type_sets) {
  std::vector<ir::DType> types;
  for (const std::string& word : spec.texts()) {
    for (const std::string& name :
         type_sets[word] ? type_sets[word].texts() : support::Strings{word}) {
      const std::optional<ir::DType> dtype = ir::find_dtype(name);
      if (!dtype) spec.fail("there is no element type " + name);
      types.push_back(*dtype);
    }
  }
  return types;
}

ExportTable::ExportTable(const Document& file) {
  file.allow_keys({"type_sets", "ops"});
  for (const Document& spec : file["ops"].children()) {
    for (const std::string& name : spec["ir"].texts()) {
      const std::optional<ir::Op> op = ir::find_op(name);
      if (!op) spec.fail("the IR has no operator " + name);
      rows_.emplace(*op, parse_row(spec, file["type_sets"]));
    }
  }
}

std::vector<const ExportRow*> ExportTable::rows_for(ir::Op op, int64_t version) const {
  std::vector<const ExportRow*> rows;
  for (auto [entry, end] = rows_.equal_range(op); entry != end; ++entry) {
    const ExportRow& row = entry->second;
    if (row.since <= version && version <= row.until) rows.push_back(&row);
  }
  return rows;
}

}  // namespace graphferry::mappings
