#include "mappings/import_table.h"

#include "ir/schema.h"
#include "support/error.h"
#include "support/suggest.h"

namespace graphferry::mappings {
namespace {

/// Whether the text matches a pattern in which `*` stands for any characters and `#` for a digit.
bool matches_wildcards(std::string_view pattern, std::string_view text) {
  for (; !pattern.starts_with('*'); pattern.remove_prefix(1), text.remove_prefix(1)) {
    if (pattern.empty() || text.empty()) return pattern.empty() && text.empty();
    if (pattern[0] == '#' ? text[0] < '0' || text[0] > '9' : pattern[0] != text[0]) return false;
  }
  for (size_t start = 0; start <= text.size(); ++start) {
    if (matches_wildcards(pattern.substr(1), text.substr(start))) return true;
  }
  return false;
}

/// Returns the wildcard for a name's suffix. A row for "*_grad" covers every name with that suffix
/// that has no row of its own.
std::string suffix_pattern(const std::string& name) {
  const size_t last = name.rfind('_');
  return last == std::string::npos ? name : "*" + name.substr(last);
}

Argument parse_argument(const Document& spec) {
  Argument argument = {spec.key(), {spec.key()}, std::nullopt, {}};
  const Document& fallback = spec.is_map() ? spec["default"] : spec;
  if (fallback) argument.fallback = fallback.value();
  if (spec.is_map()) {
    spec.allow_keys({"from", "default", "words"});
    if (spec["from"]) argument.sources = spec["from"].texts();
    argument.words = spec["words"].values();
  }
  return argument;
}

void parse_operands(const Document& spec, ImportRow& row) {
  row.op = ir::find_op(spec["ir"].text());
  if (!row.op) spec.fail("the IR has no operator " + spec["ir"].text());
  for (const Document& operand : spec["operands"].children()) {
    if (operand.is_map()) {
      operand.allow_keys({"const"});
      row.operands.push_back({"", operand["const"].value().real()});
    } else if (support::contains(row.inputs, operand.text()) ||
               row.find_argument(operand.text()) != nullptr) {
      row.operands.push_back({operand.text()});
    } else {
      operand.fail(operand.text() + " is neither an input nor an attribute of this row");
    }
  }
  if (!spec["operands"])
    row.operands = support::map(row.inputs, [](const auto& name) { return Operand{name}; });
  const ir::Schema& schema = ir::schema_of(*row.op);
  if (row.operands.size() < schema.min_inputs() || row.operands.size() > schema.max_inputs()) {
    spec.fail(spec["ir"].text() + " has the wrong number of operands");
  }
}

/// Parses a row's signatures, whose parameters become its inputs.
void parse_signatures(const Document& spec, ImportRow& row) {
  if (spec["inputs"] || (spec["signature"] && spec["signatures"]))
    spec.fail("a row can have only one of inputs, signature and signatures");
  row.signatures = support::map(spec["signatures"].items(), parse_signature);
  if (spec["signature"]) row.signatures.push_back(parse_signature(spec["signature"]));
  row.inputs.clear();
  for (const Signature& signature : row.signatures) {
    for (const Parameter& parameter : signature) {
      if (!support::contains(row.inputs, parameter.name)) row.inputs.push_back(parameter.name);
    }
  }
}

/// Returns the names under the files' `switches` keys, which map each name to its meaning.
support::Strings parse_switches(const std::vector<Document>& files) {
  support::Strings names;
  for (const Document& file : files) {
    for (const Document& entry : file["switches"].entries()) {
      if (entry.text().empty()) entry.fail("the switch " + entry.key() + " needs a description");
      if (support::contains(names, entry.key())) entry.fail(entry.key() + " is declared twice");
      names.push_back(entry.key());
    }
  }
  return names;
}

/// Checks each key under a row's `with`. It must be a declared switch, or else an argument that
/// another row reads from the model.
void check_fixed_arguments(const Document& spec, const support::Strings& switches,
                           const std::vector<ImportRow>& rows) {
  for (const Document& fixed : spec["with"].children()) {
    const auto reads_it = [&](const ImportRow& row) {
      const Argument* argument = row.find_argument(fixed.key());
      return argument != nullptr && !argument->sources.empty();
    };
    if (!support::contains(switches, fixed.key()) && std::ranges::none_of(rows, reads_it)) {
      fixed.fail(fmt::format("the switch '{}' is not declared under switches{}", fixed.key(),
                             support::suggest(fixed.key(), switches)));
    }
  }
}

ImportRow parse_row(const Document& spec, const Document& defaults) {
  spec.allow_keys({"op", "id", "since", "until", "inputs", "signature", "signatures", "outputs",
                   "attrs", "with", "ignore", "ir", "operands", "lower", "refuse", "pir",
                   "pir_inputs", "pir_outputs", "pir_overwrites"});
  const auto names = [&](const char* key, const support::Strings& fallback) {
    return spec[key] ? spec[key].texts() : fallback;
  };
  ImportRow row;
  row.location = spec.location();
  row.names = spec["op"].texts();
  if (spec["id"]) row.id = spec["id"].value().integer();
  row.since = spec["since"].integer_or(row.since);
  row.until = spec["until"].integer_or(row.until);
  row.inputs = names("inputs", defaults["inputs"].texts());
  if (spec["signature"] || spec["signatures"]) parse_signatures(spec, row);
  row.outputs = names("outputs", defaults["outputs"].texts());
  row.arguments = support::map(spec["attrs"].children(), parse_argument);
  for (const Document& fixed : spec["with"].children()) {
    row.arguments.push_back({fixed.key(), {}, fixed.value(), {}});
  }
  row.ignored = ignored_names(spec["ignore"]);
  row.lowering = spec["lower"].text();
  row.refusal = spec["refuse"].text();
  row.pir = {spec["pir"].texts(), names("pir_inputs", row.inputs),
             names("pir_outputs", row.outputs), spec["pir_overwrites"].text()};
  if (std::ranges::count(std::array{bool(spec["ir"]), bool(spec["lower"]), bool(spec["refuse"])},
                         true) != 1) {
    spec.fail("a row needs exactly one of ir, lower and refuse");
  }
  if (row.names.empty() && row.pir.names.empty()) spec.fail("the row names no operator");
  if (spec["ir"]) parse_operands(spec, row);
  return row;
}

}  // namespace

support::Strings ignored_names(const Document& ignore) {
  if (ignore && !ignore.is_map()) ignore.fail("ignore needs a reason for its names");
  support::Strings names;
  for (const Document& reason : ignore.children())
    names = support::concatenated(names, reason.texts());
  return names;
}

const Argument* ImportRow::find_argument(std::string_view name) const {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : &*found;
}

bool ImportRow::declares(std::string_view name) const {
  const auto reads = [&](const Argument& argument) {
    return support::contains(argument.sources, name);
  };
  return support::contains(inputs, name) || std::ranges::any_of(arguments, reads);
}

const ir::Attribute* ImportRow::find_switch(std::string_view name) const {
  if (declared_switches == nullptr) return nullptr;
  if (!support::contains(*declared_switches, name))
    support::internal_error("{}: the table declares no switch '{}'", location, name);
  const Argument* found = find_argument(name);
  return found != nullptr && found->sources.empty() && found->fallback ? &*found->fallback
                                                                       : nullptr;
}

bool ImportRow::is_on(std::string_view name) const {
  const ir::Attribute* value = find_switch(name);
  return value != nullptr && value->flag();
}

ImportTable::ImportTable(const std::vector<Document>& files, const ImportTable* base)
    : base_(base) {
  const auto switches = std::make_shared<const support::Strings>(parse_switches(files));
  for (const Document& file : files) {
    // `groups` only holds YAML anchors for the rows to refer to.
    file.allow_keys({"defaults", "groups", "ignore", "neutral", "switches", "ops"});
    ignored_patterns_ = support::concatenated(ignored_patterns_, ignored_names(file["ignore"]));
    for (const auto& [name, value] : file["neutral"].values()) neutral_.set(name, value);
    for (const Document& spec : file["ops"].children()) {
      ImportRow& row = rows_.emplace_back(parse_row(spec, file["defaults"]));
      row.declared_switches = switches;
      for (const std::string& name : row.names) index(name);
      for (const std::string& name : row.pir.names) index_pir(name);
      if (row.id && !by_id_.emplace(*row.id, rows_.size() - 1).second)
        spec.fail("its id already has a row");
    }
  }
  for (const Document& file : files) {
    for (const Document& spec : file["ops"].children())
      check_fixed_arguments(spec, *switches, rows_);
  }
}

void ImportTable::add(const std::string& name, const ImportRow& row) {
  rows_.push_back(row);
  index(name);
}

void ImportTable::add_pir(const std::string& name, const ImportRow& row) {
  rows_.push_back(row);
  index_pir(name);
}

void ImportTable::index(const std::string& name) {
  const ImportRow& row = rows_.back();
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
    const ImportRow& other = rows_[entry->second];
    support::require(row.until < other.since || other.until < row.since,
                     "{}: {} already has a row, at {}", row.location, name, other.location);
  }
  by_name_.emplace(name, rows_.size() - 1);
}

