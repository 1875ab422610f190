#include "backends/paddle/table.h"

#include "mappings/export_table.h"

namespace graphferry::backends::paddle {
namespace {

using mappings::Document;

/// The maximum rank of a Paddle tensor.
constexpr int64_t kMaxRank = 9, kMaxRankInLite = 6;

std::optional<Kind> find_kind(const std::string& word) {
  static const std::map<std::string, Kind> kinds = {
      {"flag", Kind::Flag},       {"int", Kind::Int},           {"long", Kind::Long},
      {"float", Kind::Float},     {"double", Kind::Double},     {"text", Kind::Text},
      {"ints", Kind::Ints},       {"longs", Kind::Longs},       {"floats", Kind::Floats},
      {"doubles", Kind::Doubles}, {"dtype", Kind::ElementType}, {"shape", Kind::Shape},
      {"place", Kind::Place},
  };
  const auto found = kinds.find(word);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

SettingSpec parse_setting(const Document& spec) {
  if (spec.is_map()) {
    spec.allow_keys({"kind", "from", "value"});
    const std::optional<Kind> kind = find_kind(spec["kind"].text());
    if (!kind) spec.fail("there is no kind " + spec["kind"].text());
    if (spec["from"]) return {spec.key(), *kind, spec["from"].text(), std::nullopt};
    return {spec.key(), *kind, "", spec["value"].value()};
  }
  if (const std::optional<Kind> kind = find_kind(spec.text())) {
    if (kind == Kind::Place) return {spec.key(), *kind, "", 0};
    return {spec.key(), *kind, spec.key(), std::nullopt};
  }
  const ir::Attribute value = spec.value();
  const Kind kind = spec.text() == "true" || spec.text() == "false"   ? Kind::Flag
                    : value.is_text()                                 ? Kind::Text
                    : std::holds_alternative<double>(value.storage()) ? Kind::Float
                                                                      : Kind::Int;
  return {spec.key(), kind, "", value};
}

bool is_in_format(const Document& spec, Format format) {
  if (format == Format::Lite) return static_cast<bool>(spec["lite"]);
  return !spec["only"] || spec["only"].text() == (format == Format::Json ? "json" : "protobuf");
}

Row parse_row(const Document& spec, const Document& type_sets, Format format) {
  const auto in_format = [&](const std::string& key) -> const Document& {
    const Document& own = spec[key == "op" ? "pir" : "pir_" + key];
    return format == Format::Json && own ? own : spec[key];
  };
  Row row;
  row.key = spec["op"].text();
  row.type = in_format("op").text();
  row.inputs = spec["inputs"] ? spec["inputs"].texts() : support::Strings{"X"};
  row.outputs = spec["outputs"] ? spec["outputs"].texts() : support::Strings{"Out"};
  row.lists = spec["lists"].texts();
  row.operands = in_format("inputs")
                     ? support::map(in_format("inputs").children(), std::mem_fn(&Document::texts))
                     : std::vector<support::Strings>{row.inputs};
  row.results = in_format("outputs") ? in_format("outputs").texts() : row.outputs;
  row.settings = support::map(in_format("attrs").children(), parse_setting);
  row.defaults = spec["defaults"].values();
  row.words = spec["words"].values();
  row.types = mappings::element_types(spec[format == Format::Lite ? "lite" : "types"], type_sets);
  row.typed = spec["typed"].integer_or(0);
  row.max_rank = spec["max_rank"].integer_or(format == Format::Lite ? kMaxRankInLite : kMaxRank);
  row.has_gradient = spec["gradient"].text() != "false";
  row.emission = spec["emit"].text();
  return row;
}

}  // namespace

const Table& Table::of(Format format) {
  static const Document file = Document::embedded("paddle/export.yaml").at(0);
  static const Table protobuf(file, Format::Protobuf);
  static const Table json(file, Format::Json);
  static const Table lite(file, Format::Lite);
  return format == Format::Json ? json : format == Format::Lite ? lite : protobuf;
}

Table::Table(const Document& file, Format format) : format_(format) {
  file.allow_keys({"type_sets", "ops"});
  for (const Document& spec : file["ops"].children()) {
    spec.allow_keys({"ir", "op", "pir", "only", "emit", "types", "typed", "max_rank", "inputs",
                     "outputs", "lists", "attrs", "words", "pir_inputs", "pir_outputs", "pir_attrs",
                     "defaults", "gradient", "lite"});
    if (!is_in_format(spec, format)) continue;
    const std::string& key = spec["op"].text();
    if (!rows_.emplace(key, parse_row(spec, file["type_sets"], format)).second)
      spec.fail(key + " has two rows");
    for (const std::string& name : spec["ir"].texts()) {
      const std::optional<ir::Op> op = ir::find_op(name);
      if (!op) spec.fail("the IR has no operator " + name);
      if (!keys_.emplace(*op, key).second) spec.fail(name + " has two rows");
    }
  }
}

ir::DType Table::stored_as(ir::DType dtype) const {
  using enum ir::DType;
  if (dtype == UInt32) return Int64;
  if (format_ == Format::Lite && dtype == Float16) return Float32;
  const bool is_narrow = size_of(dtype) == 2 || (format_ == Format::Lite && size_of(dtype) == 1);
  return is_integer(dtype) && is_narrow ? Int32 : dtype;
}

const Row* Table::find(ir::Op op) const {
  const auto found = keys_.find(op);
  return found == keys_.end() ? nullptr : &at(found->second);
}

}  // namespace graphferry::backends::paddle