void ImportTable::index_pir(const std::string& name) {
  const auto [entry, is_new] = by_pir_name_.emplace(name, rows_.size() - 1);
  support::require(is_new, "{}: {} already has a row, at {}", rows_.back().location, name,
                   rows_[entry->second].location);
}

const ImportRow* ImportTable::find_own(const std::string& name, int64_t version) const {
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
    const ImportRow& row = rows_[entry->second];
    if (row.since <= version && version <= row.until) return &row;
  }
  return nullptr;
}

const ImportRow* ImportTable::find(const std::string& name, int64_t version) const {
  if (const ImportRow* row = find_own(name, version)) return row;
  return base_ != nullptr ? base_->find(name, version) : find_own(suffix_pattern(name), version);
}

const ImportRow* ImportTable::find_id(int64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &rows_[found->second];
}

const ImportRow* ImportTable::find_pir(const std::string& name) const {
  auto found = by_pir_name_.find(name);
  if (found == by_pir_name_.end() && base_ != nullptr) return base_->find_pir(name);
  if (found == by_pir_name_.end()) found = by_pir_name_.find(suffix_pattern(name));
  return found == by_pir_name_.end() ? nullptr : &rows_[found->second];
}

bool ImportTable::is_harmless(const std::string& name, const ir::Attribute& value) const {
  if (const ir::Attribute* neutral = neutral_.find(name)) return neutral->same_as(value);
  return std::ranges::any_of(ignored_patterns_, [&](const std::string& pattern) {
    return matches_wildcards(pattern, name);
  });
}

}  // namespace graphferry::mappings
